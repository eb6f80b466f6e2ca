//! An entry point's inputs and outputs, from Slang's reflection.

use shaderd_proto::{Layout, Varying};

use super::members::{Members, bytes};
use super::reflection::{EntryPoint, TypeLayout, Variable, category, kind};
use crate::{Format, Stage};

pub fn add<'a>(entry: EntryPoint<'a>, format: Format, members: &mut Members<'a>, layout: &mut Layout) {
    let stage = Stage::from_name(&layout.stage);
    let mut reader = Reader { format, stage, members, layout };
    reader.walk(entry.parameters(), &VaryingPath::default());
    reader.walk(entry.result(), &VaryingPath { is_output: true, ..VaryingPath::default() });
}

struct Reader<'r, 'a> {
    format: Format,
    stage: Option<Stage>,
    members: &'r mut Members<'a>,
    layout: &'r mut Layout,
}

/// The sums of the offsets on the way to a variable.
#[derive(Clone, Default)]
struct VaryingPath {
    name: String,
    input_location: u32,
    output_location: u32,
    /// The variable is in what the entry point returns, or in an `out` parameter.
    is_output: bool,
    /// The variable is in a parameter that has an element for each vertex or primitive.
    is_in_element: bool,
    is_per_primitive: bool,
}

impl VaryingPath {
    fn enter(&self, variable: Variable) -> Self {
        let name = variable.declaration().name();
        let separator = if self.name.is_empty() || name.is_empty() { "" } else { "." };
        Self {
            name: format!("{}{separator}{name}", self.name),
            input_location: self.input_location + bytes(variable.offset(category::INPUT)) as u32,
            output_location: self.output_location + bytes(variable.offset(category::OUTPUT)) as u32,
            is_output: self.is_output || variable.declaration().is_out(),
            ..*self
        }
    }
}

/// Having `SV_Position` is all that tells a mesh's vertices from its primitives in reflection.
fn has_position(variable: Variable, layout: TypeLayout) -> bool {
    variable.semantic().eq_ignore_ascii_case("SV_Position")
        || layout.fields().any(|field| has_position(field, field.layout()))
}

impl<'a> Reader<'_, 'a> {
    fn walk(&mut self, variable: Variable<'a>, outer: &VaryingPath) {
        let mut layout = variable.layout();
        let mut path = outer.enter(variable);
        if !path.is_in_element && self.has_elements(layout, &path) {
            path.is_in_element = true;
            path.is_output |= layout.kind() == kind::OUTPUT_STREAM || self.stage == Some(Stage::Mesh);
            layout = layout.element();
            if self.stage == Some(Stage::Mesh) {
                if layout.kind() != kind::STRUCT && variable.semantic().is_empty() {
                    // These are the indices.
                    return;
                }
                path.is_per_primitive = !has_position(variable, layout);
            }
            // Slang counts a domain shader's control points from the end of the parameters before them.
            if self.stage == Some(Stage::TessEvaluation) {
                path.input_location = 0;
            }
        }
        match layout.kind() {
            kind::STRUCT => {
                for field in layout.fields() {
                    self.walk(field, &path);
                }
            }
            kind::CONSTANT_BUFFER => self.walk(layout.contents(), &path),
            _ => self.add_varying(variable, layout, &path),
        }
    }

    /// Whether it is a stream, a patch, a mesh's output or a geometry shader's array of vertices.
    fn has_elements(&self, layout: TypeLayout, path: &VaryingPath) -> bool {
        match layout.kind() {
            kind::OUTPUT_STREAM => true,
            kind::ARRAY => self.stage == Some(Stage::Geometry) && !path.is_output,
            // Reflection has no kind for the other two, but gives their elements.
            kind::NONE => layout.element().kind() != kind::NONE,
            _ => false,
        }
    }

    /// A built-in takes up no category, so its direction comes from the parameter that it is in.
    fn add_to_signatures(&mut self, layout: TypeLayout, path: &VaryingPath, semantic: String) {
        let takes_up = |category| layout.size(category) > 0;
        let is_built_in = !takes_up(category::INPUT) && !takes_up(category::OUTPUT);
        if takes_up(category::INPUT) || (is_built_in && !path.is_output) {
            self.layout.input_signature.push(semantic.clone());
        }
        if takes_up(category::OUTPUT) || (is_built_in && path.is_output) {
            self.layout.output_signature.push(semantic);
        }
    }

    fn add_varying(&mut self, variable: Variable<'a>, layout: TypeLayout<'a>, path: &VaryingPath) {
        let is_patch = self.stage == Some(Stage::TessEvaluation) && !path.is_output && !path.is_in_element;
        let semantic = variable.semantic();
        let indexed = || format!("{semantic}{}", variable.semantic_index());
        if self.format == Format::Hlsl && !semantic.is_empty() && !is_patch {
            self.add_to_signatures(layout, path, indexed());
        }
        let is_built_in = semantic.to_uppercase().strip_prefix("SV_").is_some_and(|rest| rest != "TARGET");
        if is_built_in {
            return;
        }
        let lists = [
            (category::INPUT, path.input_location, &mut self.layout.inputs),
            (category::OUTPUT, path.output_location, &mut self.layout.outputs),
        ];
        for (category, location, varyings) in lists {
            if layout.size(category) == 0 {
                continue;
            }
            varyings.push(Varying {
                name: path.name.clone(),
                location: Some(location),
                r#type: self.members.member(layout).r#type,
                semantic: (!semantic.is_empty()).then(indexed),
                patch: is_patch.then_some(true),
                per_primitive: path.is_per_primitive.then_some(true),
                used: true,
                ..Varying::default()
            });
        }
    }
}
