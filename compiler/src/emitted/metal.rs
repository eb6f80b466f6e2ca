//! The arguments of Metal's entry point.

use std::ops::Range;

use shaderd_proto::{Binding, BindingKind, Layout};

use super::lines_with;
use crate::Message;
use crate::pattern::pattern;
use crate::spirv::reflect::merge::untrue;

/// What C++ and Metal reserve, and the functions and types of Metal that translated code calls without their namespace.
pub const RESERVED: &str = "\
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char16_t char32_t class compl const \
    const_cast constexpr continue decltype default delete do double dynamic_cast else enum explicit export extern false \
    float for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private \
    protected public register reinterpret_cast return short signed sizeof static static_assert static_cast struct switch \
    template this thread_local throw true try typedef typeid typename union unsigned using virtual void volatile wchar_t \
    while xor xor_eq \
    constant device fragment kernel metal object_data ray_data thread threadgroup threadgroup_imageblock vertex \
    access array as_type atomic_bool atomic_float atomic_int atomic_uint bfloat component half matrix mem_flags ptrdiff_t \
    sampler in out size_t uchar uint ulong ushort vec fast precise \
    bool2 bool3 bool4 char2 char3 char4 uchar2 uchar3 uchar4 short2 short3 short4 ushort2 ushort3 ushort4 int2 int3 int4 \
    uint2 uint3 uint4 long2 long3 long4 ulong2 ulong3 ulong4 half2 half3 half4 float2 float3 float4 \
    float2x2 float2x3 float2x4 float3x2 float3x3 float3x4 float4x2 float4x3 float4x4 \
    abs acos acosh all any asin asinh atan atan2 atanh ceil clamp clz cos cosh cross ctz determinant dfdx dfdy \
    discard_fragment distance dot exp exp2 extract_bits faceforward floor fma fmax fmin fmod fract frexp fwidth \
    insert_bits isinf isnan ldexp length log log2 max min mix modf mulhi normalize popcount pow powr reflect refract \
    reverse_bits rint round rsqrt saturate select sign sin sinh smoothstep sqrt step tan tanh transpose trunc";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum ArgumentTable {
    Buffer,
    Texture,
    Sampler,
}

impl ArgumentTable {
    pub const ALL: [Self; 3] = [Self::Buffer, Self::Texture, Self::Sampler];

    /// As the attribute of an argument spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Buffer => "buffer",
            Self::Texture => "texture",
            Self::Sampler => "sampler",
        }
    }

    /// How many entries a stage has, by Apple's tables of Metal's features.
    pub fn size(self) -> u32 {
        match self {
            Self::Buffer => 31,
            Self::Texture => 128,
            Self::Sampler => 16,
        }
    }

    /// The indices that a binding has in this table.
    pub fn indices(self, binding: &Binding) -> impl Iterator<Item = Range<u32>> {
        let halves =
            [(Self::of(binding), binding.metal_index), (Self::of_sampler(binding), binding.metal_sampler_index)];
        let own = halves.into_iter().filter(move |(table, _)| *table == self && binding.parent.is_none());
        own.filter_map(|(_, first)| Some(first?..first?.saturating_add(binding.count.max(1))))
    }

    /// The name of the used resource that reaches furthest past the table's end, and the last index that it has.
    pub fn overflow(self, layout: &Layout) -> Option<(&str, u32)> {
        let used = layout.bindings.iter().filter(|binding| binding.used);
        let bound = used.flat_map(|binding| self.indices(binding).map(|run| (binding.name.as_str(), run.end - 1)));
        let blocks = layout.push_constants.iter().filter(|block| block.used && self == Self::Buffer);
        let pushed = blocks.filter_map(|block| Some((block.name.as_str(), block.metal_index?)));
        bound.chain(pushed).filter(|(_, last)| *last >= self.size()).max_by_key(|(_, last)| *last)
    }

    /// An unbounded array of anything is a buffer of handles.
    pub fn of(binding: &Binding) -> Self {
        match binding.known_kind() {
            _ if binding.count == 0 => Self::Buffer,
            Some(BindingKind::Sampler) => Self::Sampler,
            Some(BindingKind::UniformBuffer | BindingKind::StorageBuffer | BindingKind::AccelerationStructure) => {
                Self::Buffer
            }
            _ => Self::Texture,
        }
    }

    /// The argument for the sampler of a combined image sampler.
    pub fn of_sampler(binding: &Binding) -> Self {
        if binding.count == 0 { Self::Buffer } else { Self::Sampler }
    }
}

pub struct Argument<'a> {
    pub type_text: &'a str,
    pub name: &'a str,
    pub table: ArgumentTable,
    pub index: u32,
}

pub fn arguments(text: &str) -> Vec<Argument<'_>> {
    let attribute = pattern!(r"\s*\[\[(buffer|texture|sampler)\((\d+)\)");
    let mut arguments = Vec::new();
    for line in lines_with(text, ")]]").filter(|line| line.ends_with(')')) {
        for found in attribute.captures_iter(line) {
            let before = &line[..found.get(0).map_or(0, |whole| whole.start())];
            let start = before.rfind("]], ").map(|end| end + 4).or(before.find('(').map(|open| open + 1)).unwrap_or(0);
            let (type_text, name) = before[start..].rsplit_once(' ').unwrap_or_default();
            let table = match &found[1] {
                "buffer" => ArgumentTable::Buffer,
                "texture" => ArgumentTable::Texture,
                _ => ArgumentTable::Sampler,
            };
            arguments.push(Argument { type_text, name, table, index: found[2].parse().unwrap_or(u32::MAX) });
        }
    }
    arguments
}

/// Every argument must have a slot of its own, and be in the layout.
pub fn check_arguments(arguments: &[Argument], layout: &Layout) -> Result<(), Message> {
    for (place, Argument { name, table, index, .. }) in arguments.iter().enumerate() {
        let is_from =
            |first: Option<u32>, count: u32| first.is_some_and(|first| (first..first + count.max(1)).contains(index));
        let has_it = |binding: &Binding| {
            (ArgumentTable::of(binding) == *table && is_from(binding.metal_index, binding.count))
                || (ArgumentTable::of_sampler(binding) == *table && is_from(binding.metal_sampler_index, binding.count))
        };
        let is_pushed =
            *table == ArgumentTable::Buffer && layout.push_constants.iter().any(|block| is_from(block.metal_index, 1));
        if !is_pushed && !layout.bindings.iter().any(has_it) {
            return Err(untrue(format!("it lacks `{name}`")).into());
        }
        if let Some(other) = arguments[..place].iter().find(|other| (other.table, other.index) == (*table, *index)) {
            let problem = format!("`{}` and `{name}` are both at Metal's index {index}", other.name);
            return Err(Message::unsupported(problem, "give their registers different numbers"));
        }
    }
    Ok(())
}
