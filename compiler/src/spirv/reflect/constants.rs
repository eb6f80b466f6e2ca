//! Specialization constants and the workgroup size, at their defaults.

use shaderd_proto::{ComputedWorkgroupSize, SpecializationConstant, WorkgroupSizeConstant};
use spirv::{BuiltIn, Decoration, ExecutionMode};

use super::declarations::{Constant, Declarations};
use super::types::Types;
use super::usage::Usage;

pub fn specialization_constants(declarations: &Declarations, usage: &Usage) -> Vec<SpecializationConstant> {
    let describe = |(result, constant): (&u32, &Constant)| {
        let id = declarations.value(*result, Decoration::SpecId)?;
        let r#type = Types::new(declarations).name(constant.type_id);
        let bits = declarations.integer(*result)?;
        let default = format_value(&r#type, bits);
        Some(SpecializationConstant {
            name: declarations.name(*result),
            id,
            r#type,
            default,
            used: usage.spec_ids.contains(&id),
        })
    };
    let mut constants: Vec<_> = declarations.constants.iter().filter_map(describe).collect();
    // `local_size_x_id` declares a nameless constant, whose id a named one may share.
    constants.sort_by_key(|constant| {
        (constant.id, constant.name.is_empty(), constant.name.clone(), constant.default.clone())
    });
    constants.dedup_by(|later, earlier| later.id == earlier.id && later.name.is_empty());
    constants
}

fn format_value(type_name: &str, bits: i64) -> String {
    match type_name {
        "bool" => (bits != 0).to_string(),
        "half" => format!("{:?}", half::f16::from_bits(bits as u16).to_f32()),
        "bfloat16" => format!("{:?}", half::bf16::from_bits(bits as u16).to_f32()),
        "float" => format!("{:?}", f32::from_bits(bits as u32)),
        "double" => format!("{:?}", f64::from_bits(bits as u64)),
        "uint64" => (bits as u64).to_string(),
        _ => bits.to_string(),
    }
}

#[derive(Default)]
pub struct WorkgroupSize {
    pub threads: Vec<u32>,
    /// The dimensions that specialization constants set.
    pub constants: Vec<WorkgroupSizeConstant>,
    pub computed: Vec<ComputedWorkgroupSize>,
}

pub fn workgroup_size(declarations: &Declarations) -> WorkgroupSize {
    let mode = |wanted| declarations.modes.iter().find_map(|mode| mode.strip_prefix(&[wanted as u32]));
    // The built-in takes precedence over either execution mode.
    let built_in = declarations.constants.iter().find(|(id, _)| declarations.is_built_in(**id, BuiltIn::WorkgroupSize));
    let Some(ids) = built_in.map(|(_, constant)| constant.operands).or(mode(ExecutionMode::LocalSizeId)) else {
        let threads = mode(ExecutionMode::LocalSize).unwrap_or_default().to_vec();
        return WorkgroupSize { threads, ..WorkgroupSize::default() };
    };
    let mut size = WorkgroupSize::default();
    for (dimension, &id) in (0..).zip(ids) {
        size.threads.push(declarations.integer(id).unwrap_or(1) as u32);
        if let Some(spec_id) = declarations.spec_id(id) {
            size.constants.push(WorkgroupSizeConstant { dimension, id: spec_id });
            continue;
        }
        let constants = declarations.spec_ids_behind(id);
        if !constants.is_empty() {
            size.computed.push(ComputedWorkgroupSize { dimension, constants });
        }
    }
    size
}
