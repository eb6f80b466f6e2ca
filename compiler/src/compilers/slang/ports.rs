//! What an entry point's parameters are like, which is known before Slang writes any code.

use std::collections::HashSet;

use super::reflection::{EntryPoint, Variable, category, kind};
use crate::{Format, Stage};

#[derive(Clone, Copy, Default)]
pub struct Sides<T> {
    pub inputs: T,
    pub outputs: T,
}

impl<T> Sides<T> {
    pub fn side(&mut self, is_output: bool) -> &mut T {
        if is_output { &mut self.outputs } else { &mut self.inputs }
    }
}

#[derive(Default)]
pub struct Ports {
    pub function: String,
    /// The names of the structs that hold varyings.
    pub structs: Sides<HashSet<String>>,
    /// A varying is a matrix or an array.
    pub has_aggregates: Sides<bool>,
    pub has_out_parameters: bool,
    /// The semantics of the inputs, in upper case.
    semantics: HashSet<String>,
}

impl Ports {
    /// Whether it is a vertex or fragment stage for which Slang crashes, fails or writes invalid code.
    pub fn need_detour(&self, format: Format, stage: Stage) -> bool {
        let reads_both = |name: &str| self.reads(&format!("SV_{name}ID")) && self.reads(&format!("SV_VULKAN{name}ID"));
        let reads_base = self.reads("SV_STARTVERTEXLOCATION") || self.reads("SV_STARTINSTANCELOCATION");
        matches!(stage, Stage::Vertex | Stage::Fragment)
            && (self.has_aggregates.inputs
                || self.has_aggregates.outputs
                || (self.has_out_parameters && (format == Format::Wgsl || stage == Stage::Vertex))
                || reads_base
                || reads_both("VERTEX")
                || reads_both("INSTANCE"))
    }

    pub fn of(entry: EntryPoint) -> Self {
        let mut ports = Self { function: entry.name(), ..Self::default() };
        ports.walk(entry.parameters(), false);
        ports.walk(entry.result(), true);
        ports
    }

    /// `semantic` is in upper case.
    pub fn reads(&self, semantic: &str) -> bool {
        self.semantics.contains(semantic)
    }

    fn walk(&mut self, variable: Variable, is_in_output: bool) {
        let layout = variable.layout();
        self.has_out_parameters |= variable.declaration().is_out();
        let is_output = is_in_output || variable.declaration().is_out();
        let is_varying = layout.size(category::INPUT) > 0 || layout.size(category::OUTPUT) > 0;
        match layout.kind() {
            kind::STRUCT => {
                if is_varying {
                    self.structs.side(is_output).insert(layout.of().name());
                }
                layout.fields().for_each(|field| self.walk(field, is_output));
            }
            // It gathers the entry point's `uniform` parameters, and holds the others too.
            kind::CONSTANT_BUFFER => self.walk(layout.contents(), is_output),
            kind::ARRAY | kind::MATRIX => *self.has_aggregates.side(is_output) |= is_varying,
            _ if is_output => {}
            _ => self.semantics.extend([variable.semantic().to_uppercase()]),
        }
    }
}
