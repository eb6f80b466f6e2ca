//! Bindings for C11 and C++11. Each name starts with its shader's.

use std::collections::HashMap;

use shaderd_cache::Digest;
use shaderd_proto::Axis;

use super::c_code::{Code, literal};
use super::embedded::{Arrays, KeyNames};
use super::forms::Form;
use super::module::Module;
use super::names::{Named, camel, comment, notice, shouty, snake, value_words};
use super::scopes::{Names, Scope};
use super::shapes::{Base, Field, ShapeId, Shapes};
use crate::blocks::{Scalar, ScalarKind};

struct HeaderWriter<'a> {
    shapes: &'a Shapes,
    names: &'a mut Names,
    file_scope: Scope,
    /// The name that each shape is defined under.
    defined: HashMap<ShapeId, String>,
    /// What the current shader's names start with.
    prefix: String,
}

/// Each module comes with its shader's name as an identifier.
pub fn write(modules: &[(String, Module)], shapes: &Shapes, arrays: Option<&Arrays>, names: &mut Names) -> String {
    let mut writer =
        HeaderWriter { shapes, file_scope: names.scope(), names, defined: HashMap::new(), prefix: String::new() };
    let code = arrays.map(Code::new);
    let mut body = code.as_ref().map_or_else(String::new, |code| code.definitions.clone());
    for (name, module) in modules {
        writer.prefix = format!("{}_", name.trim_end_matches('_'));
        body += &writer.items(module, code.as_ref());
    }
    // Headers of several projects can then be included together.
    let guard = format!("SHADERD_BINDINGS_{:.16}", Digest::of(body.as_bytes()));
    let notice = notice(code.is_some());
    format!(
        "/* {notice} */\n#ifndef {guard}\n#define {guard}\n\n#include <assert.h>\n#include <stddef.h>\n#include <stdint.h>\n{body}\n#endif\n"
    )
}

impl HeaderWriter<'_> {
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
            let name = self.function_name(&table.words);
            text += &code.function(&name, table, keys.iter().find(|key| key.axes == table.axes));
        }
        text
    }

    fn definition(&mut self, name: String, id: ShapeId) -> String {
        let shape = self.shapes.get(id);
        let field_names = self.names.fields(&shape.fields);
        let mut fields = String::new();
        let mut checks = format!("static_assert(sizeof({name}) == {}, \"size\");\n", shape.size);
        for (Field { member, offset, base, dimensions }, field) in shape.fields.iter().zip(&field_names) {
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
        format!("\n{}", shielded_from_macros(text + &checks, &field_names))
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
        let name = self.key_type_name(&format!("key {ending}"));
        let scope = self.names.scope();
        let mut enums = String::new();
        let mut fields = String::new();
        let mut field_names = Vec::new();
        let mut body = String::new();
        for (index, axis) in axes.iter().enumerate() {
            let words = format!("{} {ending}", axis.name);
            let field = self.names.claim(scope, &axis.name, snake);
            let enum_name = self.key_type_name(&words);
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
        let function = self.function_name(&format!("permutation {ending}"));
        let definition = format!(
            "{enums}\ntypedef struct {name} {{\n{fields}}} {name};\n\n#define {count} {}\n\
             static inline void {function}({name} key, const char* settings[{count}]) {{\n{body}}}\n",
            axes.len()
        );
        (definition, KeyNames { axes, name, fields: field_names })
    }

    fn constant(&mut self, words: &str) -> String {
        self.names.claim_prefixed(self.file_scope, &self.prefix.to_uppercase(), words, shouty)
    }

    fn type_name(&mut self, words: &str) -> String {
        self.names.claim_prefixed(self.file_scope, &self.prefix, words, camel)
    }

    fn key_type_name(&mut self, words: &str) -> String {
        self.names.own(self.file_scope, &format!("{}{}", self.prefix, camel(words)))
    }

    fn function_name(&mut self, words: &str) -> String {
        self.names.claim_prefixed(self.file_scope, &self.prefix, words, snake)
    }
}

/// `windows.h` alone has thousands of macros in capitals. One that has a member's name must not break the whole header.
fn shielded_from_macros(definition: String, fields: &[String]) -> String {
    let in_capitals = fields
        .iter()
        .filter(|name| name.len() > 1 && name.starts_with(char::is_uppercase) && !name.contains(char::is_lowercase));
    in_capitals.fold(definition, |text, name| {
        format!("#pragma push_macro(\"{name}\")\n#undef {name}\n{text}#pragma pop_macro(\"{name}\")\n")
    })
}
