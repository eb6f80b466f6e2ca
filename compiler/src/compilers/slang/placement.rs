//! Where the varyings are in Metal and WGSL, whether Slang or a translator writes the text.

use std::collections::{BTreeMap, BTreeSet};

use shaderd_proto::{Layout, Varying};

use super::ports::{Ports, Sides};
use crate::{Format, Stage};

/// Takes what only the SPIR-V tells. `layout` is from reflection.
pub fn adopt_qualifiers(layout: &mut Layout, spirv: Layout) {
    for (ours, mut theirs) in [(&mut layout.inputs, spirv.inputs), (&mut layout.outputs, spirv.outputs)] {
        for varying in ours {
            if let Some(place) = theirs.iter().position(|other| other.name == varying.name) {
                let Varying { index, sampling, .. } = theirs.remove(place);
                (varying.index, varying.sampling) = (index, sampling);
            }
        }
    }
    if layout.outputs.iter().any(|output| output.index.is_some()) {
        layout.outputs.iter_mut().for_each(|output| output.index = Some(output.index()));
    }
    layout.workgroup_size = spirv.workgroup_size;
    layout.workgroup_size_constants = spirv.workgroup_size_constants;
}

/// Reflection's locations stay where the source states them.
pub fn locate(layout: &mut Layout, format: Format, are_stated: Sides<bool>, ports: &Ports) {
    let is_fragment = layout.stage == Stage::Fragment.name();
    let is_free = |is_stated: bool, has_aggregates: bool| format == Format::Wgsl && !is_stated && !has_aggregates;
    if is_free(are_stated.inputs, ports.has_aggregates.inputs) {
        number_by_semantics(&mut layout.inputs);
    }
    if is_fragment && !are_stated.outputs {
        locate_render_targets(&mut layout.outputs);
    } else if is_free(are_stated.outputs, ports.has_aggregates.outputs) {
        number_by_semantics(&mut layout.outputs);
    }
}

/// Puts each render target at the location that its semantic names.
pub fn locate_render_targets(outputs: &mut [Varying]) {
    for output in outputs {
        output.location = render_target(output).or(output.location);
    }
}

pub fn render_target(output: &Varying) -> Option<u32> {
    output.semantic.as_ref()?.to_uppercase().strip_prefix("SV_TARGET")?.parse().ok()
}

/// As Slang does: `TEXCOORD3` is at 3, unless an earlier one is. Those that are left take the free locations in turn.
fn number_by_semantics(varyings: &mut [Varying]) {
    let mut taken = BTreeSet::new();
    for varying in varyings.iter_mut() {
        varying.location = Some(semantic(varying).1).filter(|index| taken.insert(*index));
    }
    let mut free = (0..).filter(|location| !taken.contains(location));
    for varying in varyings.iter_mut().filter(|varying| varying.location.is_none()) {
        varying.location = free.next();
    }
}

/// What Slang writes in `[[user(…)]]`, for each location between the vertex and the fragment stage.
pub fn metal_names(layout: &Layout) -> BTreeMap<u32, String> {
    let between = match Stage::from_name(&layout.stage) {
        Some(Stage::Fragment) => &layout.inputs,
        _ => &layout.outputs,
    };
    between.iter().filter_map(|varying| Some((varying.location?, metal_name(varying)))).collect()
}

pub fn metal_name(varying: &Varying) -> String {
    match semantic(varying) {
        (name, 0) => name.to_uppercase(),
        (name, index) => format!("{}_{index}", name.to_uppercase()),
    }
}

/// Its name and its index. Slang makes one up where the source has none.
fn semantic(varying: &Varying) -> (&str, u32) {
    let Some(semantic) = &varying.semantic else { return ("_SLANG_ATTR", varying.location()) };
    let name = semantic.trim_end_matches(|character: char| character.is_ascii_digit());
    (name, semantic[name.len()..].parse().unwrap_or(0))
}
