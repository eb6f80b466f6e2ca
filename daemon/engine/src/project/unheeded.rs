//! Warns of settings that make no difference to any shader that they are set for.

use std::ops::Range;

use shaderd_compiler::{Format, Knob};
use shaderd_proto::Diagnostic;

use super::Family;
use super::manifest::{Manifest, Options, TargetTable};
use crate::error::Error;

struct Key {
    name: &'static str,
    is_heeded: fn(&Family) -> bool,
    /// What it does apply to.
    scope: &'static str,
}

const THROUGH_SPIRV: &str = "code that passes through SPIR-V";

fn heeds(family: &Family, knob: Knob) -> bool {
    family.front.compiler.heeds(knob)
}

const KEYS: [Key; 13] = [
    Key { name: "args", is_heeded: |family| heeds(family, Knob::Args), scope: "what Slang or DXC compiles" },
    Key {
        name: "buffer_layout",
        is_heeded: |family| heeds(family, Knob::BufferLayout),
        scope: "Slang and HLSL that pass through SPIR-V",
    },
    Key { name: "matrix_order", is_heeded: |family| heeds(family, Knob::MatrixOrder), scope: "Slang and HLSL" },
    Key {
        name: "register_shifts",
        is_heeded: |family| heeds(family, Knob::RegisterShifts),
        scope: "Slang and HLSL that become WGSL or pass through SPIR-V",
    },
    Key {
        name: "dialect",
        is_heeded: |family| heeds(family, Knob::Dialect),
        scope: "GLSL, and as `dxc` to HLSL that Slang compiles",
    },
    Key {
        name: "library",
        is_heeded: |family| family.entry.stage.traces_rays() && heeds(family, Knob::Library),
        scope: "the stages of ray tracing that Slang or DXC compiles to `spirv`, `hlsl` or `dxil`",
    },
    Key {
        name: "debug",
        is_heeded: |family| match family.back.format {
            Format::Spirv => heeds(family, Knob::Debug),
            Format::Dxil => family.finisher.is_some() || heeds(family, Knob::Debug),
            _ => false,
        },
        scope: "`spirv` and `dxil` targets, and not to an outside compiler",
    },
    Key {
        name: "spirv",
        is_heeded: |family| heeds(family, Knob::SpirvVersion),
        scope: "SPIR-V from shaderd's compilers",
    },
    Key { name: "env", is_heeded: |family| heeds(family, Knob::BackEnd), scope: THROUGH_SPIRV },
    Key {
        name: "optimize",
        is_heeded: |family| heeds(family, Knob::BackEnd) || family.back.format == Format::Dxil,
        scope: "DXIL, and code that passes through SPIR-V",
    },
    Key { name: "capabilities", is_heeded: |family| heeds(family, Knob::BackEnd), scope: THROUGH_SPIRV },
    Key {
        name: "version",
        is_heeded: |family| heeds(family, Knob::FormatVersion),
        scope: "Metal only where Slang does not write it",
    },
    Key {
        name: "units_per_set",
        is_heeded: |family| matches!(family.back.format, Format::Glsl | Format::Essl) && heeds(family, Knob::BackEnd),
        scope: "`glsl` and `essl` targets, and not to plain OpenGL sources",
    },
];

/// `by_table` has the families of each `[[shader]]`.
pub fn warnings(manifest: &Manifest, by_table: &[Vec<&Family>]) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    let mut warn = |subject: &str, span: Range<usize>, options: &dyn Options, families: &[&Family]| {
        let written = options.keys_in_use();
        for key in KEYS.iter().filter(|key| written.contains(&key.name) && !families.is_empty()) {
            if !families.iter().any(|family| (key.is_heeded)(family)) {
                let problem = Error::invalid(format!("`{}` has no effect on {subject}", key.name));
                warnings.push(as_warning(
                    manifest.blame(span.clone(), problem.hint(format!("it applies to {}", key.scope))),
                ));
            }
        }
    };
    for (name, target) in &manifest.tables.targets {
        let families = by_table.iter().flatten().copied().filter(|family| family.target == *name.get_ref());
        warn(&format!("any shader of the target `{name}`"), name.span(), target, &Vec::from_iter(families));
    }
    for (table, families) in manifest.tables.shader.iter().zip(by_table) {
        warn("this shader", table.get_ref().source.span(), table.get_ref(), families);
    }
    warnings.extend(
        manifest
            .tables
            .targets
            .iter()
            .filter_map(|(name, target)| unused_compiler(manifest, name.get_ref(), target, by_table)),
    );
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
