//! Tells apart the forms that one name takes in a shader's variants, by the fewest things that decide between them.

use indexmap::{IndexMap, IndexSet};
use shaderd_proto::Family;

use super::names::value_words;

pub type ContextId = usize;

/// One place where a form was seen.
pub struct Sighting<'a, T> {
    pub context: ContextId,
    /// Where it is in the layout. Only structs have a path.
    pub path: &'a str,
    pub form: T,
}

pub struct Form<T> {
    /// The words that its name ends in, which say whose it is.
    pub ending: String,
    pub value: T,
}

pub struct Distinction<T> {
    /// What decides which form is seen, in words. It is empty if there is only one form.
    pub causes: Vec<String>,
    /// The form for each setting of the causes.
    pub forms: Vec<Form<T>>,
}

/// The families and variants of one shader in which something was seen.
pub struct Contexts<'a> {
    axes: IndexSet<&'a str>,
    contexts: Vec<Context<'a>>,
}

struct Context<'a> {
    family: &'a Family,
    /// A value for each of the shader's axes, which is empty where this context has none.
    axis_values: Vec<&'a str>,
}

/// What could tell two sightings apart.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Factor {
    Entry,
    Axis(usize),
    Target,
    Path,
}

impl<'a> Contexts<'a> {
    pub fn new(families: &[&'a Family]) -> Self {
        let axes = families.iter().flat_map(|family| &family.axes).map(|axis| axis.name.as_str()).collect();
        Self { axes, contexts: Vec::new() }
    }

    pub fn add(&mut self, family: &'a Family, point: &[u32]) -> ContextId {
        let value_of = |name: &str| match family.axes.iter().zip(point).find(|(axis, _)| axis.name == name) {
            Some((axis, value)) => axis.values[*value as usize].as_str(),
            None => "",
        };
        let axis_values = self.axes.iter().copied().map(value_of).collect();
        self.contexts.push(Context { family, axis_values });
        self.contexts.len() - 1
    }

    pub fn distinguish<T: Copy + PartialEq>(&self, sightings: &[Sighting<T>]) -> Distinction<T> {
        let first = sightings[0].form;
        if sightings.iter().all(|sighting| sighting.form == first) {
            return Distinction { causes: Vec::new(), forms: vec![Form { ending: String::new(), value: first }] };
        }
        let factors = self.deciding_factors(sightings);
        let mut by_settings = IndexMap::new();
        for sighting in sightings {
            by_settings.entry(self.settings(&factors, sighting)).or_insert(sighting.form);
        }
        let forms =
            by_settings.into_iter().map(|(settings, value)| Form { ending: self.ending(&factors, &settings), value });
        Distinction { causes: factors.iter().map(|factor| self.cause(*factor)).collect(), forms: forms.collect() }
    }

    /// Drops each factor that the others can do without. The path is tried first, but comes last in a name.
    fn deciding_factors<T: Copy + PartialEq>(&self, sightings: &[Sighting<T>]) -> Vec<Factor> {
        let mut of_context = vec![Factor::Entry];
        of_context.extend((0..self.axes.len()).map(Factor::Axis));
        of_context.push(Factor::Target);
        let mut kept = of_context.clone();
        kept.push(Factor::Path);
        for factor in [Factor::Path].into_iter().chain(of_context) {
            let others: Vec<Factor> = kept.iter().copied().filter(|other| *other != factor).collect();
            if self.decides(&others, sightings) {
                kept = others;
            }
        }
        kept
    }

    /// Whether sightings that agree in these factors always have the same form.
    fn decides<T: Copy + PartialEq>(&self, factors: &[Factor], sightings: &[Sighting<T>]) -> bool {
        let mut by_settings = IndexMap::new();
        sightings.iter().all(|sighting| {
            let first = *by_settings.entry(self.settings(factors, sighting)).or_insert(sighting.form);
            first == sighting.form
        })
    }

    fn settings<'s, T>(&'s self, factors: &[Factor], sighting: &Sighting<'s, T>) -> Vec<&'s str> {
        let context = &self.contexts[sighting.context];
        let setting = |factor: &Factor| match *factor {
            Factor::Entry => context.family.entry.as_str(),
            Factor::Axis(index) => context.axis_values[index],
            Factor::Target => context.family.target.as_str(),
            Factor::Path => sighting.path,
        };
        factors.iter().map(setting).collect()
    }

    fn ending(&self, factors: &[Factor], settings: &[&str]) -> String {
        let mut words = String::new();
        for (factor, setting) in factors.iter().zip(settings) {
            let axis = match *factor {
                Factor::Axis(index) => self.axes[index],
                Factor::Entry | Factor::Target | Factor::Path => "",
            };
            words += &format!("{axis} {} ", value_words(setting));
        }
        words
    }

    fn cause(&self, factor: Factor) -> String {
        match factor {
            Factor::Entry => "the entry".to_owned(),
            Factor::Axis(index) => format!("`{}`", self.axes[index]),
            Factor::Target => "the target".to_owned(),
            Factor::Path => "where it is used".to_owned(),
        }
    }
}
