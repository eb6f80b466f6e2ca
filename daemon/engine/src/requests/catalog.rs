//! Describes what a build made, for the commands that pack it, write bindings for it or report on it.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use shaderd_proto::{Axis, BuildRequest, FamilyVariant, FileUse};

use crate::project::{Family, FamilyId, Plan, Variant, is_selected};
use crate::store::{Histories, Product};
use crate::vfs::{Dependencies, ProjectPath};

/// A variant that compiled.
pub struct Made {
    /// Its place in its build.
    pub position: usize,
    pub product: Product,
    pub dependencies: Arc<Dependencies>,
}

pub fn describe<'a>(
    histories: Histories<'a>,
    plan: &'a Plan,
    request: &'a BuildRequest,
    variants: &'a [Variant],
    mut made: Vec<Made>,
) -> impl Iterator<Item = shaderd_proto::Family> + 'a {
    made.sort_unstable_by_key(|made| made.position);
    let mut by_family: HashMap<FamilyId, Vec<Made>> = HashMap::new();
    for each in made {
        by_family.entry(variants[each.position].family.id).or_default().push(each);
    }
    let selected = plan.families().filter(|family| is_selected(request, &family.shader, &family.target));
    selected.map(move |family| {
        describe_family(histories, family, variants, &by_family.remove(&family.id).unwrap_or_default())
    })
}

fn describe_family(
    histories: Histories,
    family: &Family,
    variants: &[Variant],
    made: &[Made],
) -> shaderd_proto::Family {
    let mut described = Vec::new();
    let mut files: BTreeMap<&ProjectPath, FileUse> = BTreeMap::new();
    for Made { position, product, dependencies } in made {
        let variant = &variants[*position];
        let cost = histories.get(variant).and_then(|history| history.cost);
        let compile_microseconds = cost.map(|cost| cost.as_micros() as u64);
        for path in dependencies.present() {
            let file = files.entry(path).or_insert_with(|| FileUse { path: path.tidy(), ..FileUse::default() });
            file.variants += 1;
            file.compile_microseconds += compile_microseconds.unwrap_or(0);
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
    let axes = family.space.axes.iter().map(|axis| Axis {
        name: axis.name.clone(),
        values: axis.values.iter().map(|value| value.label.clone()).collect(),
        booleans: (0..)
            .zip(&axis.values)
            .filter(|(_, value)| value.is_boolean())
            .map(|(position, _)| position)
            .collect(),
    });
    shaderd_proto::Family {
        shader: family.shader.clone(),
        entry: family.entry.name.clone(),
        stage: family.entry.stage.name().to_owned(),
        target: family.target.clone(),
        source: family.request.source.tidy(),
        on_demand: family.on_demand,
        axes: axes.collect(),
        variants: described,
        blob: family.blob.clone(),
        files: files.into_values().collect(),
    }
}
