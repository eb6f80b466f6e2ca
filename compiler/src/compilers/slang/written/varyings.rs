//! The locations of inputs and outputs.

use shaderd_proto::Varying;

use crate::emitted::source_name;
use crate::reflect::merge::untrue;

/// Those of one name are in the same order in both lists. What a function returns has no name.
pub fn adopt_locations(declared: &mut Vec<Varying>, emitted: &[Varying]) -> Result<(), String> {
    let mut unclaimed: Vec<&Varying> = emitted.iter().collect();
    // Slang numbers the names that it repeats in the order that it meets them.
    unclaimed.sort_by_key(|varying| (varying.name.len(), &varying.name));
    for varying in declared.iter_mut() {
        let name = varying.name.rsplit('.').next().filter(|name| !name.is_empty()).unwrap_or("output");
        match unclaimed.iter().position(|other| source_name(&other.name) == name) {
            Some(place) => {
                let same = unclaimed.remove(place);
                varying.location = same.location;
                varying.index = same.index;
                varying.sampling = same.sampling.clone();
                varying.interpolation = same.interpolation.clone().or(varying.interpolation.take());
            }
            None => varying.used = false,
        }
    }
    if let Some(other) = unclaimed.first() {
        return Err(untrue(format!("it lacks the input or output `{}`", other.name)));
    }
    declared.retain(|varying| varying.used);
    declared.sort_by_key(|varying| (varying.location, varying.index));
    Ok(())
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
