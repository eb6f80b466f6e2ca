//! Optimised, valid SPIR-V with its layout: the SPIR-V target, and the input of the others.

pub mod capabilities;
mod passes;

use shaderd_native::spirv_tools;
use shaderd_proto::{Layout, Member};

pub use self::passes::run_passes;
use crate::intermediate::Form;
use crate::reflect::{self, hlsl, merge};
use crate::spirv_module::Module;
use crate::{BackOptions, Intermediate, Message, Optimize, Topic};

pub fn prepare(
    intermediate: &Intermediate,
    options: &BackOptions,
    warnings: &mut Vec<Message>,
) -> Result<(Module, Layout), String> {
    let original = Module::parse(&intermediate.code)?;
    let optimized = optimize(&original, options, matches!(intermediate.form, Form::HlslSpirv), warnings)?;
    let found = reflect::layout(&original, optimized.as_ref().unwrap_or(&original))?;
    let layout = match &intermediate.form {
        Form::HlslSpirv => hlsl::as_declared(found),
        Form::DescribedSpirv(declared) => merge::merge(declared, found),
        Form::Spirv | Form::Final(_) => found,
    };
    let blocks = layout.bindings.iter().filter_map(|binding| binding.block.as_ref()).map(|block| &block.members);
    blocks
        .chain(layout.push_constants.iter().map(|block| &block.members))
        .for_each(|members| warn_of_overlaps(members, warnings));
    Ok((optimized.unwrap_or(original), layout))
}

/// glslang places what follows `a[N * 2]` as if the array had one element, and the validator can't tell.
fn warn_of_overlaps(members: &[Member], warnings: &mut Vec<Message>) {
    for [array, next] in
        members.array_windows().filter(|[array, next]| (array.offset..array.offset + array.size).contains(&next.offset))
    {
        let (array, next) = (&array.name, &next.name);
        warnings.push(Message::warning(format!(
            "`{next}` lies inside `{array}`; put an array that a specialization constant sizes last"
        )));
    }
    members.iter().for_each(|member| warn_of_overlaps(&member.members, warnings));
}

/// The code as glslc would write it.
pub fn like_glslc(
    intermediate: &Intermediate,
    options: &BackOptions,
    warnings: &mut Vec<Message>,
) -> Result<Vec<u8>, String> {
    if matches!(intermediate.form, Form::Final(_)) {
        return Ok(intermediate.code.clone());
    }
    let (mut module, legalize) = (Module::parse(&intermediate.code)?, matches!(intermediate.form, Form::HlslSpirv));
    if legalize || options.optimize != Optimize::None {
        module = optimize(&module, options, legalize, warnings)?.unwrap_or(module);
    }
    if options.glslc.is_some_and(|glslc| glslc.assembly) {
        return spirv_tools::disassemble(&module.words, options.vulkan_minor());
    }
    Ok(module.to_bytes())
}

fn not_optimized(reason: String) -> Message {
    Message::warning(format!("not optimised: {reason}")).about(Topic::NotOptimized)
}

/// `None` if the original stands.
fn optimize(
    original: &Module,
    options: &BackOptions,
    legalize: bool,
    warnings: &mut Vec<Message>,
) -> Result<Option<Module>, String> {
    let flags = passes::flags(options, legalize);
    let validate = |module: &Module| {
        spirv_tools::validate(&module.words, options.vulkan_minor())
            .map_err(|reason| format!("the SPIR-V is not valid: {reason}"))
    };
    if let Some(name) = original.extensions().find(|name| !spirv_tools::knows_extension(name)) {
        if !flags.is_empty() {
            warnings.push(not_optimized(format!("the linked SPIRV-Tools does not know {name}")));
        }
        return Ok(None);
    }
    if flags.is_empty() {
        return validate(original).map(|()| None);
    }
    // What ships is what gets validated. Only if that fails is the input checked too, to place the blame.
    let trim =
        |module| if options.optimize == Optimize::None { Ok(module) } else { capabilities::trim(module, options) };
    match run_passes(original, options, &flags).and_then(trim).and_then(|module| validate(&module).map(|()| module)) {
        Ok(module) => Ok(Some(module)),
        Err(reason) if legalize => Err(reason),
        Err(reason) => {
            validate(original)?;
            warnings.push(not_optimized(format!("the optimiser failed: {reason}")));
            Ok(None)
        }
    }
}
