//! Reads a `[[shader]]` table's axes and exclusions.

use toml::{Spanned, Value};

use super::families::Settler;
use super::space::{Axis, AxisKind, Exclusion, Space};
use crate::error::{Error, Result};
use crate::manifest::defines::Setting;
use crate::manifest::schema::{Shader, Table};

/// The search over axes is recursive.
const MAX_AXES: usize = 1024;

impl Settler<'_> {
    pub fn space(&self, table: &Shader) -> Result<Space> {
        let shared = &self.manifest.tables.axes;
        let mut space = Space::default();
        for name in &table.shared_axes {
            let (name, values) = self.named(shared, "shared axis", name)?;
            self.add_axis(&mut space, name, AxisKind::Macro, values)?;
        }
        for (axes, kind) in
            [(&table.axes, AxisKind::Macro), (&table.constants, AxisKind::Constant), (&table.types, AxisKind::Type)]
        {
            axes.iter().try_for_each(|(name, values)| self.add_axis(&mut space, name, kind, values))?;
        }
        for rule in &table.exclude {
            let condition = |(name, value): (&Spanned<String>, &Value)| {
                let resolve = || {
                    let axis = space.axis(name.get_ref())?;
                    let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter();
                    let positions =
                        values.map(|value| space.axes[axis].position(&Setting::new(name.get_ref(), value)?.label));
                    Ok((axis, positions.collect::<Result<_>>()?))
                };
                resolve().map_err(|error| self.manifest.blame(name.span(), error))
            };
            let exclusion: Exclusion = rule.get_ref().iter().map(condition).collect::<Result<_>>()?;
            if exclusion.is_empty() {
                return Err(self
                    .manifest
                    .blame(rule.span(), Error::invalid("an empty exclusion would exclude everything")));
            }
            space.exclusions.push(exclusion);
        }
        Ok(space)
    }

    fn add_axis(&self, space: &mut Space, name: &Spanned<String>, kind: AxisKind, values: &[Value]) -> Result<()> {
        let refuse =
            |problem: &str| self.manifest.blame(name.span(), Error::invalid(format!("the axis `{name}` {problem}")));
        let settings = values.iter().map(|value| Setting::new(name.get_ref(), value));
        let values: Vec<_> =
            settings.collect::<Result<_>>().map_err(|error| self.manifest.blame(name.span(), error))?;
        let mut labels = std::collections::HashSet::new();
        if let Some(repeated) = values.iter().find(|value| !labels.insert(&value.label)) {
            return Err(refuse(&format!("has the value `{}` twice", repeated.label)));
        }
        if values.is_empty() {
            return Err(refuse("has no values"));
        }
        if space.axes.iter().any(|axis| axis.name == *name.get_ref()) {
            return Err(refuse("is declared twice for one shader"));
        }
        if space.axes.len() == MAX_AXES {
            return Err(refuse(&format!("is one more than the {MAX_AXES} that a shader may have")));
        }
        space.axes.push(Axis { name: name.get_ref().clone(), kind, values });
        Ok(())
    }

    pub fn named<'t, T>(
        &self,
        table: &'t Table<T>,
        what: &str,
        name: &Spanned<String>,
    ) -> Result<(&'t Spanned<String>, &'t T)> {
        let unknown = || Error::unknown(what, name.get_ref(), table.keys().map(|known| known.get_ref().as_str()));
        table.get_key_value(name).ok_or_else(|| self.manifest.blame(name.span(), unknown()))
    }
}
