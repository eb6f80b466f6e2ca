//! What one shader's bindings declare. Where its variants disagree, each form gets a name that says whose it is.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use shaderd_proto::{Axis, Diagnostic, Family, Layout};

use super::embedded::CodeTable;
use super::forms::{Contexts, Distinction, Form, Sighting};
use super::names::{Named, camel};
use super::shapes::{Declared, PaddedSizes, ShapeId, ShapeUse, Shapes};

pub struct Module<'a> {
    pub shader: &'a str,
    /// The axes of each key.
    pub keys: Vec<Form<&'a [Axis]>>,
    pub constants: Vec<Named<u64>>,
    /// In the order to declare them.
    pub structs: Vec<Named<ShapeId>>,
    /// Empty unless the code is embedded.
    pub tables: Vec<CodeTable<'a>>,
    pub warnings: Vec<Diagnostic>,
}

/// Where each name was seen.
type Sightings<'a, T> = IndexMap<String, Vec<Sighting<'a, T>>>;

impl<'a> Module<'a> {
    pub fn of(families: &[&'a Family], layouts: &HashMap<&str, Layout>, shapes: &mut Shapes) -> Self {
        let declarations = declare_layouts(families, layouts, shapes);
        let mut contexts = Contexts::new(families);
        let mut constants = Sightings::new();
        let mut structs = Sightings::new();
        // Structs whose names come to one are forms of each other.
        let mut spellings = HashMap::new();
        for family in families {
            for variant in &family.variants {
                let context = contexts.add(family, &variant.values);
                let declared = &declarations[variant.layout_digest.as_str()];
                for Named { words, value } in &declared.constants {
                    constants.entry(words.clone()).or_default().push(Sighting { context, path: "", form: *value });
                }
                for ShapeUse { id, name, path } in &declared.shapes {
                    let name = spellings.entry(camel(name)).or_insert(name).to_string();
                    structs.entry(name).or_default().push(Sighting { context, path, form: *id });
                }
            }
        }
        let mut module = Self {
            shader: &families[0].shader,
            keys: keys(families, &mut contexts),
            constants: Vec::new(),
            structs: Vec::new(),
            tables: Vec::new(),
            warnings: Vec::new(),
        };
        let source = &families[0].source;
        module.constants = module.name_forms(&contexts, constants, "the number", source);
        module.structs = module.name_forms(&contexts, structs, "the layout of", source);
        module.structs.sort_by_key(|named| named.value);
        if families.iter().any(|family| family.on_demand && family.variants.is_empty()) {
            module.warn_on_demand();
        }
        module
    }

    /// Warns of each name that has several forms. `what` comes before the name in that warning.
    fn name_forms<T: Copy + PartialEq>(
        &mut self,
        contexts: &Contexts,
        sightings: Sightings<T>,
        what: &str,
        source: &str,
    ) -> Vec<Named<T>> {
        let mut named = Vec::new();
        for (name, sightings) in sightings {
            let Distinction { causes, forms } = contexts.distinguish(&sightings);
            if !causes.is_empty() {
                let causes = causes.join(" and ");
                let message = format!("in `{}`, {what} `{name}` depends on {causes}, so each has its own", self.shader);
                self.warnings.push(Diagnostic { file: source.to_owned(), ..Diagnostic::warning(message) });
            }
            for Form { ending, value } in forms {
                named.push(Named { words: format!("{name} {ending}"), value });
            }
        }
        named
    }

    fn warn_on_demand(&mut self) {
        let warning = Diagnostic::warning(format!("`{}` is `on_demand`, so only its key is written", self.shader));
        let hint = Some("pass `--usage FILE` to get its structs too".to_owned());
        self.warnings.push(Diagnostic { hint, ..warning });
    }
}

/// What each different layout declares, by its digest.
fn declare_layouts<'a>(
    families: &[&'a Family],
    layouts: &HashMap<&str, Layout>,
    shapes: &mut Shapes,
) -> HashMap<&'a str, Declared> {
    let mut declarations = HashMap::new();
    let variants = families.iter().flat_map(|family| &family.variants);
    let digests: IndexSet<&str> = variants.map(|variant| variant.layout_digest.as_str()).collect();
    let sizes = PaddedSizes::new(digests.iter().map(|digest| &layouts[digest]));
    for digest in digests {
        let layout = &layouts[digest];
        let mut declared = shapes.declare(layout, &sizes);
        declared.constants.extend(binding_numbers(layout));
        declarations.insert(digest, declared);
    }
    declarations
}

fn keys<'a>(families: &[&'a Family], contexts: &mut Contexts<'a>) -> Vec<Form<&'a [Axis]>> {
    let mut sightings = Vec::new();
    for family in families {
        let context = contexts.add(family, &[]);
        sightings.push(Sighting { context, path: "", form: family.axes.as_slice() });
    }
    let mut keys = contexts.distinguish(&sightings).forms;
    keys.retain(|key| !key.value.is_empty());
    keys
}

/// The numbers that an engine binds by.
fn binding_numbers(layout: &Layout) -> Vec<Named<u64>> {
    let mut numbers = Vec::new();
    let mut add = |name: &str, field: &str, number: Option<u32>| {
        if let Some(number) = number {
            numbers.push(Named { words: format!("{name} {field}"), value: u64::from(number) });
        }
    };
    for binding in &layout.bindings {
        let name = &binding.name;
        add(name, "set", Some(binding.set));
        add(name, "binding", Some(binding.binding));
        add(name, "slot", binding.slot);
        add(name, "unit", binding.unit);
        add(name, "register", register_number(binding.register.as_deref()));
        add(name, "sampler register", register_number(binding.sampler_register.as_deref()));
        add(name, "space", binding.space);
        add(name, "sampler space", binding.sampler_space);
        add(name, "metal index", binding.metal_index);
        add(name, "metal sampler index", binding.metal_sampler_index);
    }
    for block in &layout.push_constants {
        add(&block.name, "register", register_number(block.register.as_deref()));
        add(&block.name, "space", block.space);
        add(&block.name, "metal index", block.metal_index);
    }
    for pair in &layout.combined_samplers {
        add(&pair.name, "unit", Some(pair.unit));
    }
    for constant in layout.specialization_constants.iter().filter(|constant| !constant.name.is_empty()) {
        add(&constant.name, "constant id", Some(constant.id));
    }
    if layout.stage == "vertex" {
        for input in &layout.inputs {
            add(&input.name, "location", input.location);
        }
    }
    numbers
}

/// The number in a register's name, such as the 3 of `t3`.
fn register_number(register: Option<&str>) -> Option<u32> {
    register?.get(1..)?.parse().ok()
}
