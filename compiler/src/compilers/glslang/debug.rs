//! Where glslang's source-level debug info is broken, a shader gets line numbers and its source text alone.

use crate::spirv::module::Module;
use crate::spirv::optimizer;
use crate::spirv::rewrite::debug_info;
use crate::{FrontOptions, Message, Topic};

/// glslang has no debug types for these extensions' types, and aborts on them.
const UNDESCRIBED: [&str; 3] = ["GL_NV_cooperative_matrix2", "GL_EXT_descriptor_heap", "GL_ARM_tensors"];

pub fn obstacle_in_source(preprocessed: &str) -> Option<Message> {
    let mut extensions = preprocessed.lines().filter(|line| line.trim_start().starts_with("#extension"));
    let name = extensions.find_map(|line| UNDESCRIBED.into_iter().find(|name| line.contains(name)))?;
    Some(only_lines(&format!("glslang can't describe the types of {name}")))
}

/// A warning if the full debug info has made the code invalid, as by putting a global constant inside a function.
pub fn obstacle_in_code(code: &[u8], options: &FrontOptions) -> Option<Message> {
    let module = Module::parse(code).ok().filter(|module| optimizer::unknown_extension(module).is_none())?;
    let is_valid = !debug_info::has_global_in_function(&module)
        && optimizer::validate(&module, Some(options.vulkan.minor)).is_ok();
    (!is_valid).then(|| only_lines("glslang's code with full debug info is not valid"))
}

fn only_lines(reason: &str) -> Message {
    Message::warning(format!("the debug info has only lines: {reason}")).about(Topic::Caveat)
}
