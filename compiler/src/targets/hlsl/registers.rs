//! A set is a register space, and a binding is a register, unless an array or an alias is in the way.

use shaderd_proto::{Binding, BindingKind};
use spirv_cross2::compile::hlsl::{BindTarget, RegisterBinding};

use crate::Message;
use crate::targets::cross::Slots;

const FIRST_WITH_SPACES: u32 = 51;

/// A space of its own is this times one more than the set, plus the next times the binding.
const SPACES_PER_SET: u32 = 1_000_000;
const SPACES_PER_BINDING: u32 = 100;

/// For the push constants of a program, and the buffers that SPIRV-Cross adds to it.
const ADDED_SPACE: u32 = SPACES_PER_SET - 1;

/// A class of register, such as `t`, and a space.
type RegisterSpace = (char, u32);

/// The space of the push constants and the helpers. The stages of a program may each have another last constant buffer.
pub fn added_space(version: u32, shares_slots: bool) -> u32 {
    if shares_slots && version >= FIRST_WITH_SPACES { ADDED_SPACE } else { 0 }
}

pub fn assign_registers(
    bindings: &mut [Binding],
    version: u32,
    shares_slots: bool,
) -> Result<Slots<RegisterSpace>, Message> {
    if version < FIRST_WITH_SPACES
        && let Some(array) = bindings.iter().find(|binding| binding.count == 0 && binding.used)
    {
        let problem = format!("`{}` is an unbounded array", array.name);
        return Err(Message::unsupported(problem, "set the target's `version` to 5.1 or later"));
    }
    let mut slots = Slots::new();
    for index in 0..bindings.len() {
        let own_space = own_space(bindings, index, shares_slots);
        let binding = &mut bindings[index];
        let (space, wanted) = match own_space {
            _ if version < FIRST_WITH_SPACES => (0, binding.binding),
            Some(space) => (space, 0),
            None => (binding.set, binding.binding),
        };
        let mut take = |class: char| format!("{class}{}", slots.take((class, space), wanted, binding.count));
        binding.register = Some(take(register_class(binding)));
        binding.sampler_register = if binding.is(BindingKind::CombinedImageSampler) { Some(take('s')) } else { None };
        binding.space = Some(space);
    }
    Ok(slots)
}

/// A resource that needs more than its binding's one register gets a space to itself, where it could run into another:
/// one that follows an unbounded array, or any of another stage.
fn own_space(bindings: &[Binding], index: usize, shares_slots: bool) -> Option<u32> {
    let binding = &bindings[index];
    let classes = |binding: &Binding| {
        [Some(register_class(binding)), binding.is(BindingKind::CombinedImageSampler).then_some('s')]
    };
    let competes = |other: &&Binding| {
        other.set == binding.set
            && classes(other).iter().any(|class| class.is_some() && classes(binding).contains(class))
    };
    let is_at_same_address = |other: &&Binding| (other.set, other.binding) == (binding.set, binding.binding);
    let earlier = || bindings[..index].iter().filter(is_at_same_address);
    // Push constants and helpers come after the constant buffers.
    let is_followed = bindings[index + 1..].iter().any(|other| competes(&other)) || register_class(binding) == 'b';
    let is_crowded = binding.count != 1 || earlier().any(|other| competes(&other));
    if (binding.count == 0 && is_followed) || (shares_slots && is_crowded) {
        let first = binding.set.saturating_add(1).saturating_mul(SPACES_PER_SET);
        return Some(
            first
                .saturating_add(binding.binding.saturating_mul(SPACES_PER_BINDING))
                .saturating_add(earlier().count() as u32),
        );
    }
    None
}

pub fn bind_target(binding: &Binding) -> BindTarget {
    let of_class = |class: char| {
        let mut names = binding.register.iter().chain(&binding.sampler_register);
        let register = names.find_map(|name| name.strip_prefix(class)?.parse().ok())?;
        Some(RegisterBinding { register, space: binding.space? })
    };
    BindTarget { cbv: of_class('b'), uav: of_class('u'), srv: of_class('t'), sampler: of_class('s') }
}

fn register_class(binding: &Binding) -> char {
    match binding.known_kind() {
        Some(BindingKind::UniformBuffer) => 'b',
        Some(BindingKind::Sampler) => 's',
        Some(BindingKind::StorageBuffer) if binding.access.as_deref() == Some("read") => 't',
        Some(BindingKind::StorageBuffer | BindingKind::StorageImage | BindingKind::StorageTexelBuffer) => 'u',
        _ => 't',
    }
}
