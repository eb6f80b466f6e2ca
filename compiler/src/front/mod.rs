//! Source to unoptimised SPIR-V or final text, with one module per compiler.

mod glslang;
mod glslang_log;
mod glslc;
mod opengl;
mod slang;
mod wgsl;

use serde::Serialize;
use shaderd_proto::{LAYOUT_VERSION, Layout};

pub(crate) use self::glslang::stage as glslang_stage;
pub(crate) use self::glslang_log::errors as glslang_errors;
pub use self::slang::load as load_slang;
use crate::{Compiler, FrontOptions, Outcome, Request, Sources, UnitText};

/// What the front end gives and the back end takes.
pub struct Intermediate {
    pub(crate) code: Vec<u8>,
    pub(crate) form: Form,
}

#[derive(Serialize)]
pub(crate) enum Form {
    /// SPIR-V that says all there is to know.
    Spirv,
    /// glslang's SPIR-V for HLSL: not legal until it is optimised, and with each matrix transposed.
    HlslSpirv,
    /// SPIR-V, and the source's declarations, which it has renamed, wrapped or left out.
    DescribedSpirv(Layout),
    /// The artifact itself.
    Final(Layout),
}

impl Intermediate {
    pub fn digest(&self) -> [u8; 32] {
        let mut hasher = blake3::Hasher::new();
        serde_json::to_writer(&mut hasher, &self.form).expect("a form is plain data");
        hasher.update(&self.code).finalize().into()
    }
}

/// Compiles a source as it is written, reading files as the compiler comes to them.
pub fn front(options: &FrontOptions, request: &Request, sources: &mut dyn Sources) -> Outcome<Intermediate> {
    match &options.compiler {
        Compiler::Glsl | Compiler::Hlsl(_) | Compiler::Glslc(_) => glslang::compile_files(options, request, sources),
        Compiler::OpenGl { .. } => opengl::explain_refusal(options, request, sources),
        Compiler::Slang(slang) => slang::compile(options, slang, request, sources),
        Compiler::Wgsl { as_text } => Outcome::of(wgsl::compile(options, *as_text, request, sources), Vec::new()),
        Compiler::Outside(_) => Outcome::failure("an outside compiler is for the caller to run"),
    }
}

/// Compiles what [`preprocess`](crate::preprocess()) gave. Pass each message through [`Unit::locate`](crate::Unit::locate).
pub fn front_unit(options: &FrontOptions, unit: &UnitText) -> Outcome<Intermediate> {
    match options.compiler {
        Compiler::OpenGl { version, es } => opengl::compile(options, version, es, unit),
        _ => glslang::compile_unit(options, unit),
    }
}

/// Takes an outside compiler's output. SPIR-V goes on through the back end; anything else is final, with a bare layout.
pub fn adopt(options: &FrontOptions, code: Vec<u8>) -> Intermediate {
    let is_spirv = code.starts_with(&spirv::MAGIC_NUMBER.to_le_bytes());
    Intermediate { code, form: if is_spirv { Form::Spirv } else { Form::Final(bare_layout(options)) } }
}

fn bare_layout(options: &FrontOptions) -> Layout {
    Layout {
        version: LAYOUT_VERSION,
        stage: options.stage.name().to_owned(),
        entry_point: options.entry.clone(),
        ..Layout::default()
    }
}
