//! Cuts GLSL down to the text that one variant reads, without running a compiler.
//!
//! Each file is lexed once into an [`Outline`]. For a variant, [`preprocess`] follows includes and conditions
//! through the outlines, and drops comments, spacing, branches not taken and macros not used. Macros are not
//! expanded: glslang does that, and decides any condition that can't be decided here.
//!
//! The resulting text is what gets hashed *and* what gets compiled, so its key can't be stale. It has one
//! token on each line, so a line in glslang's log names a token, and [`Unit::locate`] finds that token
//! wherever comments have since moved it.

pub(crate) mod condition;
mod dead_code;
mod expansion;
pub(crate) mod lexer;
mod outline;
mod unit;
mod vocabulary;
mod walk;

pub use dead_code::DeadCode;
pub(crate) use outline::{Name, Outline};
pub use unit::{Unit, UnitText};

use crate::{Compiler, FrontOptions, Request, Sources};

/// `None` for other languages than GLSL, if positions could reach the code (debug info, `__LINE__`, `#line`), or if the source is at fault or
/// unusual in a way that glslang must judge. [`front`](crate::front()) then compiles it as it is.
pub fn preprocess(options: &FrontOptions, request: &Request, sources: &mut dyn Sources) -> Option<Unit> {
    let is_glsl = match &options.compiler {
        Compiler::Glslc(glslc) => !glslc.hlsl && !glslc.only_preprocess && glslc.standard.is_none(),
        other => matches!(other, Compiler::Glsl | Compiler::OpenGl { .. }),
    };
    if is_glsl && !options.debug { walk::slice(request, sources) } else { None }
}

#[cfg(test)]
mod properties;
#[cfg(test)]
mod tests;
