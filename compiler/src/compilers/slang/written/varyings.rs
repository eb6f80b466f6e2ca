//! The locations of inputs and outputs.

use shaderd_proto::Varying;

use crate::emitted::source_name;
use crate::spirv::reflect::merge::untrue;

pub fn adopt_locations(declared: &mut Vec<Varying>, emitted: &[Varying]) -> Result<(), String> {
    for (same, varying) in counterparts(declared, emitted)?.into_iter().zip(declared.iter_mut()) {
        match same {
            Some(same) => {
                varying.location = same.location;
                varying.index = same.index;
                varying.sampling = same.sampling.clone();
                varying.interpolation = same.interpolation.clone().or(varying.interpolation.take());
            }
            None => varying.used = false,
        }
    }
    declared.retain(|varying| varying.used);
    declared.sort_by_key(|varying| (varying.location, varying.index));
    Ok(())
}

/// Each declared varying that the text has elsewhere or samples otherwise, and what the text has for it.
pub fn misplaced<'a>(
    declared: &'a [Varying],
    emitted: &'a [Varying],
) -> Result<Vec<(&'a Varying, &'a Varying)>, String> {
    let pairs = declared.iter().zip(counterparts(declared, emitted)?).filter_map(|(ours, same)| Some((ours, same?)));
    Ok(pairs.filter(|(a, b)| (a.location, a.index, &a.sampling) != (b.location, b.index, &b.sampling)).collect())
}

/// Those of one name are in the same order in both lists. What a function returns has no name.
fn counterparts<'a>(declared: &[Varying], emitted: &'a [Varying]) -> Result<Vec<Option<&'a Varying>>, String> {
    let mut unclaimed: Vec<&Varying> = emitted.iter().collect();
    // Slang numbers the names that it repeats in the order that it meets them.
    unclaimed.sort_by_key(|varying| (varying.name.len(), &varying.name));
    let found = Vec::from_iter(declared.iter().map(|varying| {
        let name = varying.name.rsplit('.').next().filter(|name| !name.is_empty()).unwrap_or("output");
        let place = unclaimed.iter().position(|other| source_name(&other.name) == name)?;
        Some(unclaimed.remove(place))
    }));
    match unclaimed.first() {
        Some(other) => Err(untrue(format!("it lacks the input or output `{}`", other.name))),
        None => Ok(found),
    }
}
