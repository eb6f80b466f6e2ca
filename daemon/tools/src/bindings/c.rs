//! Bindings for C11 and C++11. Each name starts with its shader's.

use std::collections::HashMap;

use shaderd_cache::Digest;
use shaderd_proto::Axis;

use super::c_code::Code;
use super::embedded::{Arrays, KeyNames};
use super::forms::Form;
use super::module::Module;
use super::names::{Named, Scope, camel, comment, shouty, snake, value_words};
use super::notice;
use super::shapes::{Base, Field, ShapeId, Shapes};
use crate::blocks::{Scalar, ScalarKind};

struct Writer<'a> {
    shapes: &'a Shapes,
    names: Scope,
    /// The name that each shape is defined under.
    defined: HashMap<ShapeId, String>,
    /// What the current shader's names start with.
    prefix: String,
}

pub fn write(modules: &[Module], shapes: &Shapes, arrays: Option<&Arrays>) -> String {
    let mut writer = Writer { shapes, names: Scope::default(), defined: HashMap::new(), prefix: String::new() };
    let mut prefixes = Scope::default();
    let code = arrays.map(Code::new);
    let mut body = code.as_ref().map_or_else(String::new, |code| code.definitions.clone());
    for module in modules {
        writer.prefix = prefixes.claim(&snake(module.shader)).trim_end_matches('_').to_owned();
        body += &writer.items(module, code.as_ref());
    }
    // Headers of several projects can then be included together.
    let guard = format!("SHADERD_BINDINGS_{:.16}", Digest::of(body.as_bytes()));
    let notice = notice(code.is_some());
    format!(
        "/* {notice} */\n#ifndef {guard}\n#define {guard}\n\n#include <assert.h>\n#include <stddef.h>\n#include <stdint.h>\n{body}\n#endif\n"
    )
}

impl Writer<'_> {
    fn items(&mut self, module: &Module, code: Option<&Code>) -> String {
        let mut text = format!("\n#define {} {}\n", self.constant("shader"), literal(module.shader));
        for Named { words, value } in &module.constants {
            text += &format!("#define {} {value}u\n", self.constant(words));
        }
        let mut keys = Vec::new();
        for Form { ending, value: axes } in &module.keys {
            let (definition, names) = self.key(ending, axes);
            text += &definition;
            keys.push(names);
        }
        for Named { words, value: id } in &module.structs {
            let name = self.type_name(words);
            text += &match self.defined.get(id) {
                Some(original) => format!("\ntypedef {original} {name};\n"),
                None => self.definition(name, *id),
            };
        }
        let Some(code) = code else { return text };
        for table in &module.tables {
            let name = self.names.claim(&format!("{}_{}", self.prefix, snake(&table.words)));
            text += &code.function(&name, table, keys.iter().find(|key| key.axes == table.axes));
        }
        text
    }

    fn definition(&mut self, name: String, id: ShapeId) -> String {
        let shape = self.shapes.get(id);
        let mut names = Scope::default();
        let mut fields = String::new();
        let mut checks = format!("static_assert(sizeof({name}) == {}, \"size\");\n", shape.size);
        for Field { member, offset, base, dimensions } in &shape.fields {
            let field = match member {
                Some(member) => names.claim(&member.name),
                None => names.padding(*offset),
            };
            let note = match member {
                Some(member) => format!(" /* {} */", comment(&member.type_name)),
                None => String::new(),
            };
            let lengths: String = dimensions.iter().map(|length| format!("[{length}]")).collect();
            fields += &format!("    {} {field}{lengths};{note}\n", self.base_type(*base));
            checks += &format!("static_assert(offsetof({name}, {field}) == {offset}, \"offset\");\n");
        }
        let mut text = format!("typedef struct {name} {{\n{fields}}} {name};\n");
        if shape.is_packed {
            text = format!("#pragma pack(push, {})\n{text}#pragma pack(pop)\n", shape.alignment);
        }
        self.defined.insert(id, name);
        format!("\n{text}{checks}")
    }

    fn base_type(&self, base: Base) -> String {
        match base {
            Base::Struct(id) => self.defined[&id].clone(),
            Base::Scalar(Scalar { kind, bytes }) => match kind {
                ScalarKind::Float if bytes == 4 => "float".to_owned(),
                ScalarKind::Float => "double".to_owned(),
                ScalarKind::Signed => format!("int{}_t", 8 * bytes),
                ScalarKind::Unsigned => format!("uint{}_t", 8 * bytes),
            },
        }
    }

    /// A key that is all zeros is the default variant.
    fn key<'k>(&mut self, ending: &str, axes: &'k [Axis]) -> (String, KeyNames<'k>) {
        let name = self.type_name(&format!("key {ending}"));
        let mut names = Scope::default();
        let mut enums = String::new();
        let mut fields = String::new();
        let mut field_names = Vec::new();
        let mut body = String::new();
        for (index, axis) in axes.iter().enumerate() {
            let words = format!("{} {ending}", axis.name);
            let field = names.claim(&snake(&axis.name));
            let enum_name = self.type_name(&words);
            let values: Vec<_> =
                axis.values.iter().map(|value| self.constant(&format!("{words} {}", value_words(value)))).collect();
            enums += &format!("\ntypedef enum {enum_name} {{\n    {}\n}} {enum_name};\n", values.join(",\n    "));
            fields += &format!("    {enum_name} {field};\n");
            let settings: Vec<_> = axis.values.iter().map(|value| literal(&format!("{}={value}", axis.name))).collect();
            body += &format!("    static const char* const axis{index}[] = {{{}}};\n", settings.join(", "));
            body += &format!("    settings[{index}] = axis{index}[key.{field}];\n");
            field_names.push(field);
        }
        let count = self.constant(&format!("axis count {ending}"));
        let function = self.names.claim(&format!("{}_{}", self.prefix, snake(&format!("permutation {ending}"))));
        let definition = format!(
            "{enums}\ntypedef struct {name} {{\n{fields}}} {name};\n\n#define {count} {}\n\
             static inline void {function}({name} key, const char* settings[{count}]) {{\n{body}}}\n",
            axes.len()
        );
        (definition, KeyNames { axes, name, fields: field_names })
    }

    fn constant(&mut self, words: &str) -> String {
        self.names.claim(&format!("{}_{}", self.prefix.to_uppercase(), shouty(words)))
    }

    fn type_name(&mut self, words: &str) -> String {
        self.names.claim(&format!("{}_{}", self.prefix, camel(words)))
    }
}

/// Octal escapes end after three digits, and `?` could start a trigraph.
pub fn literal(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'"' | b'\\' | b'?' | ..b' ' | 0x7f.. => format!("\\{byte:03o}"),
        _ => char::from(byte).to_string(),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}
