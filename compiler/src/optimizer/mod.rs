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
    for block in layout.bindings.iter().filter_map(|binding| binding.block.as_ref()) {
        warn_of_overlaps(&block.members, warnings);
    }
    for block in &layout.push_constants {
        warn_of_overlaps(&block.members, warnings);
    }
    Ok((optimized.unwrap_or(original), layout))
}

/// glslang places what follows `a[N * 2]` as if the array had one element, and the validator can't tell.
fn warn_of_overlaps(members: &[Member], warnings: &mut Vec<Message>) {
    for [array, next] in members.array_windows() {
        if (array.offset..array.offset + array.size).contains(&next.offset) {
            warnings.push(Message::warning(format!(
                "`{}` lies inside `{}`; put an array that a specialization constant sizes last",
                next.name, array.name
            )));
        }
    }
    for member in members {
        warn_of_overlaps(&member.members, warnings);
    }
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
    let mut module = Module::parse(&intermediate.code)?;
    let legalize = matches!(intermediate.form, Form::HlslSpirv);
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
    if let Some(name) = original.extensions().find(|name| !spirv_tools::knows_extension(name)) {
        if !flags.is_empty() {
            warnings.push(not_optimized(format!("the linked SPIRV-Tools does not know {name}")));
        }
        return Ok(None);
    }
    if flags.is_empty() {
        validate(original, options)?;
        return Ok(None);
    }
    // What ships is what gets validated. Only if that fails is the input checked too, to place the blame.
    match run_and_validate(original, options, &flags) {
        Ok(module) => Ok(Some(module)),
        Err(reason) if legalize => Err(reason),
        Err(reason) => {
            validate(original, options)?;
            warnings.push(not_optimized(format!("the optimiser failed: {reason}")));
            Ok(None)
        }
    }
}

fn run_and_validate(original: &Module, options: &BackOptions, flags: &str) -> Result<Module, String> {
    let mut module = run_passes(original, options, flags)?;
    if options.optimize != Optimize::None {
        module = capabilities::trim(module, options)?;
    }
    validate(&module, options)?;
    Ok(module)
}

fn validate(module: &Module, options: &BackOptions) -> Result<(), String> {
    spirv_tools::validate(&module.words, options.vulkan_minor())
        .map_err(|reason| format!("the SPIR-V is not valid: {reason}"))
}
