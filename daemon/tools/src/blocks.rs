//! The blocks of a layout: their members, padding and scalar types.

use shaderd_proto::{BindingKind, Layout, Member};

/// Memory that the host fills or reads, as one layout describes it.
pub struct Block<'a> {
    /// Its binding's or instance's name.
    pub name: &'a str,
    pub type_name: &'a str,
    /// The kind of block, as the report spells it.
    pub kind: &'a str,
    pub is_uniform_buffer: bool,
    /// Nothing follows it, so more padding does no harm.
    pub may_grow: bool,
    /// With the padding of a structured buffer's element, or that which its binding must have.
    pub size: u64,
    pub members: &'a [Member],
}

pub fn blocks(layout: &Layout) -> impl Iterator<Item = Block<'_>> {
    let bound = layout.bindings.iter().filter_map(|binding| {
        let block = binding.block.as_ref()?;
        let is_fixed = block.members.iter().all(|member| member.array.iter().all(|dimension| dimension.length > 0));
        Some(Block {
            name: &binding.name,
            type_name: if block.r#type.is_empty() { &binding.name } else { &block.r#type },
            kind: &binding.kind,
            is_uniform_buffer: binding.is(BindingKind::UniformBuffer),
            may_grow: is_fixed && block.stride.is_none(),
            size: block.stride.unwrap_or(if is_fixed { block.min_binding_size().max(block.size) } else { block.size }),
            members: &block.members,
        })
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
            is_uniform_buffer: false,
            may_grow: false,
            size: block.stride.unwrap_or(block.size),
            members: &block.members,
        })
    });
    bound.chain(unbound).filter(|block| !block.members.is_empty())
}

/// A stretch of a block: a member, or padding.
pub struct Span<'a> {
    /// Its bytes from the start of the block.
    pub offset: u64,
    pub size: u64,
    /// How many structs it is inside.
    pub depth: usize,
    /// `None` for padding.
    pub member: Option<&'a Member>,
}

/// In order of offset, each struct before its members. An array of structs has those of its first element.
pub fn spans(members: &[Member], size: u64) -> Vec<Span<'_>> {
    let mut spans = Vec::new();
    add_spans(members, 0, size, 0, &mut spans);
    spans
}

fn add_spans<'a>(members: &'a [Member], base: u64, size: u64, depth: usize, spans: &mut Vec<Span<'a>>) {
    let padding = |from: u64, to: u64| Span { offset: base + from, size: to - from, depth, member: None };
    let mut end = 0;
    for member in by_offset(members) {
        if member.offset > end {
            spans.push(padding(end, member.offset));
        }
        let offset = base + member.offset;
        spans.push(Span { offset, size: member.size, depth, member: Some(member) });
        if !member.members.is_empty() {
            add_spans(&member.members, offset, element_size(member), depth + 1, spans);
        }
        end = end.max(member.offset + member.size);
    }
    if size > end {
        spans.push(padding(end, size));
    }
}

/// The size of one element with its padding. A member that is no array is its own element.
pub(crate) fn element_size(member: &Member) -> u64 {
    member.array_stride.unwrap_or(member.size)
}

/// The member's type without its array dimensions.
pub(crate) fn element_type(member: &Member) -> &str {
    member.r#type.split('[').next().unwrap_or_default()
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
    pub kind: ScalarKind,
    pub bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScalarKind {
    Float,
    Signed,
    /// Also stands for what a host has no type for, such as `half`.
    Unsigned,
}

/// A vector has at most this many components, and a matrix this many rows or columns.
const MAX_COMPONENTS: u64 = 4;
const BOOL_BYTES: u64 = 4;

/// The first name that a type starts with is taken, so `int8` comes before `int`.
const SCALAR_NAMES: [(&str, Scalar); 13] = [
    ("float", Scalar { kind: ScalarKind::Float, bytes: 4 }),
    ("double", Scalar { kind: ScalarKind::Float, bytes: 8 }),
    ("half", Scalar { kind: ScalarKind::Unsigned, bytes: 2 }),
    ("int8", Scalar { kind: ScalarKind::Signed, bytes: 1 }),
    ("int16", Scalar { kind: ScalarKind::Signed, bytes: 2 }),
    ("int64", Scalar { kind: ScalarKind::Signed, bytes: 8 }),
    ("int", Scalar { kind: ScalarKind::Signed, bytes: 4 }),
    ("uint8", Scalar { kind: ScalarKind::Unsigned, bytes: 1 }),
    ("uint16", Scalar { kind: ScalarKind::Unsigned, bytes: 2 }),
    ("uint64", Scalar { kind: ScalarKind::Unsigned, bytes: 8 }),
    ("uint", Scalar { kind: ScalarKind::Unsigned, bytes: 4 }),
    ("bool", Scalar { kind: ScalarKind::Unsigned, bytes: BOOL_BYTES }),
    ("pointer", Scalar { kind: ScalarKind::Unsigned, bytes: 8 }),
];

impl Scalar {
    pub(crate) const BYTE: Self = Self { kind: ScalarKind::Unsigned, bytes: 1 };
}

/// The scalars that one element of a member is made of.
#[derive(Clone, Copy)]
pub(crate) struct Components {
    pub scalar: Scalar,
    pub count: u64,
}

impl Components {
    /// `None` for structs and opaque types.
    pub fn of(member: &Member) -> Option<Self> {
        if !member.members.is_empty() {
            return None;
        }
        let name = element_type(member);
        let &(prefix, scalar) = SCALAR_NAMES.iter().find(|(prefix, _)| name.starts_with(prefix))?;
        let count = component_count(&name[prefix.len()..])?;
        // Metal, C++ and CUDA give a bool one byte.
        if name.starts_with("bool") && element_size(member) < BOOL_BYTES * count {
            return Some(Self { scalar: Scalar::BYTE, count });
        }
        Some(Self { scalar, count })
    }

    pub fn bytes(self) -> u64 {
        self.scalar.bytes * self.count
    }
}

/// `suffix` is what follows the scalar's name in a type, such as `3` or `4x4`.
fn component_count(suffix: &str) -> Option<u64> {
    let mut count = 1;
    for part in suffix.split('x').filter(|part| !part.is_empty()) {
        let length: u64 = part.parse().ok()?;
        if length > MAX_COMPONENTS {
            return None;
        }
        count *= length;
    }
    Some(count)
}
