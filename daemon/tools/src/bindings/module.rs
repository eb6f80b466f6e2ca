//! What one shader's bindings declare. Where its variants disagree, each form gets a name that says whose it is.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use shaderd_proto::{Axis, Diagnostic, Family, Layout};

use super::names::value_words;
use super::shapes::{ShapeId, Shapes};

/// Names are words, for each language to join in its own way.
pub struct Module<'a> {
    pub shader: &'a str,
    /// The axes of each key, after what its names end in.
    pub keys: Vec<(String, &'a [Axis])>,
    pub constants: Vec<(String, u64)>,
    /// In the order to declare them.
    pub structs: Vec<(String, ShapeId)>,
    pub warnings: Vec<Diagnostic>,
}

/// Where something was seen: an index into the shader's contexts, and a path in the layout.
type Sightings<'a, T> = IndexMap<String, Vec<(usize, &'a str, T)>>;

/// What could tell two sightings apart, besides their paths: the entry point, each axis and the target.
struct Contexts<'a> {
    dimensions: Vec<&'a str>,
    values: Vec<Vec<&'a str>>,
}

impl<'a> Module<'a> {
    pub fn of(families: &[&'a Family], layouts: &HashMap<&str, Layout>, shapes: &mut Shapes) -> Self {
        let axes: IndexSet<&str> =
            families.iter().flat_map(|family| &family.axes).map(|axis| axis.name.as_str()).collect();
        let mut contexts =
            Contexts { dimensions: [&["entry"][..], &Vec::from_iter(axes), &["target"]].concat(), values: Vec::new() };
        let mut declared = IndexMap::new();
        for variant in families.iter().flat_map(|family| &family.variants) {
            declared.entry(&variant.layout_digest).or_insert_with(|| {
                let layout = &layouts[variant.layout_digest.as_str()];
                let mut declared = shapes.declare(layout);
                declared.constants.extend(numbers(layout));
                declared
            });
        }
        let (mut keys, mut constants, mut structs) = (Vec::new(), Sightings::new(), Sightings::new());
        for family in families {
            keys.push((contexts.add(family, &[]), "", &family.axes[..]));
            for variant in &family.variants {
                let (context, declared) = (contexts.add(family, &variant.values), &declared[&variant.layout_digest]);
                declared
                    .constants
                    .iter()
                    .for_each(|(name, number)| constants.entry(name.clone()).or_default().push((context, "", *number)));
                declared.shapes.iter().for_each(|(id, path)| {
                    structs.entry(shapes.get(*id).name.clone()).or_default().push((context, path, *id))
                });
            }
        }
        let mut keys = contexts.apart(&keys).1;
        keys.retain(|(_, axes)| !axes.is_empty());
        let mut module = Self {
            shader: &families[0].shader,
            keys,
            constants: Vec::new(),
            structs: Vec::new(),
            warnings: Vec::new(),
        };
        module.constants = module.name_all(&contexts, constants, "the number", families[0]);
        module.structs = module.name_all(&contexts, structs, "the layout of", families[0]);
        module.structs.sort_by_key(|(_, id)| *id);
        if families.iter().any(|family| family.on_demand && family.variants.is_empty()) {
            let warning = Diagnostic::warning(format!("`{}` is `on_demand`, so it gets only its key", module.shader));
            module
                .warnings
                .push(Diagnostic { hint: Some("pass `--usage FILE` for its structs".to_owned()), ..warning });
        }
        module
    }

    fn name_all<T: Copy + PartialEq>(
        &mut self,
        contexts: &Contexts,
        sightings: Sightings<T>,
        what: &str,
        family: &Family,
    ) -> Vec<(String, T)> {
        let mut named = Vec::new();
        for (name, sightings) in sightings {
            let (causes, forms) = contexts.apart(&sightings);
            if !causes.is_empty() {
                let message = format!(
                    "in `{}`, {what} `{name}` depends on {}, so each has its own",
                    self.shader,
                    causes.join(" and ")
                );
                self.warnings.push(Diagnostic { file: family.source.clone(), ..Diagnostic::warning(message) });
            }
            named.extend(forms.into_iter().map(|(ending, form)| (format!("{name} {ending}"), form)));
        }
        named
    }
}

impl<'a> Contexts<'a> {
    fn add(&mut self, family: &'a Family, point: &[u32]) -> usize {
        let setting = |name: &&str| family.axes.iter().zip(point).find(|(axis, _)| axis.name == *name);
        let axes = self.dimensions[1..self.dimensions.len() - 1].iter().map(setting);
        let values = axes.map(|setting| setting.map_or("", |(axis, value)| axis.values[*value as usize].as_str()));
        self.values.push([family.entry.as_str()].into_iter().chain(values).chain([family.target.as_str()]).collect());
        self.values.len() - 1
    }

    /// The fewest things that decide which form is seen, and the form for each of their settings, in words.
    fn apart<T: Copy + PartialEq>(&self, sightings: &[(usize, &str, T)]) -> (Vec<String>, Vec<(String, T)>) {
        if sightings.iter().all(|(.., form)| *form == sightings[0].2) {
            return (Vec::new(), vec![(String::new(), sightings[0].2)]);
        }
        let (path, target) = (self.dimensions.len(), self.dimensions.len() - 1);
        let group = |kept: &[usize]| {
            let (mut forms, mut decides) = (IndexMap::new(), true);
            for (context, place, form) in sightings {
                let settings: Vec<&str> =
                    kept.iter().map(|dimension| *self.values[*context].get(*dimension).unwrap_or(place)).collect();
                decides &= *forms.entry(settings).or_insert(*form) == *form;
            }
            (forms, decides)
        };
        let mut kept = Vec::from_iter(0..=path);
        for dimension in [path].into_iter().chain(0..path) {
            let rest: Vec<usize> = kept.iter().copied().filter(|other| *other != dimension).collect();
            kept = if group(&rest).1 { rest } else { kept };
        }
        let axis = |dimension: usize| (1..target).contains(&dimension).then(|| self.dimensions[dimension]);
        let cause = |dimension: &usize| match (axis(*dimension), self.dimensions.get(*dimension)) {
            (Some(axis), _) => format!("`{axis}`"),
            (_, Some(other)) => format!("the {other}"),
            _ => "where it is used".to_owned(),
        };
        let words = |settings: Vec<&str>| {
            let word = |(dimension, value): (&usize, &str)| {
                format!("{} {} ", axis(*dimension).unwrap_or_default(), value_words(value))
            };
            kept.iter().zip(settings).map(word).collect()
        };
        (
            kept.iter().map(cause).collect(),
            group(&kept).0.into_iter().map(|(settings, form)| (words(settings), form)).collect(),
        )
    }
}

/// The numbers that an engine binds by, each with its name in words.
fn numbers(layout: &Layout) -> Vec<(String, u64)> {
    let (mut numbers, register) =
        (Vec::new(), |name: &Option<String>| name.as_ref().and_then(|name| name.get(1..)?.parse().ok()));
    let mut add = |name: &str, fields: &[(&str, Option<u32>)]| {
        numbers.extend(
            fields.iter().filter_map(|(field, number)| Some((format!("{name} {field}"), u64::from((*number)?)))),
        );
    };
    for binding in &layout.bindings {
        add(&binding.name, &[("set", Some(binding.set)), ("binding", Some(binding.binding)), ("unit", binding.unit)]);
        add(
            &binding.name,
            &[
                ("register", register(&binding.register)),
                ("sampler register", register(&binding.sampler_register)),
                ("space", binding.space),
            ],
        );
        add(
            &binding.name,
            &[("metal index", binding.metal_index), ("metal sampler index", binding.metal_sampler_index)],
        );
    }
    for block in &layout.push_constants {
        add(
            &block.name,
            &[("register", register(&block.register)), ("space", block.space), ("metal index", block.metal_index)],
        );
    }
    layout.combined_samplers.iter().for_each(|pair| add(&pair.name, &[("unit", Some(pair.unit))]));
    let constants = layout.specialization_constants.iter().filter(|constant| !constant.name.is_empty());
    constants.for_each(|constant| add(&constant.name, &[("constant id", Some(constant.id))]));
    layout
        .inputs
        .iter()
        .filter(|_| layout.stage == "vertex")
        .for_each(|input| add(&input.name, &[("location", input.location)]));
    numbers
}
