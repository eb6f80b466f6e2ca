//! The targets that shaderd has no translation for.

use super::interface::{Route, Target};
use crate::Stage;

pub const SPIRV: Target = Target {
    extension: "spv",
    versions: &[],
    has_stage: |_| true,
    lacks: |_| false,
    preferred_spirv: None,
    finisher: None,
    route: Route::Spirv,
};

pub const BINARY: Target = Target { extension: "bin", route: Route::Opaque, ..SPIRV };

pub const CUDA: Target =
    Target { extension: "cu", has_stage: |stage| stage >= Stage::Compute, route: Route::CompilerOnly, ..SPIRV };

pub const CPP: Target = Target { extension: "cpp", has_stage: |stage| stage == Stage::Compute, ..CUDA };
