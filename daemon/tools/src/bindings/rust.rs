//! Bindings for Rust: a module for each shader. They need no crate and no `unsafe`.

use std::collections::HashMap;

use indexmap::IndexSet;
use shaderd_proto::Axis;

use super::embedded::{Arrays, KeyNames};
use super::forms::Form;
use super::module::Module;
use super::names::{Named, camel, comment, notice, shouty, snake, value_words};
use super::rust_code;
use super::scopes::{Names, Scope};
use super::shapes::{Base, Field, ShapeId, Shapes};
use crate::blocks::{Scalar, ScalarKind};

const KEY_DERIVES: &str = "#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]";

struct ModuleWriter<'a> {
    shapes: &'a Shapes,
    names: &'a mut Names,
    derives: String,
    defined: HashMap<ShapeId, StructPath>,
    /// The name of the module that is being written.
    module: String,
}

/// Where a shape is defined.
struct StructPath {
    module: String,
    name: String,
}

/// Each module comes with its name.
pub fn write(
    modules: &[(String, Module)],
    shapes: &Shapes,
    arrays: Option<&Arrays>,
    derives: &[String],
    names: &mut Names,
) -> String {
    let derives: IndexSet<&str> =
        ["Clone", "Copy", "Debug", "PartialEq"].into_iter().chain(derives.iter().map(String::as_str)).collect();
    // `Default` is written by hand, since long arrays have none.
    let derives = Vec::from_iter(derives.into_iter().filter(|path| *path != "Default")).join(", ");
    let mut writer = ModuleWriter { shapes, names, derives, defined: HashMap::new(), module: String::new() };
    let mut text = format!("// {}\n", notice(arrays.is_some()));
    for (name, module) in modules {
        writer.module.clone_from(name);
        let items = writer.items(module);
        text += &in_module(&writer.module, &items);
    }
    text.extend(arrays.map(|arrays| in_module(rust_code::MODULE, &rust_code::definitions(arrays))));
    text
}

fn in_module(name: &str, items: &str) -> String {
    format!(
        "\n#[allow(dead_code, missing_docs, nonstandard_style, clippy::all)]\npub mod {name} {{\n{}}}\n",
        indent(items)
    )
}

fn indent(text: &str) -> String {
    text.lines().map(|line| format!("    {line}").trim_end().to_owned() + "\n").collect()
}

impl ModuleWriter<'_> {
    fn items(&mut self, module: &Module) -> String {
        let (types, constants) = (self.names.scope(), self.names.scope());
        let mut text = format!(
            "pub const {}: &str = \"{}\";\n",
            self.names.own(constants, "SHADER"),
            module.shader.escape_default()
        );
        for Named { words, value } in &module.constants {
            text += &format!("pub const {}: u32 = {value};\n", self.names.claim(constants, words, shouty));
        }
        // Keys come first, so that a new struct can't take a name from them.
        let mut keys = Vec::new();
        for Form { ending, value: axes } in &module.keys {
            let (definition, names) = key(ending, axes, self.names, types);
            text += &definition;
            keys.push(names);
        }
        for Named { words, value: id } in &module.structs {
            let name = self.names.claim(types, words, camel);
            if self.defined.contains_key(id) {
                text += &format!("\npub type {name} = {};\n", self.base_type(Base::Struct(*id)));
            } else {
                text += &self.definition(name, *id);
            }
        }
        for table in &module.tables {
            let key = keys.iter().find(|key| key.axes == table.axes);
            text += &rust_code::function(&self.names.claim(constants, &table.words, snake), table, key);
        }
        text
    }

    fn definition(&mut self, name: String, id: ShapeId) -> String {
        let shape = self.shapes.get(id);
        let field_names = self.names.fields(&shape.fields);
        let mut fields = String::new();
        let mut zeros = String::new();
        let mut checks = format!("const _: () = assert!(::core::mem::size_of::<{name}>() == {});\n", shape.size);
        for (Field { member, offset, base, dimensions }, field) in shape.fields.iter().zip(field_names) {
            if let Some(member) = member {
                fields += &format!("    /// `{}`\n", comment(&member.type_name));
            }
            fields += &format!("    pub {field}: {},\n", in_arrays(self.base_type(*base), dimensions));
            zeros += &format!("        {field}: {},\n", in_arrays(self.zero(*base), dimensions));
            checks += &format!("const _: () = assert!(::core::mem::offset_of!({name}, {field}) == {offset});\n");
        }
        let packed = if shape.is_packed { format!(", packed({})", shape.alignment) } else { String::new() };
        self.defined.insert(id, StructPath { module: self.module.clone(), name: name.clone() });
        format!(
            "\n#[repr(C{packed})]\n#[derive({})]\npub struct {name} {{\n{fields}}}\n\n\
             impl {name} {{\n    pub const ZERO: Self = Self {{\n{zeros}    }};\n}}\n\n\
             impl ::core::default::Default for {name} {{\n    fn default() -> Self {{\n        Self::ZERO\n    }}\n}}\n\n{checks}",
            self.derives
        )
    }

    fn base_type(&self, base: Base) -> String {
        match base {
            Base::Scalar(Scalar { kind, bytes }) => match kind {
                ScalarKind::Float => format!("f{}", 8 * bytes),
                ScalarKind::Signed => format!("i{}", 8 * bytes),
                ScalarKind::Unsigned => format!("u{}", 8 * bytes),
            },
            Base::Struct(id) => {
                let StructPath { module, name } = &self.defined[&id];
                if *module == self.module { name.clone() } else { format!("super::{module}::{name}") }
            }
        }
    }

    fn zero(&self, base: Base) -> String {
        match base {
            Base::Scalar(Scalar { kind: ScalarKind::Float, .. }) => "0.0".to_owned(),
            Base::Scalar(_) => "0".to_owned(),
            Base::Struct(_) => format!("{}::ZERO", self.base_type(base)),
        }
    }
}

/// Wraps a type or a value, since Rust spells arrays of both alike.
fn in_arrays(inner: String, dimensions: &[u64]) -> String {
    dimensions.iter().rev().fold(inner, |inner, length| format!("[{inner}; {length}]"))
}

fn key<'k>(ending: &str, axes: &'k [Axis], names: &mut Names, types: Scope) -> (String, KeyNames<'k>) {
    let name = names.own(types, &camel(&format!("key {ending}")));
    let scope = names.scope();
    let mut enums = String::new();
    let mut fields = String::new();
    let mut field_names = Vec::new();
    let mut settings = String::new();
    for axis in axes {
        let enum_name = names.own(types, &camel(&format!("{} {ending}", axis.name)));
        let field = names.claim(scope, &axis.name, snake);
        let values = names.scope();
        let mut variants = String::new();
        for value in &axis.values {
            variants += &format!("    {},\n", names.claim(values, value, |value| camel(&value_words(value))));
        }
        enums += &format!("\n{KEY_DERIVES}\npub enum {enum_name} {{\n    #[default]\n{variants}}}\n");
        fields += &format!("    pub {field}: {enum_name},\n");
        let labels: Vec<_> = axis.values.iter().map(|value| format!("\"{}\"", value.escape_default())).collect();
        settings += &format!(
            "            (\"{}\", [{}][self.{field} as usize]),\n",
            axis.name.escape_default(),
            labels.join(", ")
        );
        field_names.push(field);
    }
    let definition = format!(
        "{enums}\n{KEY_DERIVES}\npub struct {name} {{\n{fields}}}\n\nimpl {name} {{\n    \
         pub const fn permutation(self) -> [(&'static str, &'static str); {}] {{\n        [\n{settings}        ]\n    }}\n}}\n",
        axes.len()
    );
    (definition, KeyNames { axes, name, fields: field_names })
}
