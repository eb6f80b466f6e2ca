//! The three stages of a compile, each of which can be called alone.
//!
//! 1. [`FrontEnd::fingerprint`] says what one variant comes to, as a key.
//! 2. [`FrontEnd::compile`] has one of the [`COMPILERS`] parse the source. That gives unoptimised SPIR-V, or the final text
//!    where the compiler has its own way to the target.
//! 3. [`back`] optimises, validates and translates that for a [`Target`], and gives the artifact and its layout.
//!
//! The last two run C++ compilers that may crash or hang. Each stage's result depends only on its arguments
//! and [`toolchain`].

mod compilers;
mod conventions;
mod derivation;
mod emitted;
mod entry_point;
mod fingerprint;
mod front_end;
mod interface;
mod intermediate;
mod languages;
mod layout;
mod message;
mod options;
mod path;
mod pattern;
#[cfg(test)]
mod properties;
mod source;
mod spirv;
mod stage;
mod targets;
pub mod template;

use std::sync::LazyLock;

pub use compilers::{
    AnyCompiler, BindingShift, COMPILERS, DebugInfo, FOLDER_INDEXES, Glslang, GlslcOptions, KnownCompiler, Outside,
    ShiftedResource, StageSource, Standard, Tuning, ValidatorOptions, asks_for_row_major, forget_earlier_compiles,
    looks_like_hlsl, survey_of_all_glsl_variants,
};
pub use conventions::{Conventions, DepthRange, SlotRules};
pub use derivation::Derivation;
pub use entry_point::{Declared, EntryPoint, Problem, Survey};
pub use fingerprint::{Fidelity, Fingerprint, SharedResult};
pub use front_end::{Fingerprinter, FrontEnd, Goal};
pub use interface::{
    Compiler, Description, Feature, FolderHint, Library, Package, Program, ProgramFiles, Refusal, Settings,
    VersionRange,
};
pub use intermediate::{Artifact, Intermediate, Pdb};
pub use languages::dead_code::{DeclarationDigests, Excerpt};
pub use languages::glsl::source_macro_tokens;
pub use languages::hlsl::places::locate_by_tokens;
pub use languages::hlsl::shared_message::SharedMessage;
pub use languages::named_values::NamedValues;
pub use message::{Message, Note, Outcome, Severity, Topic};
pub use options::{
    BackOptions, BufferLayout, Dialect, DropInOutput, Format, FrontOptions, GlslOptions, HlslOptions, Language,
    MatrixOrder, Optimize, RegisterShifts, Request, Version,
};
pub use path::ProjectPath;
pub use shaderd_native::glslang::RELEASE as GLSLANG_RELEASE;
pub use source::{FolderIndex, ReadFiles, Source, Sources};
pub use stage::Stage;
pub use targets::{Finisher, Target, back, fits_combined_sampler, target};

/// The compilers that Cargo.toml pins.
const PINS: [(&str, &str); 8] = [
    ("naga", "31.0.1"),
    ("spirv", "0.4.0"),
    ("spirv-cross-sys", "0.7.4"),
    ("spirv-cross2", "0.7.2"),
    ("wesl", "0.4.0"),
    ("wesl-macros", "0.4.0"),
    ("wgsl-parse", "0.4.0"),
    ("wgsl-types", "0.4.0"),
];

/// Names the built-in compilers and this crate's own code. It differs whenever their output could.
pub fn toolchain() -> &'static str {
    static IDENTITY: LazyLock<String> = LazyLock::new(|| {
        let pins: String = PINS.iter().map(|(name, version)| format!("{name} {version}, ")).collect();
        format!("{}, {pins}shaderd-compiler {}", shaderd_native::VERSIONS, digest_of_code(shaderd_native::SYSTEM))
    });
    &IDENTITY
}

/// Names the same code, whichever system it was built for.
pub fn source_version() -> String {
    digest_of_code("")
}

fn digest_of_code(system: &str) -> String {
    let mut sources = blake3::Hasher::new();
    sources.update(env!("SHADERD_COMPILER_SOURCES").as_bytes());
    sources.update(system.as_bytes());
    for text in shaderd_native::SOURCES.iter().chain([&shaderd_proto::LAYOUT_SCHEMA]) {
        // None of these has a string of several lines, in which such a line would be no comment.
        for line in text.lines().filter(|line| !line.trim_start().starts_with("//")) {
            sources.update(line.as_bytes()).update(b"\n");
        }
    }
    format!("{:.16}", sources.finalize().to_hex().as_str())
}

#[test]
fn the_toolchain_names_the_pinned_versions() {
    let manifest = include_str!("../Cargo.toml");
    for (name, version) in PINS {
        assert!(
            manifest
                .lines()
                .any(|line| line.starts_with(&format!("{name} =")) && line.contains(&format!("\"={version}\""))),
            "{name}"
        );
    }
    assert_eq!(manifest.matches("\"=").count(), PINS.len());
}
