//! An entry point's inputs and outputs, from Slang's reflection.

use shaderd_proto::{Layout, Varying};

use super::members::{Members, bytes};
use super::reflection::{EntryPoint, Variable, category, kind};
use crate::Format;

pub fn add<'a>(entry: EntryPoint<'a>, format: Format, members: &mut Members<'a>, layout: &mut Layout) {
    let mut reader = Reader { format, members, layout };
    reader.walk(entry.parameters(), &Place::default());
    reader.walk(entry.result(), &Place { is_output: true, ..Place::default() });
}

struct Reader<'r, 'a> {
    format: Format,
    members: &'r mut Members<'a>,
    layout: &'r mut Layout,
}

/// The sums of the offsets on the way to a variable.
#[derive(Clone, Default)]
struct Place {
    name: String,
    input_location: u32,
    output_location: u32,
    /// The variable is in what the entry point returns, or in an `out` parameter.
    is_output: bool,
}

impl Place {
    fn enter(&self, variable: Variable) -> Self {
        let name = variable.declaration().name();
        let separator = if self.name.is_empty() || name.is_empty() { "" } else { "." };
        Self {
            name: format!("{}{separator}{name}", self.name),
            input_location: self.input_location + bytes(variable.offset(category::INPUT)) as u32,
            output_location: self.output_location + bytes(variable.offset(category::OUTPUT)) as u32,
            is_output: self.is_output || variable.declaration().is_out(),
        }
    }
}

impl<'a> Reader<'_, 'a> {
    fn walk(&mut self, variable: Variable<'a>, outer: &Place) {
        let layout = variable.layout();
        let place = outer.enter(variable);
        match layout.kind() {
            kind::STRUCT => {
                for field in layout.fields() {
                    self.walk(field, &place);
                }
            }
            kind::CONSTANT_BUFFER => self.walk(layout.contents(), &place),
            _ => self.add_varying(variable, &place),
        }
    }

    /// A built-in takes up no category, so its direction comes from the parameter that it is in.
    fn add_to_signatures(&mut self, variable: Variable<'a>, place: &Place, semantic: String) {
        let takes_up = |category| variable.layout().size(category) > 0;
        let is_built_in = !takes_up(category::INPUT) && !takes_up(category::OUTPUT);
        if takes_up(category::INPUT) || (is_built_in && !place.is_output) {
            self.layout.input_signature.push(semantic.clone());
        }
        if takes_up(category::OUTPUT) || (is_built_in && place.is_output) {
            self.layout.output_signature.push(semantic);
        }
    }

    fn add_varying(&mut self, variable: Variable<'a>, place: &Place) {
        let layout = variable.layout();
        let semantic = variable.semantic();
        if self.format == Format::Hlsl && !semantic.is_empty() {
            self.add_to_signatures(variable, place, format!("{semantic}{}", variable.semantic_index()));
        }
        let is_built_in = semantic.to_uppercase().strip_prefix("SV_").is_some_and(|rest| rest != "TARGET");
        if is_built_in {
            return;
        }
        let lists = [
            (category::INPUT, place.input_location, &mut self.layout.inputs),
            (category::OUTPUT, place.output_location, &mut self.layout.outputs),
        ];
        for (category, location, varyings) in lists {
            if layout.size(category) == 0 {
                continue;
            }
            let semantic =
                if semantic.is_empty() { None } else { Some(format!("{semantic}{}", variable.semantic_index())) };
            varyings.push(Varying {
                name: place.name.clone(),
                location: Some(location),
                r#type: self.members.member(layout).r#type,
                semantic,
                used: true,
                ..Varying::default()
            });
        }
    }
}
