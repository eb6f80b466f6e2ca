//! Warns of settings that make no difference to any shader that they are set for.

use std::ops::Range;

use shaderd_compiler::{Feature, Format};
use shaderd_proto::Diagnostic;

use super::Family;
use super::manifest::{HasOptions, Manifest, TargetTable};
use crate::error::Error;

struct Key {
    name: &'static str,
    has_effect: fn(&Family) -> bool,
    /// What it does apply to.
    scope: &'static str,
}

const THROUGH_SPIRV: &str = "code that passes through SPIR-V";

fn supports(family: &Family, feature: Feature) -> bool {
    family.front.compiler.supports(feature)
}

const VULKAN_GLSL: &str = "GLSL for Vulkan that glslang compiles";
const WRITES_POSITIONS: &str = "vertex, tessellation evaluation and geometry shaders";

const KEYS: &[Key] = &[
    Key { name: "auto_bind", has_effect: |family| supports(family, Feature::AutoMap), scope: VULKAN_GLSL },
    Key { name: "auto_locations", has_effect: |family| supports(family, Feature::AutoMap), scope: VULKAN_GLSL },
    Key { name: "force_include", has_effect: |family| supports(family, Feature::GlslPrelude), scope: "GLSL" },
    Key { name: "glsl_version", has_effect: |family| supports(family, Feature::GlslPrelude), scope: "GLSL" },
    Key { name: "flip_y", has_effect: |family| family.entry.stage.writes_positions(), scope: WRITES_POSITIONS },
    Key { name: "depth_range", has_effect: |family| family.entry.stage.writes_positions(), scope: WRITES_POSITIONS },
    Key { name: "argument_buffers", has_effect: |family| family.back.format == Format::Msl, scope: "`msl` targets" },
    Key {
        name: "views",
        has_effect: |family| family.back.conventions.views.is_some(),
        scope: "the stages that draw, for `glsl`, `essl` and `msl` targets",
    },
    Key { name: "args", has_effect: |family| supports(family, Feature::Args), scope: "what Slang or DXC compiles" },
    Key {
        name: "buffer_layout",
        has_effect: |family| supports(family, Feature::BufferLayout),
        scope: "Slang and HLSL that pass through SPIR-V",
    },
    Key { name: "matrix_order", has_effect: |family| supports(family, Feature::MatrixOrder), scope: "Slang and HLSL" },
    Key { name: "enable_16bit_types", has_effect: |family| supports(family, Feature::SixteenBitTypes), scope: "HLSL" },
    Key {
        name: "register_shifts",
        has_effect: |family| supports(family, Feature::RegisterShifts),
        scope: "Slang and HLSL that become WGSL or pass through SPIR-V",
    },
    Key {
        name: "dialect",
        has_effect: |family| supports(family, Feature::Dialect),
        scope: "GLSL, and as `dxc` to HLSL that Slang compiles",
    },
    Key {
        name: "library",
        has_effect: |family| family.entry.stage.traces_rays() && supports(family, Feature::Library),
        scope: "the stages of ray tracing that Slang or DXC compiles to `spirv`, `hlsl` or `dxil`",
    },
    Key {
        name: "debug",
        has_effect: |family| match family.back.format {
            Format::Spirv => supports(family, Feature::Debug),
            Format::Dxil => family.finisher.is_some() || supports(family, Feature::Debug),
            _ => false,
        },
        scope: "`spirv` and `dxil` targets, and not to an outside compiler",
    },
    Key {
        name: "spirv",
        has_effect: |family| supports(family, Feature::SpirvVersion),
        scope: "SPIR-V from shaderd's compilers",
    },
    Key { name: "env", has_effect: |family| supports(family, Feature::BackEnd), scope: THROUGH_SPIRV },
    Key {
        name: "optimize",
        has_effect: |family| supports(family, Feature::BackEnd) || family.back.format == Format::Dxil,
        scope: "DXIL, and code that passes through SPIR-V",
    },
    Key { name: "capabilities", has_effect: |family| supports(family, Feature::BackEnd), scope: THROUGH_SPIRV },
    Key {
        name: "version",
        has_effect: |family| supports(family, Feature::FormatVersion),
        scope: "Metal only where Slang does not write it",
    },
    Key {
        name: "units_per_set",
        has_effect: |family| {
            matches!(family.back.format, Format::Glsl | Format::Essl) && supports(family, Feature::BackEnd)
        },
        scope: "`glsl` and `essl` targets, and not to plain OpenGL sources",
    },
];

/// `by_table` has the families of each `[[shader]]`.
pub fn warnings(manifest: &Manifest, by_table: &[Vec<&Family>]) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    let mut warn = |subject: &str, span: Range<usize>, written: Vec<&str>, families: &[&Family]| {
        for key in KEYS.iter().filter(|key| written.contains(&key.name) && !families.is_empty()) {
            if !families.iter().any(|family| (key.has_effect)(family)) {
                let problem = Error::invalid(format!("`{}` has no effect on {subject}", key.name));
                warnings.push(as_warning(
                    manifest.blame(span.clone(), problem.hint(format!("it applies to {}", key.scope))),
                ));
            }
        }
    };
    for (name, target) in &manifest.tables.targets {
        let families = by_table.iter().flatten().copied().filter(|family| family.target == *name.get_ref());
        warn(
            &format!("any shader of the target `{name}`"),
            name.span(),
            target.keys_in_use(),
            &Vec::from_iter(families),
        );
    }
    for (table, families) in manifest.tables.shader.iter().zip(by_table) {
        let table = table.get_ref();
        warn("this shader", table.source.span(), [table.keys_in_use(), table.own_keys_in_use()].concat(), families);
    }
    for (name, target) in &manifest.tables.targets {
        warnings.extend(unused_compiler(manifest, name.get_ref(), target, by_table));
    }
    warnings
}

/// A target's choice of a compiler is only for the languages that it compiles.
fn unused_compiler(
    manifest: &Manifest,
    name: &str,
    target: &TargetTable,
    by_table: &[Vec<&Family>],
) -> Option<Diagnostic> {
    let wanted = target.compiler.as_ref().filter(|wanted| !manifest.tables.compilers.contains_key(*wanted))?;
    let mut families = by_table.iter().flatten().filter(|family| family.target == name).peekable();
    families.peek()?;
    if families.any(|family| family.front.compiler.description().is_some_and(|known| known.name == wanted.get_ref())) {
        return None;
    }
    let problem = Error::invalid(format!("`compiler` has no effect on any shader of the target `{name}`"));
    Some(as_warning(manifest.blame(wanted.span(), problem.hint("it applies to the languages that it compiles"))))
}

pub fn as_warning(error: Error) -> Diagnostic {
    Diagnostic { severity: Diagnostic::warning("").severity, ..*error.diagnostic }
}
