//! The three stages of a compile, each of which can be called alone.
//!
//! 1. [`FrontEnd::preprocess`] cuts a source and its includes down to what one variant reads, as a key. It is fast, and
//!    safe to run in any process. Where it gives nothing, [`FrontEnd::expand`] asks the compiler's own preprocessor.
//! 2. [`FrontEnd::compile`] has one of the [`COMPILERS`] parse the source. That gives unoptimised SPIR-V, or the final text
//!    where the compiler has its own way to the target.
//! 3. [`back`] optimises, validates and translates that for a [`Target`], and gives the artifact and its layout.
//!
//! The last two run C++ compilers that may crash or hang. Each stage's result depends only on its arguments
//! and [`toolchain`].

mod compilers;
mod conventions;
mod emitted;
mod entry_point;
mod expansion;
mod hlsl;
mod interface;
mod intermediate;
mod message;
mod named_values;
mod optimizer;
mod options;
mod path;
mod preprocess;
#[cfg(test)]
mod properties;
mod reflect;
mod rewrite;
mod scan;
mod source;
mod spirv_module;
mod stage;
mod targets;
pub mod template;
mod wgsl;

use std::sync::LazyLock;

pub use compilers::{
    AnyCompiler, BindingShift, COMPILERS, DebugInfo, FrontEnd, Glslang, GlslcOptions, Goal, KnownCompiler,
    MODULE_INDEX, Outside, ShiftedResource, SourceForm, StageSource, Standard, Tuning, ValidatorOptions,
    asks_for_row_major, declared_module, looks_like_hlsl, survey_of_all_glsl_variants,
};
pub use conventions::{Conventions, DepthRange, SlotRules};
pub use entry_point::{Declared, EntryPoint, Problem, Survey};
pub use expansion::Expansion;
pub use hlsl::dead_code::Check;
pub use hlsl::places::locate as locate_by_hlsl_tokens;
pub use hlsl::shared_message::SharedMessage;
pub use interface::{
    Compiler, Description, FolderHint, Knob, Library, Package, Program, ProgramFiles, Refusal, Settings, VersionRange,
};
pub use intermediate::{Artifact, Intermediate, Pdb};
pub use message::{Message, Note, Outcome, Severity, Topic};
pub use named_values::NamedValues;
pub use options::{
    BackOptions, BufferLayout, Dialect, DropInOutput, Format, FrontOptions, GlslOptions, HlslOptions, Language,
    MatrixOrder, Optimize, RegisterShifts, Request, Version,
};
pub use path::ProjectPath;
pub use preprocess::{DeadCode, DeadCodeDigests, Unit, UnitText, source_macro_tokens, unit_macro_tokens};
pub use shaderd_native::glslang::RELEASE as GLSLANG_RELEASE;
pub use source::{ReadFiles, Source, Sources};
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
        // A checkout on Windows may have other line ends.
        sources.update(text.replace("\r\n", "\n").as_bytes());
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
