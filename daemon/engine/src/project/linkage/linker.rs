//! The API that puts two stages together.

use shaderd_compiler::{AnyCompiler, Format, GlslOptions, Glslang};

use crate::project::Family;

/// Whose rules the stages must fit by.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Linker {
    pub format: Format,
    pub version: Option<u32>,
    /// A compiler may have numbered the varyings in the order that a stage declares them, and has kept no semantics.
    pub has_automatic_locations: bool,
    /// GLSL's resources may have been numbered in each stage by itself.
    pub has_automatic_bindings: bool,
}

impl Linker {
    pub fn of(earlier: &Family, later: &Family) -> Self {
        let numbers_varyings = |family: &Family| {
            matches!(
                family.front.compiler,
                AnyCompiler::Glslang(Glslang::Hlsl(_) | Glslang::Vulkan(GlslOptions { auto_locations: true, .. }))
            )
        };
        let has_automatic_locations = numbers_varyings(earlier) || numbers_varyings(later);
        let has_automatic_bindings = [earlier, later].iter().any(|family| {
            matches!(family.front.compiler, AnyCompiler::Glslang(Glslang::Vulkan(GlslOptions { auto_bind: true, .. })))
                && family.back.conventions.slots.is_none()
        });
        Self { format: later.back.format, version: later.back.version, has_automatic_locations, has_automatic_bindings }
    }
}
