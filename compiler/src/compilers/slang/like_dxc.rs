//! What it takes for Slang to stand in for DXC: its macros, and its offsets in SPIR-V.

use std::collections::HashSet;

use shaderd_proto::Layout;

use crate::spirv::module::Module;
use crate::spirv::reflect;
use crate::spirv::rewrite::relaxed_offsets;
use crate::{FrontOptions, Stage};

/// What follows `__SHADER_STAGE_` in a macro's name, and its value.
const STAGES: [(&str, u32, Option<Stage>); 9] = [
    ("PIXEL", 0, Some(Stage::Fragment)),
    ("VERTEX", 1, Some(Stage::Vertex)),
    ("GEOMETRY", 2, Some(Stage::Geometry)),
    ("HULL", 3, Some(Stage::TessControl)),
    ("DOMAIN", 4, Some(Stage::TessEvaluation)),
    ("COMPUTE", 5, Some(Stage::Compute)),
    ("LIBRARY", LIBRARY, None),
    ("MESH", 13, Some(Stage::Mesh)),
    ("AMPLIFICATION", 14, Some(Stage::Task)),
];
const LIBRARY: u32 = 6;

/// A survey has no entry point, and reads the source as a library.
pub fn macros(options: &FrontOptions, shader_model: u32, is_spirv: bool) -> Vec<(String, u32)> {
    let own_stage = STAGES.iter().find(|(.., stage)| *stage == Some(options.stage) && !options.entry.is_empty());
    let mut macros = Vec::from_iter(STAGES.map(|(name, value, _)| (format!("__SHADER_STAGE_{name}"), value)));
    macros.extend([
        ("__hlsl_dx_compiler".to_owned(), 1),
        ("__SHADER_TARGET_STAGE".to_owned(), own_stage.map_or(LIBRARY, |(_, value, _)| *value)),
        ("__SHADER_TARGET_MAJOR".to_owned(), shader_model / 10),
        ("__SHADER_TARGET_MINOR".to_owned(), shader_model % 10),
    ]);
    if is_spirv {
        macros.push(("__spirv__".to_owned(), 1));
    }
    macros
}

/// Slang's offsets for a buffer that is not in the code are not DXC's, so the layout is left without them.
pub fn with_offsets(module: &Module, layout: &mut Layout, placed: &HashSet<&str>) -> Result<Module, String> {
    let module = relaxed_offsets::apply(module, placed)
        .ok_or("a buffer has a type that can't be given DXC's offsets; set `buffer_layout`")?;
    let emitted = reflect::layout(&module, &module)?;
    for binding in &mut layout.bindings {
        let mut buffers = emitted.bindings.iter().filter(|other| other.block.is_some());
        if !buffers.any(|other| (other.set, other.binding) == (binding.set, binding.binding)) {
            binding.block = None;
        }
    }
    if emitted.push_constants.is_empty() {
        layout.push_constants.clear();
    }
    Ok(module)
}
