//! What GL, or one version of it, does not have.

use shaderd_proto::Layout;

use crate::compilers::glslang::check_opengl;
use crate::message::NEWER_VERSION;
use crate::targets::cross::refuse_components;
use crate::{Message, Stage};

/// How glslang says that a version lacks something.
const LACK_PHRASES: [&str; 6] =
    ["not supported", "require", "Reserved word", "no matching overloaded", "'gl_", "no longer"];

pub fn check_features(layout: &Layout, es: bool) -> Result<(), Message> {
    if es {
        refuse_components(layout)?;
    }
    for binding in layout.bindings.iter().filter(|binding| binding.used) {
        if es && binding.access.is_some() && binding.image.as_ref().is_some_and(|image| image.format.is_none()) {
            let problem = format!("the storage image `{}` has no format", binding.name);
            return Err(Message::unsupported(problem, "declare one, such as `rgba16f`"));
        }
        if binding.count == 0 {
            return Err(Message::unsupported(format!("`{}` is an unbounded array", binding.name), "give it a length"));
        }
    }
    Ok(())
}

/// SPIRV-Cross writes some features without asking whether the version has them.
pub fn check_version(text: &str, stage: Stage, version: u32) -> Result<(), Message> {
    let problem = match check_opengl(text, stage) {
        Ok(()) => return Ok(()),
        // Drivers have extensions that glslang has not.
        Err(reason) if reason.contains("extension not supported") => return Ok(()),
        Err(reason) if reason.starts_with("'std430'") => format!("version {version} has no storage buffers"),
        // SPIRV-Cross asks for any of several extensions, and says what they are for.
        Err(ref reason) if let Some(lack) = reason.strip_prefix("'#error' : No ") => {
            format!("version {version} has no {}", lack.trim_end_matches([' ', '.']).replace(" - ", "-"))
        }
        Err(reason) if reason.contains("cannot convert") && reason.contains("double") => {
            return Err(Message::not_on_target("SPIRV-Cross can't reinterpret a `double` as two integers"));
        }
        Err(reason) if LACK_PHRASES.iter().any(|phrase| reason.contains(phrase)) => {
            format!("version {version} lacks something that it uses ({reason})")
        }
        Err(reason) => return Err(Message::error(format!("SPIRV-Cross has written no valid GLSL: {reason}"))),
    };
    Err(Message::unsupported(problem, NEWER_VERSION))
}
