//! The three stages of a compile, each of which can be called alone.
//!
//! 1. [`preprocess`] cuts a source and its includes down to what one variant reads. It is fast, and safe to run
//!    in any process.
//! 2. [`front`] or [`front_unit`] parses, and gives unoptimised SPIR-V.
//! 3. [`back`] optimises and validates that, and gives the artifact and its layout.
//!
//! The last two run C++ compilers that may crash or hang. Each stage's result depends only on its arguments
//! and [`toolchain`].

mod back;
mod front;
mod message;
mod options;
mod preprocess;
mod reflect;
mod source;
mod spirv_module;

use std::sync::LazyLock;

pub use back::{Artifact, back};
pub use front::{Intermediate, front, front_unit};
pub use message::{Message, Outcome, Severity};
pub use options::{BackOptions, FrontOptions, Language, Optimize, Request, Stage, Version};
pub use preprocess::{Unit, UnitText, declared_stage, preprocess};
pub use source::{Source, Sources};

/// Names the built-in compilers and this crate's own code. It differs whenever their output could.
pub fn toolchain() -> &'static str {
    static IDENTITY: LazyLock<String> = LazyLock::new(|| {
        let mut sources = blake3::Hasher::new();
        sources.update(env!("SHADERD_COMPILER_SOURCES").as_bytes());
        for text in shaderd_native::SOURCES.iter().chain([&shaderd_proto::LAYOUT_SCHEMA]) {
            sources.update(text.as_bytes());
        }
        format!("{}, shaderd-compiler {:.16}", shaderd_native::VERSIONS, sources.finalize().to_hex().as_str())
    });
    &IDENTITY
}
