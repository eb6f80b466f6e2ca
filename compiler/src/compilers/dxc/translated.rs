//! DXIL from the HLSL that Slang or SPIRV-Cross has written.

use shaderd_proto::{Layout, Varying};

use super::arguments::usual_model;
use super::{Dxc, DxcTarget, FRONT_END_ONLY, checked_disassembly, dxil_layout};
use crate::emitted::hlsl::{FIRST_WITH_16_BIT_TYPES, Register};
use crate::message::NEWER_VERSION;
use crate::source::OneFile;
use crate::spirv::reflect::merge::untrue;
use crate::{BackOptions, FrontOptions, HlslOptions, Message, Optimize, Pdb, Stage};

const SLANGS_16_BIT_MATRICES: [&str; 3] = ["matrix<half", "matrix<int16_t", "matrix<uint16_t"];

/// `layout` is that of the text, and is made true of the DXIL.
pub fn compile_translated(
    text: &str,
    layout: &mut Layout,
    options: &BackOptions,
) -> Result<(Vec<u8>, Option<Pdb>), Message> {
    let stage = Stage::from_name(&layout.stage).ok_or_else(|| "its stage is not known".to_owned())?;
    let model = options.version.unwrap_or(usual_model(stage));
    // The offsets in the layout count on these types wherever the model has them.
    let args = Vec::from_iter((model >= FIRST_WITH_16_BIT_TYPES).then(|| "-enable-16bit-types".to_owned()));
    let optimizes = options.optimize != Optimize::None;
    let dxc = Dxc {
        output: DxcTarget::Dxil,
        shader_model: Some(model),
        optimizes,
        is_translated: false,
        hlsl: HlslOptions::default(),
        args,
    };
    let front =
        FrontOptions { stage, entry: layout.entry_point.clone(), debug: options.debug, ..FrontOptions::for_survey() };
    let mut file = OneFile::new("translated.hlsl", text);

    let command = dxc.command(&front, &file.request());
    let run = command.run(&[], &mut file)?;
    if !run.succeeded() {
        // The first only says that there are validation errors, if there are.
        let reason = Vec::from_iter(run.errors().take(2).map(|error| error.text.as_str())).join(": ");
        return Err(Message::unsupported(format!("DXC refuses its HLSL: {reason}"), NEWER_VERSION));
    }
    // Only Slang's code has such buffers, and the second run costs time.
    if text.contains("StructuredBuffer<") && SLANGS_16_BIT_MATRICES.iter().any(|name| text.contains(name)) {
        checked_disassembly(&command.run(&FRONT_END_ONLY, &mut file)?.code, &command, &mut file)?;
    }
    adopt(dxil_layout(&run.reflection, "", &front)?, layout)?;
    Ok((run.code, run.pdb))
}

/// Makes the layout agree with the DXIL's reflection, but keeps the source's names and blocks.
fn adopt(compiled: Layout, layout: &mut Layout) -> Result<(), String> {
    for binding in &compiled.bindings {
        let register = Register { owner: &binding.name, name: binding.register(), space: binding.space() };
        if !register.is_in(layout) {
            return Err(untrue(format!("it lacks `{}`", register.owner)));
        }
    }
    let is_used = |register: &Option<String>, space: Option<u32>| {
        compiled.bindings.iter().any(|binding| binding.register == *register && binding.space == space)
    };
    for binding in &mut layout.bindings {
        binding.used = is_used(&binding.register, binding.space);
    }
    for block in &mut layout.push_constants {
        block.used = is_used(&block.register, block.space);
    }
    layout.inputs = with_names_of(&layout.inputs, compiled.inputs);
    layout.outputs = with_names_of(&layout.outputs, compiled.outputs);
    layout.input_signature = compiled.input_signature;
    layout.output_signature = compiled.output_signature;
    Ok(())
}

fn with_names_of(declared: &[Varying], mut compiled: Vec<Varying>) -> Vec<Varying> {
    for varying in &mut compiled {
        if let Some(own) = declared.iter().find(|own| own.semantic().eq_ignore_ascii_case(varying.semantic())) {
            varying.name = own.name.clone();
        }
    }
    compiled
}
