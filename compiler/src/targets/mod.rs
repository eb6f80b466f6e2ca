//! The table of targets, and the back end that leads to each. A target is a module with a [`Target`], and a line below.

mod cross;
mod glsl;
mod hlsl;
mod interface;
mod msl;
mod untranslated;
mod wgsl;

use shaderd_proto::Layout;

pub use self::interface::Target;
use self::interface::{Route, Translation};
use crate::intermediate::Form;
use crate::optimizer::{self, capabilities};
use crate::{Artifact, BackOptions, Format, Intermediate, Message, Outcome};

pub fn target(format: Format) -> &'static Target {
    match format {
        Format::Spirv => &untranslated::SPIRV,
        Format::Glsl => &glsl::GLSL,
        Format::Essl => &glsl::ESSL,
        Format::Msl => &msl::MSL,
        Format::Hlsl => &hlsl::HLSL,
        Format::Wgsl => &wgsl::WGSL,
        Format::Cuda => &untranslated::CUDA,
        Format::Cpp => &untranslated::CPP,
        Format::Binary => &untranslated::BINARY,
    }
}

/// Optimises, validates and translates what a compiler gave.
pub fn back(intermediate: &Intermediate, options: &BackOptions) -> Outcome<Artifact> {
    let mut warnings = Vec::new();
    let artifact = if options.glslc.is_some() {
        let code = optimizer::like_glslc(intermediate, options, &mut warnings);
        code.map(|code| Artifact { code, layout: b"{}".to_vec() })
    } else {
        emit(intermediate, options, &mut warnings)
    };
    Outcome::of(artifact.map_err(Message::from), warnings)
}

fn emit(intermediate: &Intermediate, options: &BackOptions, warnings: &mut Vec<Message>) -> Result<Artifact, String> {
    let route = &target(options.format).route;
    if let Form::Final(layout) = &intermediate.form {
        if matches!(route, Route::Spirv) {
            return Err("the compiler's output is not SPIR-V; set the target's `format = \"binary\"`".into());
        }
        return Ok(artifact(intermediate.code.clone(), layout));
    }
    let (module, mut layout) = optimizer::prepare(intermediate, options, warnings)?;
    capabilities::check(&layout.capabilities, options)?;
    let text = match route {
        Route::Spirv | Route::Opaque => return Ok(artifact(module.to_bytes(), &layout)),
        Route::Translated(translate) => {
            let counts_instances_from_zero = !matches!(intermediate.form, Form::Spirv);
            translate(&Translation { module: &module, options, counts_instances_from_zero }, &mut layout)
        }
        Route::CompilerOnly => Err("it is not made from SPIR-V".to_owned()),
    };
    let text = text.map_err(|reason| format!("this can't be written as {}: {reason}", options.format))?;
    Ok(artifact(text.into_bytes(), &layout))
}

fn artifact(code: Vec<u8>, layout: &Layout) -> Artifact {
    let mut layout = serde_json::to_vec_pretty(layout).expect("a layout is plain data");
    layout.push(b'\n');
    Artifact { code, layout }
}
