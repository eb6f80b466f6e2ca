//! One call into glslang.

use shaderd_native::glslang::{self, Debug, Dialect, Invocation, Switches};

use super::includes::Includes;
use super::log::{self, Wording};
use crate::{Message, Outcome, Stage};

pub fn run(invocation: &Invocation, includes: &mut Includes, wording: Wording) -> Outcome<Vec<u8>> {
    let output = glslang::compile(invocation, &mut |include| includes.resolve(include, wording));
    let mut outcome = log::outcome(output, wording);
    for message in &mut outcome.messages {
        includes.set_topic(message);
    }
    outcome
}

/// The first error that glslang finds in a whole OpenGL source.
pub fn check_opengl(text: &str, stage: Stage) -> Result<(), String> {
    let invocation = Invocation {
        source: text,
        name: "output",
        preamble: "",
        stage: native_stage(stage),
        vulkan_minor: 0,
        spirv_minor: 0,
        debug: Debug::None,
        dialect: Dialect::OpenGl,
        entry: "main",
        source_entry: "",
        limits: "",
        processes: "",
        shifts: &[],
        switches: Switches::default(),
    };
    let messages = run(&invocation, &mut Includes::none(), Wording::Tidied).messages;
    messages.into_iter().find(Message::is_error).map_or(Ok(()), |error| Err(error.text))
}

pub fn native_stage(stage: Stage) -> glslang::Stage {
    match stage {
        Stage::Vertex => glslang::Stage::Vertex,
        Stage::TessControl => glslang::Stage::TessControl,
        Stage::TessEvaluation => glslang::Stage::TessEvaluation,
        Stage::Geometry => glslang::Stage::Geometry,
        Stage::Fragment => glslang::Stage::Fragment,
        Stage::Compute => glslang::Stage::Compute,
        Stage::Task => glslang::Stage::Task,
        Stage::Mesh => glslang::Stage::Mesh,
        Stage::RayGeneration => glslang::Stage::RayGen,
        Stage::Intersection => glslang::Stage::Intersect,
        Stage::AnyHit => glslang::Stage::AnyHit,
        Stage::ClosestHit => glslang::Stage::ClosestHit,
        Stage::Miss => glslang::Stage::Miss,
        Stage::Callable => glslang::Stage::Callable,
    }
}
