//! The targets that shaderd has no translation for.

use super::interface::{Route, Target};
use crate::Stage;

pub const SPIRV: Target = Target {
    extension: "spv",
    versions: &[],
    has_stage: |_| true,
    lacks: |_| false,
    preferred_spirv: None,
    route: Route::Spirv,
};

pub const BINARY: Target = Target { extension: "bin", route: Route::Opaque, ..SPIRV };

pub const DXIL: Target = Target {
    extension: "dxil",
    versions: &["6.0", "6.1", "6.2", "6.3", "6.4", "6.5", "6.6", "6.7", "6.8", "6.9"],
    route: Route::CompilerOnly,
    ..SPIRV
};

pub const CUDA: Target =
    Target { extension: "cu", has_stage: |stage| stage >= Stage::Compute, route: Route::CompilerOnly, ..SPIRV };

pub const CPP: Target = Target { extension: "cpp", has_stage: |stage| stage == Stage::Compute, ..CUDA };
