//! Reads a `[[shader]]` table's axes and exclusions.

use std::collections::HashSet;

use toml::{Spanned, Value};

use super::listed;
use super::manifest::{DefineValue, Manifest, ShaderTable, SpannedMap};
use super::space::{Axis, AxisKind, Exclusion, Space};
use crate::error::{Error, Result};

/// The search over axes is recursive.
const MAX_AXES: usize = 1024;

pub fn space(manifest: &Manifest, table: &ShaderTable) -> Result<Space> {
    let mut space = Space::default();
    let mut add = |name: &Spanned<String>, kind, values: &[Value]| {
        add_axis(&mut space, name.get_ref(), kind, values).map_err(|error| manifest.blame(name.span(), error))
    };
    let shared = &manifest.tables.axes;
    for name in &table.shared_axes {
        let Some((name, values)) = shared.get_key_value(name) else {
            let known = shared.keys().map(|known| known.get_ref().as_str());
            return Err(manifest.blame(name.span(), Error::unknown("shared axis", name.get_ref(), known)));
        };
        add(name, AxisKind::Macro, values)?;
    }
    for (axes, kind) in
        [(&table.axes, AxisKind::Macro), (&table.constants, AxisKind::Constant), (&table.types, AxisKind::Type)]
    {
        for (name, values) in axes {
            add(name, kind, values)?;
        }
    }
    let mut exclusions = Vec::new();
    for rule in &table.exclude {
        if rule.get_ref().is_empty() {
            return Err(manifest.blame(rule.span(), Error::invalid("an empty exclusion would exclude everything")));
        }
        exclusions.push(matching(manifest, &space, rule)?);
    }
    if let Some(only) = &table.only {
        let blame = |error| manifest.blame(only.span(), error);
        let listed: Vec<_> =
            only.get_ref().iter().map(|rule| matching(manifest, &space, rule)).collect::<Result<_>>()?;
        if listed.is_empty() {
            return Err(blame(Error::invalid("an empty `only` would exclude everything")));
        }
        exclusions.extend(listed::exclusions_of_the_rest(&space.axes, &listed).map_err(blame)?);
    }
    space.exclusions = exclusions;
    Ok(space)
}

fn add_axis(space: &mut Space, name: &str, kind: AxisKind, values: &[Value]) -> Result<()> {
    let refuse = |problem: &str| Err(Error::invalid(format!("the axis `{name}` {problem}")));
    let values: Vec<DefineValue> = values.iter().map(|value| DefineValue::new(name, value)).collect::<Result<_>>()?;
    let mut labels = HashSet::new();
    if let Some(repeated) = values.iter().find(|value| !labels.insert(&value.label)) {
        return refuse(&format!("has the value `{}` twice", repeated.label));
    }
    if values.is_empty() {
        return refuse("has no values");
    }
    if space.has_axis(name) {
        return refuse("is declared twice for one shader");
    }
    if space.axes.len() == MAX_AXES {
        return refuse(&format!("is one more than the {MAX_AXES} that a shader may have"));
    }
    space.axes.push(Axis { name: name.to_owned(), kind, values });
    Ok(())
}

/// The values that a table of `exclude` or `only` has on each of its axes.
fn matching(manifest: &Manifest, space: &Space, rule: &Spanned<SpannedMap<Value>>) -> Result<Exclusion> {
    let mut exclusion = Exclusion::new();
    for (name, written) in rule.get_ref() {
        let blame = |error| manifest.blame(name.span(), error);
        let axis = space.axis(name.get_ref()).map_err(blame)?;
        let values = written.as_array().map_or(std::slice::from_ref(written), Vec::as_slice);
        let position = |value| space.axes[axis].position(&DefineValue::new(name.get_ref(), value)?.label);
        exclusion.insert(axis, values.iter().map(position).collect::<Result<_>>().map_err(blame)?);
    }
    Ok(exclusion)
}
