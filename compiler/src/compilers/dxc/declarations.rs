//! What a source declares, from the disassembly of its module before any optimisation. Reflection has only what is used.

use super::disassembly::Nodes;
use super::resource::{Resource, Shape};
use crate::pattern::pattern;

#[derive(Default)]
pub struct Declarations {
    pub resources: Vec<Resource>,
    pub struct_names: Vec<String>,
}

impl Declarations {
    pub fn read(disassembly: &str) -> Self {
        let names = disassembly.lines().filter_map(|line| Some(line.split_once(" = ")?.0));
        let structs = names.filter_map(|name| name.trim_start_matches(['%', '"']).strip_prefix("struct."));
        let struct_names = structs.map(|name| name.trim_end_matches('"').to_owned()).collect();
        Self { resources: Nodes::read(disassembly).resources().unwrap_or_default(), struct_names }
    }
}

impl Nodes<'_> {
    fn resources(&self) -> Option<Vec<Resource>> {
        let entry_point = *self.operands("!dx.entryPoints").first()?;
        let [.., lists, _properties] = self.operands(entry_point)[..] else { return None };
        let mut resources = Vec::new();
        for (class, list) in ['t', 'u', 'b', 's'].into_iter().zip(self.operands(lists)) {
            resources.extend(self.operands(list).into_iter().filter_map(|record| self.resource(class, record)));
        }
        Some(resources)
    }

    fn resource(&self, class: char, record: &str) -> Option<Resource> {
        let fields = pattern!(r#", !"([^"]*)", i32 (-?\d+), i32 (-?\d+), i32 (-?\d+), i32 (\d+),.* (\S+)$"#);
        let (_, [name, space, register, count, kind, tags]) = fields.captures(self.text(record)?)?.extract();
        let number = |text: &str| text.parse::<i32>().ok().map(i32::cast_unsigned);
        // The tag 0 has an image's type of texel, or says that a buffer is a `tbuffer`.
        let first_tag = match self.operands(tags)[..] {
            ["i32 0", value, ..] => value,
            _ => "",
        };
        let (class, shape) = match class {
            'b' if first_tag == "i1 true" => ('t', Shape::Constants),
            'b' => ('b', Shape::Constants),
            's' => ('s', Shape::Sampler { compares: kind == "1" }),
            _ => (class, shape_of_view(number(kind)?)?),
        };
        // By `DXIL::ComponentType`.
        let texel = match first_tag.strip_prefix("i32 ").and_then(number) {
            Some(2 | 4 | 6) => "int",
            Some(1 | 3 | 5 | 7) => "uint",
            Some(10) => "double",
            _ => "float",
        };
        let (register, space, count) = (number(register)?, number(space)?, number(count)?);
        Some(Resource { name: name.to_owned(), class, shape, texel, register, space, count })
    }
}

/// `kind` is a value of `DXIL::ResourceKind`.
fn shape_of_view(kind: u32) -> Option<Shape> {
    Some(match kind {
        1 | 6 => Shape::texture("1d", kind == 6, false),
        2 | 17 => Shape::texture("2d", false, false),
        7 | 18 => Shape::texture("2d", true, false),
        3 | 8 => Shape::texture("2d", kind == 8, true),
        4 => Shape::texture("3d", false, false),
        5 | 9 => Shape::texture("cube", kind == 9, false),
        10 => Shape::TypedBuffer,
        11 => Shape::RawBuffer,
        12 => Shape::StructuredBuffer,
        16 => Shape::AccelerationStructure,
        _ => return None,
    })
}
