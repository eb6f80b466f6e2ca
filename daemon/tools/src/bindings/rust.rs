//! Bindings for Rust: a module for each shader. They need no crate and no `unsafe`.

use std::collections::HashMap;

use indexmap::IndexSet;
use shaderd_proto::Axis;

use super::NOTICE;
use super::module::Module;
use super::names::{Scope, camel, comment, shouty, snake, value_words};
use super::shapes::{Base, Field, ShapeId, Shapes};
use crate::blocks::Scalar;

const KEY_DERIVES: &str = "#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]";

struct Writer<'a> {
    shapes: &'a Shapes,
    derives: String,
    /// Where each shape is defined: its module and its name.
    homes: HashMap<ShapeId, (String, String)>,
    module: String,
}

pub fn write(modules: &[Module], shapes: &Shapes, derives: &[String]) -> String {
    let derives: IndexSet<&str> =
        ["Clone", "Copy", "Debug", "PartialEq"].into_iter().chain(derives.iter().map(String::as_str)).collect();
    // `Default` is written by hand, since long arrays have none.
    let derives = Vec::from_iter(derives.into_iter().filter(|path| *path != "Default")).join(", ");
    let (mut writer, mut names) =
        (Writer { shapes, derives, homes: HashMap::new(), module: String::new() }, Scope::default());
    let mut text = format!("// {NOTICE}\n");
    for module in modules {
        writer.module = names.claim(&snake(module.shader));
        let body: String =
            writer.items(module).lines().map(|line| format!("    {line}").trim_end().to_owned() + "\n").collect();
        text += &format!(
            "\n#[allow(dead_code, missing_docs, nonstandard_style, clippy::all)]\npub mod {} {{\n{body}}}\n",
            writer.module
        );
    }
    text
}

impl Writer<'_> {
    fn items(&mut self, module: &Module) -> String {
        let (mut types, mut constants) = (Scope::default(), Scope::default());
        let mut text =
            format!("pub const {}: &str = \"{}\";\n", constants.claim("SHADER"), module.shader.escape_default());
        for (name, number) in &module.constants {
            text += &format!("pub const {}: u32 = {number};\n", constants.claim(&shouty(name)));
        }
        // Keys come first, so that a new struct can't take a name from them.
        text.extend(module.keys.iter().map(|(ending, axes)| key(ending, axes, &mut types)));
        for (name, id) in &module.structs {
            let name = types.claim(&camel(name));
            text += &match self.homes.contains_key(id) {
                true => format!("\npub type {name} = {};\n", self.base(Base::Struct(*id))),
                false => self.definition(name, *id),
            };
        }
        text
    }

    fn definition(&mut self, name: String, id: ShapeId) -> String {
        let (shape, mut names) = (self.shapes.get(id), Scope::default());
        let (mut fields, mut zeros) = (String::new(), String::new());
        let mut checks = format!("const _: () = assert!(::core::mem::size_of::<{name}>() == {});\n", shape.size);
        for Field { member, offset, base, dimensions } in &shape.fields {
            let field = match member {
                Some((member, written)) => {
                    fields += &format!("    /// `{}`\n", comment(written));
                    names.claim(member)
                }
                None => names.padding(*offset),
            };
            let in_arrays = |inner| dimensions.iter().rev().fold(inner, |inner, length| format!("[{inner}; {length}]"));
            let zero = match base {
                Base::Scalar(scalar) => if scalar.kind == 'f' { "0.0" } else { "0" }.to_owned(),
                Base::Struct(_) => format!("{}::ZERO", self.base(*base)),
            };
            fields += &format!("    pub {field}: {},\n", in_arrays(self.base(*base)));
            zeros += &format!("        {field}: {},\n", in_arrays(zero));
            checks += &format!("const _: () = assert!(::core::mem::offset_of!({name}, {field}) == {offset});\n");
        }
        let packed = if shape.is_packed { format!(", packed({})", shape.alignment) } else { String::new() };
        self.homes.insert(id, (self.module.clone(), name.clone()));
        format!(
            "\n#[repr(C{packed})]\n#[derive({})]\npub struct {name} {{\n{fields}}}\n\n\
             impl {name} {{\n    pub const ZERO: Self = Self {{\n{zeros}    }};\n}}\n\n\
             impl ::core::default::Default for {name} {{\n    fn default() -> Self {{\n        Self::ZERO\n    }}\n}}\n\n{checks}",
            self.derives
        )
    }

    fn base(&self, base: Base) -> String {
        match base {
            Base::Scalar(Scalar { kind, bytes }) => format!("{kind}{}", 8 * bytes),
            Base::Struct(id) => match &self.homes[&id] {
                (module, name) if *module == self.module => name.clone(),
                (module, name) => format!("super::{module}::{name}"),
            },
        }
    }
}

fn key(ending: &str, axes: &[Axis], types: &mut Scope) -> String {
    let (name, mut names) = (types.claim(&camel(&format!("key {ending}"))), Scope::default());
    let (mut enums, mut fields, mut settings) = (String::new(), String::new(), String::new());
    for axis in axes {
        let (kind, field, mut values) = (
            types.claim(&camel(&format!("{} {ending}", axis.name))),
            names.claim(&snake(&axis.name)),
            Scope::default(),
        );
        let variants: String =
            axis.values.iter().map(|value| format!("    {},\n", values.claim(&camel(&value_words(value))))).collect();
        enums += &format!("\n{KEY_DERIVES}\npub enum {kind} {{\n    #[default]\n{variants}}}\n");
        fields += &format!("    pub {field}: {kind},\n");
        let labels: Vec<_> = axis.values.iter().map(|value| format!("\"{}\"", value.escape_default())).collect();
        settings += &format!(
            "            (\"{}\", [{}][self.{field} as usize]),\n",
            axis.name.escape_default(),
            labels.join(", ")
        );
    }
    format!(
        "{enums}\n{KEY_DERIVES}\npub struct {name} {{\n{fields}}}\n\nimpl {name} {{\n    \
         pub const fn permutation(self) -> [(&'static str, &'static str); {}] {{\n        [\n{settings}        ]\n    }}\n}}\n",
        axes.len()
    )
}
