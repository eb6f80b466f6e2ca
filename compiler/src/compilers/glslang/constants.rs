//! Specialization constants that are axes. Each becomes a plain constant with its variant's value.

use std::collections::{BTreeMap, HashMap};

use shaderd_native::spirv_tools;
use spirv::{Decoration, Op};

use crate::FrontOptions;
use crate::spirv::module::Module;
use crate::spirv::optimizer;
use crate::spirv::reflect::{Declarations, Types};
use crate::spirv::rewrite::constants;

pub fn fix(code: &[u8], values: &BTreeMap<String, String>, options: &FrontOptions) -> Result<Vec<u8>, String> {
    let module = Module::parse(code)?;
    let declarations = Declarations::read(&module);
    let mut numbered: Vec<(u32, u32)> = declarations
        .constants
        .keys()
        .filter_map(|id| Some((*id, declarations.value(*id, Decoration::SpecId)?)))
        .collect();
    numbered.sort_unstable();
    let mut fixed = HashMap::new();
    for (name, value) in values {
        let named = numbered.iter().find(|(id, _)| declarations.name(*id) == *name);
        let (_, number) =
            named.ok_or_else(|| format!("`constants` has `{name}`, which is not a specialization constant"))?;
        // `local_size_x_id` declares a nameless constant, whose number a named one may share.
        for (id, _) in numbered.iter().filter(|(_, other)| other == number) {
            let type_id = declarations.constants[id].type_id;
            let bits = declarations.type_of(type_id).and_then(|scalar| bits_of(value, scalar)).ok_or_else(|| {
                let type_name = Types::new(&declarations).name(type_id);
                format!("the constant `{name}` is of type {type_name}, and can't take the value `{value}`")
            })?;
            fixed.insert(*id, bits);
        }
    }
    let plain = constants::with_values(&module, &fixed);
    if !optimizer::can_optimize(&plain) {
        return Ok(plain.to_bytes());
    }
    let vulkan = Some(options.vulkan.minor);
    // The optimiser's usual passes leave what is computed from such constants as it is.
    let folded = spirv_tools::optimize(&plain.words, vulkan, "--fold-spec-const-op-composite")?;
    // Those passes would also not end on an array whose length has become negative.
    match optimizer::validate(&Module::parse(&folded)?, vulkan) {
        Err(reason) if optimizer::validate(&module, vulkan).is_ok() => Err(format!("with these `constants`, {reason}")),
        _ => Ok(folded),
    }
}

/// A signed number is extended by its sign, as SPIR-V has it.
fn bits_of(value: &str, scalar: (Op, &[u32])) -> Option<u64> {
    let float = |most: f64| value.trim_end_matches('f').parse::<f64>().ok().filter(|number| number.abs() <= most);
    match scalar {
        (Op::TypeBool, _) => match value {
            "true" | "1" => Some(1),
            "false" | "0" => Some(0),
            _ => None,
        },
        (Op::TypeInt, &[width, is_signed]) => {
            let digits = value.trim_end_matches('u');
            let number = match digits.strip_prefix("0x") {
                Some(hex) => i128::from_str_radix(hex, 16).ok()?,
                None => digits.parse().ok()?,
            };
            let least = if is_signed == 1 { -(1 << (width - 1)) } else { 0 };
            (least..least + (1 << width)).contains(&number).then_some(number as u64)
        }
        (Op::TypeFloat, [16]) => Some(half::f16::from_f64(float(half::f16::MAX.into())?).to_bits().into()),
        (Op::TypeFloat, [32]) => Some((float(f32::MAX.into())? as f32).to_bits().into()),
        (Op::TypeFloat, [64]) => Some(float(f64::MAX)?.to_bits()),
        _ => None,
    }
}
