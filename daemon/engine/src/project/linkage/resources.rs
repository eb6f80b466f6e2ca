//! Whether two stages agree on what is bound where.

use std::fmt::{self, Display, Formatter};

use shaderd_compiler::{Format, fits_combined_sampler};
use shaderd_proto::{Binding, BindingKind, Layout, Member, NamedBlock};

use super::linker::Linker;

pub fn mismatches(earlier: &Layout, later: &Layout, linker: Linker) -> Vec<String> {
    let stages = Stages { first: &earlier.stage, second: &later.stage };
    let mut problems = Vec::new();
    for b in used(later) {
        problems.extend(slot_mismatch(earlier, later, b, stages, linker));
        problems.extend(used(earlier).find_map(|a| gl_name_mismatch(a, b, stages)));
        problems.extend(used(earlier).find_map(|a| metal_packing_mismatch(a, b, stages)));
    }
    for b in later.uniforms.iter().filter(|uniform| uniform.used) {
        let Some(a) = earlier.uniforms.iter().find(|a| a.used && a.name == b.name) else { continue };
        if a.r#type != b.r#type {
            problems.push(stages.differ(format!("the uniform `{}`", a.name), &a.r#type, &b.r#type));
        } else if a.precision != b.precision {
            problems.push(stages.differ_in_precision(&a.name, &a.precision, &b.precision));
        }
    }
    for b in &later.combined_samplers {
        if let Some(a) = earlier.combined_samplers.iter().find(|a| (a.unit == b.unit) != (a.name == b.name)) {
            let [ours, theirs] = [a, b].map(|pair| format!("sampled with `{}` at unit {}", pair.sampler, pair.unit));
            let problem = stages.differ(format!("the texture `{}`", a.texture), &ours, &theirs);
            problems.push(format!("{problem}; GL needs a binding of the texture for each stage's sampler"));
        }
    }
    let shared =
        |layout: &Layout| layout.push_constants.iter().find(|block| block.used && !is_per_stage(block)).cloned();
    if let (Some(a), Some(b)) = (shared(earlier), shared(later))
        && !members_agree(&a.members, &b.members)
    {
        let Stages { first, second } = stages;
        problems.push(format!(
            "the {first} and {second} stages lay out the same bytes of their push constants differently"
        ));
    }
    problems
}

#[derive(Clone, Copy)]
struct Stages<'a> {
    first: &'a str,
    second: &'a str,
}

impl Stages<'_> {
    fn differ(self, subject: impl Display, ours: &str, theirs: &str) -> String {
        let Self { first, second } = self;
        let detail = if ours == theirs { ", and they are declared differently" } else { "" };
        format!("{subject} is {ours} in the {first} stage and {theirs} in the {second} stage{detail}")
    }

    fn differ_in_precision(self, name: &str, ours: &Option<String>, theirs: &Option<String>) -> String {
        let [ours, theirs] = [ours, theirs].map(|precision| precision.as_deref().unwrap_or("highp"));
        self.differ(format!("the uniform `{name}`"), ours, theirs) + "; give it one precision"
    }
}

fn used(layout: &Layout) -> impl Iterator<Item = &Binding> + Clone {
    layout.bindings.iter().filter(|binding| binding.used)
}

/// `b` is of the later stage. Where a stage has several views of one resource, the rest need only be of its kind.
fn slot_mismatch(earlier: &Layout, later: &Layout, b: &Binding, stages: Stages, linker: Linker) -> Option<String> {
    // In Metal each stage has its own tables.
    if b.metal_index.is_some() || b.parent.is_some() {
        return None;
    }
    let slots = Slots::of(b);
    let in_the_way = |binding: &&Binding| {
        Slots::of(binding).overlap(&slots) && !(linker.format == Format::Spirv && are_halves(binding, b))
    };
    let rivals = used(earlier).filter(in_the_way);
    let has_views = rivals.clone().count() > 1 || later.bindings.iter().filter(in_the_way).count() > 1;
    let is_same = |a: &Binding| {
        let blocks = a.block.as_ref().zip(b.block.as_ref());
        // A stage may declare an array only as far as it reads it, so lengths may differ.
        (&a.kind, a.set, a.binding, Slots::of(a).first) == (&b.kind, b.set, b.binding, slots.first)
            && (!linker.has_automatic_bindings || linking_name(a) == linking_name(b))
            && (has_views || blocks.is_none_or(|(a, b)| members_agree(&a.members, &b.members)))
    };
    let a = rivals.clone().next().filter(|_| !rivals.clone().any(is_same))?;
    let [ours, theirs] = [a, b].map(|binding| format!("{} `{}`", binding.kind, binding.name));
    let shared = Slots { first: slots.first.max(Slots::of(a).first), ..slots };
    let way_out = if linker.has_automatic_bindings {
        "; `auto_bind` numbers each stage by itself, so give them bindings, or one name if they are one"
    } else {
        ""
    };
    Some(stages.differ(shared, &ours, &theirs) + way_out)
}

/// Slang packs by Metal's rules, and a stage that is translated has Vulkan's offsets.
fn metal_packing_mismatch(a: &Binding, b: &Binding, Stages { first, second }: Stages) -> Option<String> {
    let (ours, theirs) = (&a.block.as_ref()?.members, &b.block.as_ref()?.members);
    let is_one_buffer = b.metal_index.is_some()
        && a.name == b.name
        && ours.iter().map(|member| &member.name).eq(theirs.iter().map(|member| &member.name));
    (is_one_buffer && !have_same_places(ours, theirs)).then(|| {
        format!(
            "the {first} and {second} stages pack `{}` differently; if Slang compiles it, set `buffer_layout`",
            a.name
        )
    })
}

fn have_same_places(ours: &[Member], theirs: &[Member]) -> bool {
    let place = |member: &Member| (member.offset, member.array_stride, member.matrix_stride);
    ours.iter().zip(theirs).all(|(a, b)| place(a) == place(b) && have_same_places(&a.members, &b.members))
}

/// Whether they are of two kinds that one of Vulkan's descriptors can hold, such as a texture and a sampler.
pub fn are_halves(a: &Binding, b: &Binding) -> bool {
    a.kind != b.kind && fits_combined_sampler(a) && fits_combined_sampler(b)
}

/// What GLSL takes two stages' resources to be one by.
fn linking_name(binding: &Binding) -> &str {
    binding.block.as_ref().map_or(&binding.name, |block| &block.r#type)
}

/// GL joins uniforms and blocks by name, and they must then be the same in every way.
fn gl_name_mismatch(a: &Binding, b: &Binding, stages: Stages) -> Option<String> {
    let name = a.gl_name.as_ref().filter(|_| a.gl_name == b.gl_name && a.block.is_some() == b.block.is_some())?;
    let members = |binding: &'_ Binding| binding.block.as_ref().map(|block| block.members.clone());
    if a.precision != b.precision {
        return Some(stages.differ_in_precision(name, &a.precision, &b.precision));
    }
    // A plain OpenGL source may give the unit in only one stage.
    let has_same_unit = a.unit == b.unit || a.unit.is_none() || b.unit.is_none();
    if !has_same_unit && (a.set, a.binding) == (b.set, b.binding) {
        let [ours, theirs] = [a, b].map(|binding| format!("at unit {}", binding.unit()));
        return Some(
            stages.differ(format!("`{name}`"), &ours, &theirs) + "; raise `units_per_set`, or space its bindings out",
        );
    }
    if has_same_unit && a.count == b.count && a.image == b.image && members(a) == members(b) {
        return None;
    }
    let Stages { first, second } = stages;
    Some(format!(
        "GL joins the two stages' `{name}` by name, and the {first} and {second} stages declare it differently; \
         declare it alike, or give one another name"
    ))
}

/// What the stages of a program share a resource by, on its target.
pub struct Slots {
    table: SlotSpace,
    first: u32,
    count: u32,
}

#[derive(PartialEq, Eq)]
enum SlotSpace {
    Registers {
        class: char,
        space: u32,
    },
    Units(&'static str),
    /// Each stage has its own tables, or the host looks the name up.
    Name(String),
    Set(u32),
}

impl Slots {
    pub fn of(binding: &Binding) -> Self {
        let count = if binding.count == 0 { u32::MAX } else { binding.count };
        if let Some(register) = &binding.register {
            let mut characters = register.chars();
            let table = SlotSpace::Registers { class: characters.next().unwrap_or_default(), space: binding.space() };
            return Self { table, first: characters.as_str().parse().unwrap_or(0), count };
        }
        if let Some(first) = binding.unit {
            let table = match binding.known_kind() {
                Some(kind @ (BindingKind::UniformBuffer | BindingKind::StorageBuffer)) => kind.name(),
                Some(BindingKind::StorageImage | BindingKind::StorageTexelBuffer) => "image",
                _ => "texture",
            };
            return Self { table: SlotSpace::Units(table), first, count };
        }
        if binding.gl_name.is_some() || binding.metal_index.is_some() || binding.parent.is_some() {
            return Self { table: SlotSpace::Name(binding.name.clone()), first: 0, count: 1 };
        }
        Self { table: SlotSpace::Set(binding.set), first: binding.binding, count: 1 }
    }

    pub fn starts_with(&self, other: &Self) -> bool {
        self.table == other.table && self.first == other.first
    }

    fn overlap(&self, other: &Self) -> bool {
        let end = |slots: &Self| slots.first.saturating_add(slots.count);
        self.table == other.table && self.first < end(other) && other.first < end(self)
    }
}

impl Display for Slots {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let first = self.first;
        match &self.table {
            SlotSpace::Registers { class, space } => write!(f, "register {class}{first} of space {space}"),
            SlotSpace::Units(table) => write!(f, "{table} unit {first}"),
            SlotSpace::Name(name) => write!(f, "`{name}`"),
            SlotSpace::Set(set) => write!(f, "set {set}, binding {first}"),
        }
    }
}

/// Each stage may declare only the members that it needs.
fn members_agree(ours: &[Member], theirs: &[Member]) -> bool {
    let overlap = |a: &Member, b: &Member| a.offset < b.offset + b.size.max(1) && b.offset < a.offset + a.size.max(1);
    let is_same = |a: &Member, b: &Member| {
        (a.offset, &a.array, a.row_major) == (b.offset, &b.array, b.row_major)
            && if a.members.is_empty() { a.r#type == b.r#type } else { members_agree(&a.members, &b.members) }
    };
    ours.iter().all(|a| theirs.iter().all(|b| !overlap(a, b) || is_same(a, b)))
}

pub fn is_per_stage(block: &NamedBlock) -> bool {
    block.gl_name.is_some() || block.metal_index.is_some()
}
