//! The blocks of a layout: their members, padding and scalar types.

use shaderd_proto::{Layout, Member};

/// Memory that the host fills or reads, as one layout describes it.
pub struct Block<'a> {
    /// Its binding's or instance's name.
    pub name: &'a str,
    pub type_name: &'a str,
    pub kind: &'a str,
    /// With the padding of a structured buffer's element.
    pub size: u64,
    pub members: &'a [Member],
}

pub fn blocks(layout: &Layout) -> impl Iterator<Item = Block<'_>> {
    let bound = layout.bindings.iter().filter_map(|binding| {
        let block = binding.block.as_ref()?;
        let (type_name, size) =
            (if block.r#type.is_empty() { &binding.name } else { &block.r#type }, block.stride.unwrap_or(block.size));
        Some(Block { name: &binding.name, type_name, kind: &binding.kind, size, members: &block.members })
    });
    let unbound = [
        ("push_constants", &layout.push_constants),
        ("shader_record", &layout.shader_records),
        ("buffer_reference", &layout.buffer_references),
    ];
    let unbound = unbound.into_iter().flat_map(|(kind, blocks)| {
        blocks.iter().map(move |block| Block {
            name: &block.name,
            type_name: &block.name,
            kind,
            size: block.size,
            members: &block.members,
        })
    });
    bound.chain(unbound).filter(|block| !block.members.is_empty())
}

/// A stretch of a block: a member, or padding.
pub struct Span<'a> {
    /// From the start of the block.
    pub offset: u64,
    pub size: u64,
    /// How many structs it is inside.
    pub depth: usize,
    pub member: Option<&'a Member>,
}

/// In order of offset, each struct before its members. An array of structs has those of its first element.
pub fn spans(members: &[Member], size: u64) -> Vec<Span<'_>> {
    fn add<'a>(members: &'a [Member], base: u64, size: u64, depth: usize, spans: &mut Vec<Span<'a>>) {
        let padding = |from: u64, to: u64| {
            (to > from).then(|| Span { offset: base + from, size: to - from, depth, member: None })
        };
        let mut end = 0;
        for member in by_offset(members) {
            spans.extend(padding(end, member.offset));
            spans.push(Span { offset: base + member.offset, size: member.size, depth, member: Some(member) });
            if !member.members.is_empty() {
                add(
                    &member.members,
                    base + member.offset,
                    member.array_stride.unwrap_or(member.size),
                    depth + 1,
                    spans,
                );
            }
            end = end.max(member.offset + member.size);
        }
        spans.extend(padding(end, size));
    }
    let mut spans = Vec::new();
    add(members, 0, size, 0, &mut spans);
    spans
}

/// Explicit offsets may put members out of their order of declaration.
pub(crate) fn by_offset(members: &[Member]) -> Vec<&Member> {
    let mut sorted = Vec::from_iter(members);
    sorted.sort_by_key(|member| member.offset);
    sorted
}

/// A scalar type, as a layout names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scalar {
    /// `f`, `i` or `u`. What a host has no type for, such as `half`, is `u`.
    pub kind: char,
    pub bytes: u64,
}

impl Scalar {
    pub(crate) const BYTE: Self = Self { kind: 'u', bytes: 1 };

    /// The scalar that a member is made of, and how many of them one element has; `None` for structs and opaque types.
    pub(crate) fn of(member: &Member) -> Option<(Self, u64)> {
        const NAMES: [(&str, char, u64); 13] = [
            ("float", 'f', 4),
            ("double", 'f', 8),
            ("half", 'u', 2),
            ("int8", 'i', 1),
            ("int16", 'i', 2),
            ("int64", 'i', 8),
            ("int", 'i', 4),
            ("uint8", 'u', 1),
            ("uint16", 'u', 2),
            ("uint64", 'u', 8),
            ("uint", 'u', 4),
            ("bool", 'u', 4),
            ("pointer", 'u', 8),
        ];
        let name = member.r#type.split('[').next().filter(|_| member.members.is_empty())?;
        let (shape, kind, bytes) =
            NAMES.iter().find_map(|(prefix, kind, bytes)| Some((name.strip_prefix(prefix)?, *kind, *bytes)))?;
        let count = shape
            .split('x')
            .filter(|part| !part.is_empty())
            .map(|part| part.parse::<u64>().ok().filter(|n| *n <= 4))
            .product::<Option<u64>>()?;
        // Metal, C++ and CUDA give a bool one byte.
        let is_small_bool = name.starts_with("bool") && member.array_stride.unwrap_or(member.size) < 4 * count;
        Some((if is_small_bool { Self::BYTE } else { Self { kind, bytes } }, count))
    }
}
