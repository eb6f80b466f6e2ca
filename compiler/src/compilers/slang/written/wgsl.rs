//! Slang's WGSL, mended where no browser would take it.

use shaderd_proto::{Binding, BindingKind, Layout, Member};

use super::varyings::{adopt_locations, misplaced};
use crate::Message;
use crate::emitted::source_name;
use crate::languages::wgsl::browser::{self, SAMPLER_SHIFT};
use crate::pattern::pattern;
use crate::spirv::reflect::merge;

pub fn finish(text: &str, layout: &mut Layout) -> Result<String, Message> {
    // Slang writes push constants as a uniform with no binding.
    let text = move_crowded_samplers(text, layout).replace("\nvar<uniform> ", "\nvar<immediate> ");
    let (text, mut written) = match browser::finish(&text) {
        Ok(written) => (text, written),
        Err(_) => {
            let flat = with_flat_integers(&text);
            let written = browser::finish(&flat)?;
            (flat, written)
        }
    };
    if let Some(placed) = with_varyings_placed(&text, layout, &written.layout)? {
        written = browser::finish(&placed)?;
    }
    let browser::Written { text, layout: mut emitted } = written;
    for block in emitted.bindings.iter_mut().filter_map(|binding| binding.block.as_mut()) {
        restore_names(&mut block.members);
    }
    for block in &mut emitted.push_constants {
        restore_names(&mut block.members);
    }
    for binding in &mut emitted.bindings {
        binding.name = source_name(&binding.name).to_owned();
    }
    merge::merge_resources(layout, &mut emitted)?;
    merge::merge_constants(&layout.specialization_constants, &mut emitted.specialization_constants);
    adopt_locations(&mut layout.inputs, &emitted.inputs)?;
    adopt_locations(&mut layout.outputs, &emitted.outputs)?;
    layout.bindings = emitted.bindings;
    layout.push_constants = emitted.push_constants;
    layout.specialization_constants = emitted.specialization_constants;
    layout.workgroup_size = emitted.workgroup_size;
    Ok(text)
}

/// `None` if they are as `wanted` has them.
fn with_varyings_placed(text: &str, wanted: &Layout, emitted: &Layout) -> Result<Option<String>, String> {
    let moved = [misplaced(&wanted.inputs, &emitted.inputs)?, misplaced(&wanted.outputs, &emitted.outputs)?].concat();
    if moved.is_empty() {
        return Ok(None);
    }
    let mut text = text.to_owned();
    if moved.iter().any(|(varying, _)| varying.index.is_some()) {
        text.insert_str(0, "enable dual_source_blending;\n");
    }
    for (varying, written) in moved {
        let mut attributes = format!("@location({})", varying.location());
        attributes.extend(varying.index.map(|index| format!(" @blend_src({index})")));
        let sampling = varying.sampling.as_ref().filter(|_| written.interpolation.is_none());
        attributes.extend(sampling.map(|sampling| format!(" @interpolate(perspective, {sampling})")));
        let name = &written.name;
        text = text.replace(&format!("@location({}) {name} :", written.location()), &format!("{attributes} {name} :"));
    }
    Ok(Some(text))
}

fn restore_names(members: &mut [Member]) {
    for member in members {
        member.name = source_name(&member.name).to_owned();
        restore_names(&mut member.members);
    }
}

/// Marks integer varyings as flat, which Slang only does if the source says `nointerpolation`.
fn with_flat_integers(text: &str) -> String {
    let integer = pattern!(r"(?m)^( +)(@location\(\d+\) \w+ : (?:vec\d<)?[iu]32)");
    integer.replace_all(text, "$1@interpolate(flat) $2").into_owned()
}

/// Slang puts the sampler of a `Sampler2D` at the next number, even if the source has given that to another resource.
fn move_crowded_samplers(text: &str, layout: &mut Layout) -> String {
    let all = layout.bindings.clone();
    let is_half = |sampler: &Binding| {
        let is_its_texture = |texture: &Binding| {
            sampler.name.strip_suffix("_sampler") == Some(&texture.name)
                && (texture.set, texture.binding + 1) == (sampler.set, sampler.binding)
        };
        sampler.is(BindingKind::Sampler) && all.iter().any(is_its_texture)
    };
    let is_crowded =
        |half: &Binding| all.iter().filter(|other| (other.set, other.binding) == (half.set, half.binding)).count() > 1;
    let mut text = text.to_owned();
    if !all.iter().any(|binding| is_half(binding) && is_crowded(binding)) {
        return text;
    }
    for half in layout.bindings.iter_mut().filter(|binding| is_half(binding)) {
        let declaration = |half: &Binding| {
            format!("@binding({}) @group({}) var {}_", half.binding, half.set, half.name.replace('.', "_"))
        };
        let old = declaration(half);
        half.binding += SAMPLER_SHIFT - 1;
        text = text.replace(&old, &declaration(half));
    }
    text
}
