//! Mends the known faults of Slang's SPIR-V.

use std::collections::HashMap;

use shaderd_proto::Layout;

use super::written::{locate_render_targets, render_target};
use crate::emitted::pattern;
use crate::rewrite::{interface, plain_types, single_turn};
use crate::spirv_module::Module;

/// `preprocessed` is only asked for the source if a render target's place is in doubt.
pub fn mend(code: &[u8], layout: &mut Layout, preprocessed: impl FnOnce() -> String) -> Result<Module, String> {
    // Slang gives a helper that has `[numthreads]` an execution mode, and keeps `centroid` on a vertex's input.
    let mut module = interface::without_stray_interpolation(&interface::without_stray_modes(&Module::parse(code)?));
    module = interface::with_sample_rate_capability(plain_types::apply_to_interface(&module));
    module = single_turn::with_loops_restored(module);
    let moves = render_target_moves(layout);
    if !moves.is_empty() && !places_render_targets(&preprocessed()) {
        module = interface::with_outputs_moved(&module, &moves);
        locate_render_targets(&mut layout.outputs);
    }
    Ok(module)
}

/// Slang numbers a fragment's outputs as they come, so `SV_Target2` may be at 1.
fn render_target_moves(layout: &Layout) -> HashMap<u32, u32> {
    let is_numbered_in_turn = (0..).zip(&layout.outputs).all(|(place, output)| output.location == Some(place));
    let moves = layout.outputs.iter().filter_map(|output| Some((output.location?, render_target(output)?)));
    moves.filter(|(from, to)| is_numbered_in_turn && from != to).collect()
}

/// Whether a render target has a `vk::location`, which wins over its semantic. Reflection does not tell.
fn places_render_targets(preprocessed: &str) -> bool {
    pattern!(r"\blocation\s*\([^;{]*:\s*(?i:SV_Target)").is_match(preprocessed)
}
