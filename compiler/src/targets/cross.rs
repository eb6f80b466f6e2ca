//! What the targets that SPIRV-Cross writes have in common.
//!
//! Slots are given out over all declared resources, used or not, so none moves when a variant stops using another.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use shaderd_proto::{Binding, BindingKind, Block, Layout, Member};
use spirv::{BuiltIn, Decoration, ExecutionModel, Op};
use spirv_cross2::reflect::Resource;
use spirv_cross2::targets::Target;
use spirv_cross2::{Compiler, SpirvCrossError};

use super::interface::Translation;
use crate::layout::end_of;
use crate::message::NEWER_VERSION;
use crate::spirv::module::Module;
use crate::spirv::reflect::{self, Declarations, merge};
use crate::spirv::rewrite::interface::{Address, with_addresses};
use crate::spirv::rewrite::{debug_info, names};
use crate::{BackOptions, Message};

/// Hands out runs of slots in several tables.
pub struct Slots<Table> {
    next: HashMap<Table, u32>,
}

impl<Table: Eq + Hash> Slots<Table> {
    pub fn new() -> Self {
        Self { next: HashMap::new() }
    }

    /// Room for the binding at `wanted`, or as soon after as is free.
    pub fn take(&mut self, table: Table, wanted: u32, count: u32) -> u32 {
        let next = self.next.entry(table).or_default();
        let first = wanted.max(*next);
        *next = first.saturating_add(count.max(1));
        first
    }
}

/// For each of the module's resources, by its id, its place in `bindings`.
pub fn binding_places(module: &Module, bindings: &[Binding]) -> Result<HashMap<u32, usize>, String> {
    let mut places = HashMap::new();
    let mut claimed = HashSet::new();
    for reflect::Resource { id, binding } in reflect::resources(module)? {
        // With no names, two resources at one address may look alike.
        let unclaimed = bindings.iter().enumerate().filter(|(place, _)| !claimed.contains(place));
        let place = merge::position_among(unclaimed, &binding)
            .or_else(|| merge::position_among(bindings.iter().enumerate(), &binding));
        claimed.extend(place);
        places.insert(id, place.ok_or_else(|| merge::untrue(format!("it lacks `{}`", binding.name)))?);
    }
    Ok(places)
}

/// The address that SPIRV-Cross is usually shown for a place in the layout's bindings.
pub fn label(place: usize) -> Address {
    Address { set: 0, binding: place as u32 }
}

/// SPIRV-Cross gives out slots by set and binding, which several resources can share. So it is shown a module in which
/// each has the address that `label` gives for its place in `bindings`.
///
/// `reserved` are the target's words that SPIRV-Cross would let through as names.
pub fn open<T: Target>(
    module: &Module,
    bindings: &[Binding],
    label: impl Fn(usize) -> Address,
    reserved: &str,
) -> Result<Compiler<T>, Message> {
    let places = binding_places(module, bindings)?;
    let stripped = debug_info::stripped(module);
    let labelled = with_addresses(stripped.as_ref().unwrap_or(module), |id| places.get(&id).map(|place| label(*place)));
    let renamed = names::without_reserved_words(&labelled, reserved);
    Compiler::new(spirv_cross2::Module::from_words(&renamed.words)).map_err(failure)
}

pub fn adapt_to_gl_and_d3d(translation: &Translation, layout: &mut Layout) -> Module {
    let module = with_one_default_each(translation.module, layout);
    if translation.is_from_glsl { module } else { without_depth_flags(&module) }
}

/// SPIRV-Cross would compare wherever a depth texture is sampled. Without the flag, it goes by each use.
fn without_depth_flags(module: &Module) -> Module {
    module.rewritten(|op, operands| {
        if let (Some(Op::TypeImage), [_, _, _, depth, ..]) = (op, operands) {
            *depth = 0;
        }
        true
    })
}

/// `local_size_x_id` and a named constant may share an id, and differ in their defaults. In text one macro stands for
/// both, so they all take the default that the layout gives for that id.
fn with_one_default_each(module: &Module, layout: &mut Layout) -> Module {
    let declarations = Declarations::read(module);
    let default_of = |id: u32| {
        let constant = layout.specialization_constants.iter().find(|constant| constant.id == id)?;
        let is_size = layout.workgroup_size_constants.iter().any(|each| each.id == id);
        constant.default.parse::<u32>().ok().filter(|_| is_size)
    };
    let module = module.rewritten(|op, operands| {
        if let (Some(Op::SpecConstant), [_, id, value]) = (op, operands)
            && let Some(default) = declarations.value(*id, Decoration::SpecId).and_then(default_of)
        {
            *value = default;
        }
        true
    });
    let sizes = layout.workgroup_size_constants.iter().filter_map(|each| Some((each.dimension, default_of(each.id)?)));
    for (dimension, threads) in Vec::from_iter(sizes) {
        layout.workgroup_size[dimension as usize] = threads;
    }
    module
}

/// For each binding, the first that is a view of the same buffer. That is itself, unless GLSL declares several at one address.
pub fn first_views(translation: &Translation, bindings: &[Binding]) -> Vec<usize> {
    let first_view = |(index, binding): (usize, &Binding)| {
        let is_same = |other: &Binding| {
            (other.set, other.binding, &other.kind, other.count)
                == (binding.set, binding.binding, &binding.kind, binding.count)
        };
        let may_be_alias = translation.is_from_glsl && is_buffer(binding);
        bindings.iter().position(is_same).filter(|_| may_be_alias).unwrap_or(index)
    };
    bindings.iter().enumerate().map(first_view).collect()
}

/// A buffer that SPIRV-Cross has added, and the host must fill. Its members are packed.
pub fn helper_buffer(name: &str, members: &[(&str, &str, u64)]) -> Binding {
    let mut placed: Vec<Member> = Vec::new();
    for &(name, type_name, size) in members {
        let offset = end_of(&placed);
        placed.push(Member { name: name.to_owned(), r#type: type_name.to_owned(), offset, size, ..Member::default() });
    }
    let block = Block { r#type: name.to_owned(), size: end_of(&placed), members: placed, ..Block::default() };
    Binding {
        name: name.to_owned(),
        kind: BindingKind::UniformBuffer.into(),
        count: 1,
        used: true,
        block: Some(block).filter(|block| !block.members.is_empty()),
        ..Binding::default()
    }
}

pub fn refuse_helpers_for_sdl(helpers: &[Binding], options: &BackOptions) -> Result<(), Message> {
    match helpers.first().filter(|_| options.conventions.slots.is_some()) {
        Some(helper) => Err(Message::unsupported(
            format!("it needs the buffer `{}`, which SDL does not fill", helper.name),
            "pass those values in a uniform buffer",
        )),
        None => Ok(()),
    }
}

/// HLSL and GLSL ES can't put two varyings at one location.
pub fn refuse_components(layout: &Layout) -> Result<(), Message> {
    match layout.inputs.iter().chain(&layout.outputs).find(|varying| varying.component() > 0) {
        Some(packed) => {
            Err(Message::unsupported(format!("`{}` has a `component`", packed.name), "give it a location of its own"))
        }
        None => Ok(()),
    }
}

/// Whether the module has an operation whose operands SPIRV-Cross would read too late, after a store to their source.
pub fn needs_temporaries(module: &Module) -> bool {
    module.instructions().any(|each| matches!(each.op, Some(Op::BitFieldInsert | Op::UMulExtended | Op::SMulExtended)))
}

pub fn execution_model(module: &Module) -> Result<ExecutionModel, String> {
    let model =
        module.declared(Op::EntryPoint).next().and_then(|operands| ExecutionModel::from_u32(*operands.first()?));
    model.ok_or_else(|| "it has no entry point".to_owned())
}

/// Turns an error of SPIRV-Cross into a message.
pub fn failure(error: SpirvCrossError) -> Message {
    match error {
        SpirvCrossError::UnsupportedSpirv(reason) => {
            Message::unsupported(with_built_in_named(reason.trim_end_matches(['.', '!', '\n'])), NEWER_VERSION)
        }
        SpirvCrossError::InvalidSpirv(reason) => Message::error(reason),
        other => Message::error(other.to_string()),
    }
}

fn with_built_in_named(reason: &str) -> String {
    let named = reason
        .rsplit_once(": ")
        .filter(|(start, _)| start.contains("builtin"))
        .and_then(|(start, number)| Some(format!("{start}: {:?}", BuiltIn::from_u32(number.parse().ok()?)?)));
    named.unwrap_or_else(|| reason.to_owned())
}

pub fn decoration_value<T>(
    compiler: &Compiler<T>,
    resource: &Resource,
    decoration: Decoration,
) -> Result<Option<u32>, SpirvCrossError> {
    Ok(compiler.decoration(resource.id, decoration)?.and_then(|value| value.as_literal()))
}

pub fn is_buffer(binding: &Binding) -> bool {
    binding.is(BindingKind::UniformBuffer) || binding.is(BindingKind::StorageBuffer)
}
