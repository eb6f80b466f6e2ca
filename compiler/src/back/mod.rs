//! Intermediate SPIR-V to an artifact and its layout, with one module per target.

mod capabilities;
mod cross;
mod passes;
mod spirv;
mod wgsl;

use serde::{Deserialize, Serialize};
use shaderd_proto::Layout;

use crate::front::Form;
use crate::{BackOptions, Format, Intermediate, Message, Outcome};

pub(crate) const DEFAULT_SHADER_MODEL: u32 = 60;

#[derive(Serialize, Deserialize)]
pub struct Artifact {
    #[serde(with = "serde_bytes")]
    pub code: Vec<u8>,
    /// A [`shaderd_proto::Layout`] as JSON.
    #[serde(with = "serde_bytes")]
    pub layout: Vec<u8>,
}

pub fn back(intermediate: &Intermediate, options: &BackOptions) -> Outcome<Artifact> {
    let mut warnings = Vec::new();
    if options.glslc.is_some() {
        let code = spirv::like_glslc(intermediate, options, &mut warnings).map_err(Message::from);
        return Outcome::of(code.map(|code| Artifact { code, layout: b"{}".to_vec() }), warnings);
    }
    let artifact = emit(intermediate, options, &mut warnings).and_then(|(code, layout)| {
        let mut layout = serde_json::to_vec_pretty(&layout).map_err(|error| error.to_string())?;
        layout.push(b'\n');
        Ok(Artifact { code, layout })
    });
    Outcome::of(artifact.map_err(Message::from), warnings)
}

fn emit(
    intermediate: &Intermediate,
    options: &BackOptions,
    warnings: &mut Vec<Message>,
) -> Result<(Vec<u8>, Layout), String> {
    match (&intermediate.form, options.format) {
        (Form::Final(_), Format::Spirv) => {
            return Err("the compiler's output is not SPIR-V; set the target's `format = \"binary\"`".into());
        }
        (Form::Final(layout), _) => return Ok((intermediate.code.clone(), layout.clone())),
        _ => {}
    }
    let (module, mut layout) = spirv::prepare(intermediate, options, warnings)?;
    capabilities::check(&layout.capabilities, options)?;
    let text = match options.format {
        Format::Spirv | Format::Binary => return Ok((module.to_bytes(), layout)),
        Format::Glsl | Format::Essl => {
            cross::glsl(&module, &mut layout, options, !matches!(intermediate.form, Form::Spirv))
        }
        Format::Msl => cross::msl(&module, &mut layout, options),
        Format::Hlsl => cross::hlsl(&module, &mut layout, options),
        Format::Wgsl => wgsl::translate(&module, &mut layout, options),
        Format::Cuda | Format::Cpp => Err("only Slang emits it".to_owned()),
    };
    Ok((text.map_err(|reason| format!("this can't be written as {}: {reason}", options.format))?.into_bytes(), layout))
}
