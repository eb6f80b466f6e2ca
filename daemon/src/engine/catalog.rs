//! Describes what a build made, for the commands that pack it, write bindings for it or report on it.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use shaderd_proto::{Axis, BuildRequest, FamilyVariant, FileUse};

use super::Call;
use super::lookup::Product;
use crate::files::{Inputs, tidy};
use crate::outputs::is_selected;
use crate::plan::{Family, Plan, Variant};

/// A variant's position in its build, and what it compiled to.
pub type Made = (usize, Product, Arc<Inputs>);

impl Call<'_> {
    pub(super) fn describe<'p>(
        &'p self,
        plan: &'p Plan,
        request: &'p BuildRequest,
        variants: &'p [Variant],
        mut made: Vec<Made>,
    ) -> impl Iterator<Item = shaderd_proto::Family> + 'p {
        made.sort_unstable_by_key(|(position, ..)| *position);
        let mut by_family: HashMap<_, Vec<_>> = HashMap::new();
        for each in made {
            by_family.entry(Arc::as_ptr(&variants[each.0].family)).or_default().push(each);
        }
        let selected = plan.families().filter(|family| is_selected(request, &family.shader, &family.target));
        selected.map(move |family| {
            self.describe_family(family, variants, by_family.remove(&Arc::as_ptr(family)).unwrap_or_default())
        })
    }

    fn describe_family(&self, family: &Family, variants: &[Variant], made: Vec<Made>) -> shaderd_proto::Family {
        let (mut described, mut files) = (Vec::new(), BTreeMap::<Arc<str>, (u64, u64)>::new());
        for (position, product, inputs) in made {
            let variant = &variants[position];
            let compile_microseconds = self.history(variant).map(|history| history.cost.as_micros() as u64);
            for path in inputs.present() {
                let (count, time) = files.entry(path.clone()).or_default();
                (*count, *time) = (*count + 1, *time + compile_microseconds.unwrap_or(0));
            }
            described.push(FamilyVariant {
                values: variant.point.to_vec(),
                artifact: variant.artifact_path(),
                digest: product.code.to_string(),
                layout_digest: product.layout.to_string(),
                size: product.size,
                compile_microseconds,
            });
        }
        let axes = family.space.axes.iter();
        let axes = axes.map(|axis| Axis {
            name: axis.name.clone(),
            values: axis.values.iter().map(|value| value.label.clone()).collect(),
        });
        let files = files.into_iter().map(|(path, (variants, compile_microseconds))| FileUse {
            path: tidy(&path),
            variants,
            compile_microseconds,
        });
        shaderd_proto::Family {
            shader: family.shader.clone(),
            entry: family.front.entry.clone(),
            stage: family.front.stage.name().to_owned(),
            target: family.target.clone(),
            source: tidy(&family.request.source),
            on_demand: family.on_demand,
            axes: axes.collect(),
            variants: described,
            files: files.collect(),
        }
    }
}
