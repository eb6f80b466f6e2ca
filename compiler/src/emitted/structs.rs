//! The structs that Slang writes for Metal, CUDA and C++, laid out by those languages' rules.

use std::collections::HashMap;

use shaderd_proto::{ArrayDimension, Block, Member};

use super::source_name;
use crate::Format;
use crate::layout::{end_of, into_array};
use crate::pattern::pattern;

const POINTER_BYTES: u64 = 8;

/// A member with no name or offset yet, and the room that it takes.
#[derive(Clone)]
struct FieldLayout {
    member: Member,
    size: u64,
    alignment: u64,
}

pub struct Structs {
    format: Format,
    /// The structs in which every member's type is known.
    known: HashMap<String, FieldLayout>,
}

/// One line of a struct's body.
pub struct Field<'a> {
    pub type_text: &'a str,
    pub name: &'a str,
    /// What is between its `[[` and `]]`.
    pub attribute: &'a str,
}

/// The name and the fields of each struct that Slang has made from the source, in order.
pub fn declared(text: &str) -> Vec<(&str, Vec<Field<'_>>)> {
    fn field(line: &str) -> Option<Field<'_>> {
        let line = line.trim().strip_suffix(';')?;
        let (declaration, attribute) = line.split_once("[[").unwrap_or((line, ""));
        let (type_text, name) = declaration.trim_end().rsplit_once(' ')?;
        Some(Field { type_text: type_text.trim_end(), name, attribute: attribute.trim_end_matches(']') })
    }
    let mut structs = Vec::new();
    let mut lines = text.lines();
    while let Some(line) = lines.next() {
        if let Some(name) = line.strip_prefix("struct ").filter(|name| source_name(name) != *name) {
            structs.push((name, lines.by_ref().take_while(|line| *line != "};").filter_map(field).collect()));
        }
    }
    structs
}

impl Structs {
    pub fn read(text: &str, format: Format) -> Self {
        let mut structs = Self { format, known: HashMap::new() };
        for (name, fields) in declared(text) {
            if let Some(shape) = structs.lay_out(name, &fields) {
                structs.known.insert(name.to_owned(), shape);
            }
        }
        structs
    }

    pub fn name_starting(&self, start: &str) -> Option<&str> {
        self.known.keys().map(String::as_str).filter(|name| name.starts_with(start)).min()
    }

    /// A buffer of one such value, or of an array of them. `None` for a type that is not known here.
    pub fn block(&self, type_text: &str, is_array: bool) -> Option<Block> {
        let FieldLayout { member, size, .. } = self.shape(type_text)?;
        let r#type = member.r#type.clone();
        let members = if self.known.contains_key(type_text) { member.members } else { vec![member] };
        Some(Block {
            r#type,
            size: end_of(&members),
            members,
            stride: is_array.then_some(size),
            min_binding_size: Some(size),
        })
    }

    fn lay_out(&self, name: &str, fields: &[Field]) -> Option<FieldLayout> {
        let mut members = Vec::new();
        let mut end = 0u64;
        let mut alignment = 1;
        for field in fields {
            let shape = self.shape(field.type_text)?;
            let offset = end.next_multiple_of(shape.alignment);
            end = offset + shape.size;
            alignment = alignment.max(shape.alignment);
            members.push(Member { name: source_name(field.name).to_owned(), offset, ..shape.member });
        }
        let member =
            Member { r#type: source_name(name).to_owned(), size: end_of(&members), members, ..Member::default() };
        Some(FieldLayout { member, size: end.max(1).next_multiple_of(alignment), alignment })
    }

    fn shape(&self, text: &str) -> Option<FieldLayout> {
        let text = text.trim();
        if let Some(known) = self.known.get(text) {
            return Some(known.clone());
        }
        if let Some(pointee) = pointee(text) {
            let mut handle = handle(if text.ends_with('*') { POINTER_BYTES } else { 2 * POINTER_BYTES });
            handle.member.reference = Some(pointee.to_owned());
            return Some(handle);
        }
        if let Some(found) = pattern!(r"^(?:array|FixedArray)<(.*), *(?:int\()?(\d+)\)?>$").captures(text) {
            let element = self.shape(&found[1])?;
            let length: u32 = found[2].parse().ok()?;
            let outermost = ArrayDimension { length, stride: element.size, constant: None };
            let dimensions = [&[outermost], &element.member.array[..]].concat();
            let r#type = element.member.r#type.split('[').next()?.to_owned();
            let member = into_array(Member { r#type, ..element.member }, dimensions);
            return Some(FieldLayout { member, size: element.size * u64::from(length), alignment: element.alignment });
        }
        if let Some(found) = pattern!(r"^[mM]atrix<(\w+), *(?:int\()?(\d)\)?, *(?:int\()?(\d)\)?>$").captures(text) {
            let mut matrix = self.vector(&found[1], found[3].parse().ok()?, false)?;
            matrix.member.matrix_stride = Some(matrix.size);
            matrix.size *= found[2].parse::<u64>().ok()?;
            matrix.member.size = matrix.size;
            return Some(matrix);
        }
        if let Some(found) = pattern!(r"^Vector<(\w+), *(\d)>$").captures(text) {
            return self.vector(&found[1], found[2].parse().ok()?, false);
        }
        if pattern!(r"^(RW)?(Buffer<.*>|ByteAddressBuffer|Array<.*>)$").is_match(text) {
            return Some(handle(2 * POINTER_BYTES));
        }
        if pattern!(
            r"^((texture|depth|Texture|RWTexture)\w+<.*>|sampler|CU(tex|surf)Object|Sampler(Comparison)?State)$"
        )
        .is_match(text)
        {
            return Some(handle(POINTER_BYTES));
        }
        let found = pattern!(r"^(packed_)?(?:atomic<)?(\w+?)([234])?>?$").captures(text)?;
        let length = found.get(3).map_or(Some(1), |length| length.as_str().parse().ok())?;
        self.vector(&found[2], length, found.get(1).is_some())
    }

    fn vector(&self, scalar: &str, length: u64, is_packed: bool) -> Option<FieldLayout> {
        let bytes = match scalar {
            "bool" | "char" | "uchar" | "int8_t" | "uint8_t" => 1,
            "half" | "short" | "ushort" | "int16_t" | "uint16_t" => 2,
            "float" | "int" | "uint" | "int32_t" | "uint32_t" => 4,
            "double" | "long" | "ulong" | "int64_t" | "uint64_t" | "longlong" | "ulonglong" => 8,
            _ => return None,
        };
        let alignment = match self.format {
            Format::Msl if !is_packed => bytes * length.next_power_of_two(),
            // Slang's own vectors of bools for CUDA have rules of their own.
            Format::Cuda if scalar == "bool" && length > 1 => return None,
            Format::Cuda if length != 3 => (bytes * length).min(16),
            _ => bytes,
        };
        let r#type = if length == 1 { scalar.to_owned() } else { format!("{scalar}{length}") };
        let member = Member { r#type, size: bytes * length, ..Member::default() };
        Some(FieldLayout { member, size: (bytes * length).next_multiple_of(alignment), alignment })
    }
}

/// The type that a pointer or a structured buffer leads to.
pub fn pointee(type_text: &str) -> Option<&str> {
    if let Some(target) = type_text.strip_suffix('*') {
        return Some(target.trim_end().trim_end_matches(" constant").trim_end_matches(" device"));
    }
    type_text.trim_start_matches("RW").strip_prefix("StructuredBuffer<")?.strip_suffix('>').map(str::trim)
}

fn handle(size: u64) -> FieldLayout {
    FieldLayout {
        member: Member { r#type: "handle".to_owned(), size, ..Member::default() },
        size,
        alignment: POINTER_BYTES,
    }
}
