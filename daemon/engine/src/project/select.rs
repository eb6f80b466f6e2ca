//! From what a request names to variants.

use std::sync::Arc;

use indexmap::IndexSet;
use shaderd_proto::{BuildRequest, Diagnostic, VariantName};

use super::plan::Shaders;
use super::{Family, Variant};
use crate::error::{Error, Result};

/// The variants of one build.
pub struct Selection {
    pub variants: Vec<Variant>,
    pub warnings: Vec<Diagnostic>,
}

pub fn is_selected(request: &BuildRequest, shader: &str, target: &str) -> bool {
    let allows = |names: &[String], name| names.is_empty() || names.iter().any(|wanted| wanted == name);
    allows(&request.shaders, shader) && allows(&request.targets, target)
}

pub fn families_of<'a>(shaders: &'a Shaders, name: &str) -> Result<&'a [Arc<Family>]> {
    let unknown = || Error::unknown("shader", name, shaders.keys().map(String::as_str));
    shaders.get(name).map(Vec::as_slice).ok_or_else(unknown)
}

/// `families` are those of the name's shader.
pub fn variant(families: &[Arc<Family>], name: &VariantName) -> Result<Variant> {
    let mut families = Vec::from_iter(families);
    narrow(&mut families, "target", &name.target, |family| &family.target)?;
    narrow(&mut families, "entry", &name.entry, |family| &family.entry.name)?;
    let family = families[0].clone();
    let variant = Variant { point: family.space.point(&name.permutation)?, family };
    if !variant.exists() {
        let entry = &variant.family.entry.name;
        return Err(Error::invalid(format!("`@if` removes the entry point `{entry}` from this permutation")));
    }
    Ok(variant)
}

/// Keeps the families whose `field` is `wanted`. An empty name will do where they all agree.
fn narrow(families: &mut Vec<&Arc<Family>>, what: &str, wanted: &str, field: fn(&Family) -> &String) -> Result<()> {
    let known: IndexSet<&str> = families.iter().map(|family| field(family).as_str()).collect();
    if wanted.is_empty() && known.len() > 1 {
        let choices = known.into_iter().collect::<Vec<_>>().join(", ");
        return Err(Error::invalid(format!("there is more than one {what}"))
            .hint(format!("pick one with `--{what}`: {choices}")));
    }
    if !wanted.is_empty() && !known.contains(wanted) {
        return Err(Error::unknown(what, wanted, known));
    }
    families.retain(|family| wanted.is_empty() || field(family) == wanted);
    Ok(())
}
