//! Multiview by `GL_OVR_multiview2`, for which the vertex stage declares the number of views.

use shaderd_proto::Layout;
use spirv::{Capability, Op};

use super::fallbacks;
use crate::spirv::module::Module;
use crate::{Message, Stage};

const EXTENSION: &str = "GL_OVR_multiview2";

/// Returns whether the code may read its view's index.
pub fn check(layout: &Layout, stage: Stage, views: Option<u32>) -> Result<bool, Message> {
    let reads_view = layout.capabilities.iter().any(|name| name == "MultiView");
    if reads_view && views.is_none() {
        return Err(Message::unsupported("`gl_ViewIndex` needs a number of views in GL", "set the target's `views`"));
    }
    if views.is_some() && !matches!(stage, Stage::Vertex | Stage::Fragment) {
        return Err(Message::not_on_target(format!("GL's multiview has no {} stage", stage.name())));
    }
    Ok(reads_view)
}

/// Drops the `MultiView` capability, with which SPIRV-Cross refuses a fragment stage that the extension allows.
pub fn without_capability(module: &Module) -> Module {
    module.rewritten(|op, operands| op != Some(Op::Capability) || operands != [Capability::MultiView as u32])
}

/// SPIRV-Cross takes GL's index for signed, as Vulkan's is.
pub fn with_view_index(text: &str) -> String {
    let text = text.replace("gl_ViewID_OVR", "int(gl_ViewID_OVR)");
    if text.contains(EXTENSION) { text } else { fallbacks::with_extension(&text, EXTENSION) }
}
