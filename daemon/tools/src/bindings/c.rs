//! Bindings for C11 and C++11. Each name starts with its shader's.

use std::collections::HashMap;

use shaderd_cache::Digest;
use shaderd_proto::Axis;

use super::NOTICE;
use super::module::Module;
use super::names::{Scope, camel, comment, shouty, snake, value_words};
use super::shapes::{Base, Field, ShapeId, Shapes};
use crate::blocks::Scalar;

struct Writer<'a> {
    shapes: &'a Shapes,
    names: Scope,
    /// The name that each shape is defined under.
    homes: HashMap<ShapeId, String>,
    prefix: String,
}

pub fn write(modules: &[Module], shapes: &Shapes) -> String {
    let (mut writer, mut prefixes) =
        (Writer { shapes, names: Scope::default(), homes: HashMap::new(), prefix: String::new() }, Scope::default());
    let mut body = String::new();
    for module in modules {
        writer.prefix = prefixes.claim(&snake(module.shader)).trim_end_matches('_').to_owned();
        body += &writer.items(module);
    }
    // Headers of several projects can then be included together.
    let guard = format!("SHADERD_BINDINGS_{:.16}", Digest::of(body.as_bytes()));
    format!(
        "/* {NOTICE} */\n#ifndef {guard}\n#define {guard}\n\n#include <assert.h>\n#include <stddef.h>\n#include <stdint.h>\n{body}\n#endif\n"
    )
}

impl Writer<'_> {
    fn items(&mut self, module: &Module) -> String {
        let mut text = format!("\n#define {} {}\n", self.constant("shader"), literal(module.shader));
        for (name, number) in &module.constants {
            text += &format!("#define {} {number}u\n", self.constant(name));
        }
        module.keys.iter().for_each(|(ending, axes)| text += &self.key(ending, axes));
        for (name, id) in &module.structs {
            let name = self.type_name(name);
            text += &match self.homes.get(id) {
                Some(home) => format!("\ntypedef {home} {name};\n"),
                None => self.definition(name, *id),
            };
        }
        text
    }

    fn definition(&mut self, name: String, id: ShapeId) -> String {
        let (shape, mut names, mut fields) = (self.shapes.get(id), Scope::default(), String::new());
        let mut checks = format!("static_assert(sizeof({name}) == {}, \"size\");\n", shape.size);
        for Field { member, offset, base, dimensions } in &shape.fields {
            let (field, note) = match member {
                Some((member, written)) => (names.claim(member), format!(" /* {} */", comment(written))),
                None => (names.padding(*offset), String::new()),
            };
            let base = match *base {
                Base::Struct(id) => self.homes[&id].clone(),
                Base::Scalar(Scalar { kind: 'f', bytes }) => if bytes == 4 { "float" } else { "double" }.to_owned(),
                Base::Scalar(Scalar { kind, bytes }) => {
                    format!("{}int{}_t", if kind == 'u' { "u" } else { "" }, 8 * bytes)
                }
            };
            fields += &format!(
                "    {base} {field}{};{note}\n",
                dimensions.iter().map(|length| format!("[{length}]")).collect::<String>()
            );
            checks += &format!("static_assert(offsetof({name}, {field}) == {offset}, \"offset\");\n");
        }
        let mut text = format!("typedef struct {name} {{\n{fields}}} {name};\n");
        if shape.is_packed {
            text = format!("#pragma pack(push, {})\n{text}#pragma pack(pop)\n", shape.alignment);
        }
        self.homes.insert(id, name);
        format!("\n{text}{checks}")
    }

    /// A key that is all zeros is the default variant.
    fn key(&mut self, ending: &str, axes: &[Axis]) -> String {
        let (name, mut names) = (self.type_name(&format!("key {ending}")), Scope::default());
        let (mut enums, mut fields, mut body) = (String::new(), String::new(), String::new());
        for (index, axis) in axes.iter().enumerate() {
            let (words, field) = (format!("{} {ending}", axis.name), names.claim(&snake(&axis.name)));
            let kind = self.type_name(&words);
            let values: Vec<_> =
                axis.values.iter().map(|value| self.constant(&format!("{words} {}", value_words(value)))).collect();
            enums += &format!("\ntypedef enum {kind} {{\n    {}\n}} {kind};\n", values.join(",\n    "));
            fields += &format!("    {kind} {field};\n");
            let settings: Vec<_> = axis.values.iter().map(|value| literal(&format!("{}={value}", axis.name))).collect();
            body += &format!("    static const char* const axis{index}[] = {{{}}};\n", settings.join(", "));
            body += &format!("    settings[{index}] = axis{index}[key.{field}];\n");
        }
        let count = self.constant(&format!("axis count {ending}"));
        let function = self.names.claim(&format!("{}_{}", self.prefix, snake(&format!("permutation {ending}"))));
        format!(
            "{enums}\ntypedef struct {name} {{\n{fields}}} {name};\n\n#define {count} {}\n\
             static inline void {function}({name} key, const char* settings[{count}]) {{\n{body}}}\n",
            axes.len()
        )
    }

    fn constant(&mut self, words: &str) -> String {
        self.names.claim(&format!("{}_{}", self.prefix.to_uppercase(), shouty(words)))
    }

    fn type_name(&mut self, words: &str) -> String {
        self.names.claim(&format!("{}_{}", self.prefix, camel(words)))
    }
}

/// Octal escapes end after three digits, and `?` could start a trigraph.
fn literal(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'"' | b'\\' | b'?' | ..b' ' | 0x7f.. => format!("\\{byte:03o}"),
        _ => char::from(byte).to_string(),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}
