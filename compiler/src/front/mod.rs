//! Source to unoptimised SPIR-V, with one module per language.

mod glsl;
mod glslang_log;

use crate::{FrontOptions, Language, Outcome, Request, Sources, UnitText};

/// What the front end gives and the back end takes.
pub struct Intermediate {
    pub(crate) spirv: Vec<u8>,
}

impl Intermediate {
    pub fn digest(&self) -> [u8; 32] {
        blake3::hash(&self.spirv).into()
    }
}

/// Compiles a source as it is written, reading includes as the compiler comes to them.
pub fn front(options: &FrontOptions, request: &Request, sources: &mut dyn Sources) -> Outcome<Intermediate> {
    match options.language {
        Language::Glsl => glsl::compile_files(options, request, sources),
    }
}

/// Compiles what [`preprocess`](crate::preprocess()) gave. Pass each message through [`Unit::locate`](crate::Unit::locate).
pub fn front_unit(options: &FrontOptions, unit: &UnitText) -> Outcome<Intermediate> {
    glsl::compile_unit(options, unit)
}
