//! Mends the known faults of Slang's SPIR-V.

use std::collections::HashMap;

use shaderd_proto::Layout;
use spirv::{GlslStd450Op, Op, StorageClass};

use super::placement::{locate_render_targets, render_target};
use crate::spirv::module::{Module, STANDARD_SET, string};
use crate::spirv::rewrite::{constants, half_packing, interface, plain_types, single_turn};

/// A render target's `vk::location` wins over its semantic.
pub fn mend(code: &[u8], layout: &mut Layout, are_outputs_located: impl FnOnce() -> bool) -> Result<Module, String> {
    // Slang gives a helper that has `[numthreads]` an execution mode, and keeps `centroid` on a vertex's input.
    let mut module = interface::without_stray_interpolation(&interface::without_stray_modes(&Module::parse(code)?));
    module = interface::with_sample_rate_capability(plain_types::apply_to_interface(&module));
    module = constants::with_composites_specialized(single_turn::with_loops_restored(module));
    module = half_packing::without_narrow_types(&module).unwrap_or(module);
    module = with_even_rounding(&module);
    let moves = render_target_moves(layout);
    if !moves.is_empty() && !are_outputs_located() {
        module = interface::with_locations_moved(&module, StorageClass::Output, &moves);
        locate_render_targets(&mut layout.outputs);
    }
    Ok(module)
}

/// HLSL's `round` takes a half to the even number, and SPIR-V's to either.
fn with_even_rounding(module: &Module) -> Module {
    let set = module.declared(Op::ExtInstImport).find(|operands| string(&operands[1..]) == STANDARD_SET);
    module.rewritten(|op, operands| {
        if let (Some(Op::ExtInst), [_, _, its_set, function, ..]) = (op, operands)
            && set.is_some_and(|set| set[0] == *its_set)
            && *function == GlslStd450Op::Round as u32
        {
            *function = GlslStd450Op::RoundEven as u32;
        }
        true
    })
}

/// Slang numbers a fragment's outputs as they come, so `SV_Target2` may be at 1.
fn render_target_moves(layout: &Layout) -> HashMap<u32, u32> {
    let is_numbered_in_turn = (0..).zip(&layout.outputs).all(|(place, output)| output.location == Some(place));
    let moves = layout.outputs.iter().filter_map(|output| Some((output.location?, render_target(output)?)));
    moves.filter(|(from, to)| is_numbered_in_turn && from != to).collect()
}
