//! Metal. Each stage has its own small tables, so indices are dense, in order of set and binding.

mod argument_buffers;
mod helpers;
pub(super) mod limits;

use shaderd_proto::{Binding, BindingKind, Layout};
use spirv::ExecutionModel;
use spirv_cross2::Compiler;
use spirv_cross2::compile::CompilableTarget;
use spirv_cross2::compile::msl::{ArgumentBuffersTier, BindTarget, MslVersion, ResourceBinding};
use spirv_cross2::targets::Msl;

use self::helpers::{HELPERS, SIZES, atomic_buffer, bind_target, may_have_atomics};
use super::cross::{
    Slots, execution_model, failure, first_views, helper_buffer, needs_temporaries, open, refuse_helpers_for_sdl,
};
use super::interface::{Route, Target, Translation};
use crate::emitted::metal::{self, Argument, ArgumentTable};
use crate::spirv::rewrite::interface::Address;
use crate::{Message, SlotRules, Stage};

const DEFAULT_VERSION: u32 = 24;
const FIRST_WITH_TEXTURE_BUFFERS: u32 = 21;

pub const MSL: Target = Target {
    extension: "metal",
    versions: &["2.0", "2.1", "2.2", "2.3", "2.4", "3.0", "3.1", "3.2"],
    has_stage: |stage| matches!(stage, Stage::Vertex | Stage::Task | Stage::Mesh | Stage::Fragment | Stage::Compute),
    lacks: |capability| capability.starts_with("Cooperative") || capability.starts_with("Tensor"),
    preferred_spirv: None,
    finisher: None,
    route: Route::Translated(translate),
};

/// Unused resources give up their indices only in a table that has no room for them.
fn translate(translation: &Translation, layout: &mut Layout) -> Result<String, Message> {
    let declared = layout.clone();
    let text = emit(translation, layout, &[])?;
    let full = Vec::from_iter(ArgumentTable::ALL.into_iter().filter(|table| table.overflow(layout).is_some()));
    if full.is_empty() {
        return Ok(text);
    }
    *layout = declared;
    emit(translation, layout, &full)
}

fn emit(translation: &Translation, layout: &mut Layout, full_tables: &[ArgumentTable]) -> Result<String, Message> {
    let Translation { module, options, .. } = *translation;
    let has_capability = |wanted: &str| layout.capabilities.iter().any(|name| name == wanted);
    if has_capability("Float64") {
        return Err(Message::not_on_target("Metal has no `double`"));
    }
    let version = options.version.unwrap_or(DEFAULT_VERSION);
    let mut settings = Msl::options();
    settings.version = MslVersion { major: version / 10, minor: version % 10, patch: 0 };
    settings.common.force_temporary = needs_temporaries(module);
    settings.texture_buffer_native = version >= FIRST_WITH_TEXTURE_BUFFERS;
    settings.multiview = has_capability("MultiView") || options.conventions.views.is_some();
    let has_argument_buffers = options.conventions.argument_buffers;
    settings.argument_buffers = has_argument_buffers;
    settings.force_active_argument_buffer_resources = has_argument_buffers;
    // Unbounded arrays need this.
    settings.argument_buffers_tier = ArgumentBuffersTier::Tier2;

    let views = first_views(translation, &layout.bindings);
    let mut slots = Slots::new();
    if !has_argument_buffers {
        assign_indices(layout, &views, options.conventions.slots, full_tables, &mut slots);
    } else if !layout.bindings.is_empty() {
        slots.take(ArgumentTable::Buffer, 0, argument_buffers::count(layout));
    }
    let mut next_buffer = || slots.take(ArgumentTable::Buffer, 0, 1);
    let has_push_index =
        !full_tables.contains(&ArgumentTable::Buffer) || layout.push_constants.iter().any(|block| block.used);
    let push_index = has_push_index.then(&mut next_buffer);
    for block in &mut layout.push_constants {
        block.metal_index = push_index;
    }
    settings.buffer_size_buffer_index = next_buffer();
    if settings.multiview {
        settings.view_mask_buffer_index = next_buffer();
    }

    let model = execution_model(module)?;
    let label = |place: usize| {
        let set = if has_argument_buffers { layout.bindings[place].set } else { 0 };
        Address { set, binding: views[place] as u32 }
    };
    let mut compiler = open::<Msl>(module, &layout.bindings, label, metal::RESERVED)?;
    let helpers = if has_argument_buffers {
        argument_buffers::assign_ids(&mut compiler, model, layout, &views)?
    } else {
        bind_one_by_one(&mut compiler, model, &layout.bindings, next_buffer)?
    };
    let target = BindTarget { buffer: push_index.unwrap_or_default(), texture: 0, sampler: 0, count: None };
    compiler.add_resource_binding(model, ResourceBinding::PushConstantBuffer, &target).map_err(failure)?;

    let artifact = compiler.compile(&settings).map_err(failure)?;
    if let Some(name) = artifact.cleansed_entry_point_name(layout.entry_point.as_str(), model).map_err(failure)? {
        layout.entry_point = name.to_string();
    }
    let mut text = artifact.to_string();
    if has_argument_buffers {
        text = argument_buffers::with_gaps_filled(&text, &helpers, layout)?;
    }
    let arguments = metal::arguments(&text);
    let declared_count = layout.bindings.len();
    if has_argument_buffers {
        argument_buffers::describe(&text, &helpers, layout)?;
        list_helpers(&arguments, Vec::new(), layout);
        // The entry point declares it, and reads those in the argument buffers.
        for sizes in layout.bindings.iter_mut().filter(|binding| binding.name == SIZES) {
            sizes.used = false;
        }
    } else {
        list_helpers(&arguments, helpers, layout);
    }
    refuse_helpers_for_sdl(&layout.bindings[declared_count..], options)?;
    metal::check_arguments(&arguments, layout)?;
    Ok(text)
}

fn assign_indices(
    layout: &mut Layout,
    views: &[usize],
    rules: Option<SlotRules>,
    full_tables: &[ArgumentTable],
    slots: &mut Slots<ArgumentTable>,
) {
    let mut order = Vec::from_iter(0..views.len());
    if rules == Some(SlotRules::Sdl3) {
        order.sort_by_key(|place| !layout.bindings[*place].is(BindingKind::UniformBuffer));
    }
    for place in order {
        let shared = layout.bindings[views[place]].metal_index;
        let is_used = views.iter().zip(&layout.bindings).any(|(view, other)| *view == views[place] && other.used);
        let binding = &mut layout.bindings[place];
        let count = binding.count;
        let mut take = |table| (is_used || !full_tables.contains(&table)).then(|| slots.take(table, 0, count));
        binding.metal_index = shared.or_else(|| take(ArgumentTable::of(binding)));
        if binding.is(BindingKind::CombinedImageSampler) {
            binding.metal_sampler_index = binding.slot.or_else(|| take(ArgumentTable::of_sampler(binding)));
        } else if binding.is(BindingKind::Sampler) {
            // SDL binds a sampler with every sampled texture, whether or not the code has one there.
            binding.metal_index = binding.slot.or(binding.metal_index);
        }
    }
}

/// Returns the buffers that atomics on images may turn out to need.
fn bind_one_by_one(
    compiler: &mut Compiler<Msl>,
    model: ExecutionModel,
    bindings: &[Binding],
    mut next_buffer: impl FnMut() -> u32,
) -> Result<Vec<Binding>, Message> {
    let mut atomic_buffers = Vec::new();
    for (label, binding) in (0..).zip(bindings) {
        let mut target = bind_target(binding);
        if may_have_atomics(binding) {
            target.buffer = next_buffer();
            atomic_buffers.push(atomic_buffer(binding, target.buffer));
        }
        let address = ResourceBinding::Qualified { set: 0, binding: label };
        compiler.add_resource_binding(model, address, &target).map_err(failure)?;
    }
    Ok(atomic_buffers)
}

fn list_helpers(arguments: &[Argument], mut atomic_buffers: Vec<Binding>, layout: &mut Layout) {
    let buffers = || arguments.iter().filter(|argument| argument.table == ArgumentTable::Buffer);
    for argument in buffers().filter(|argument| HELPERS.contains(&argument.name)) {
        layout.bindings.push(Binding { metal_index: Some(argument.index), ..helper_buffer(argument.name, &[]) });
    }
    atomic_buffers.retain(|buffer| buffers().any(|argument| Some(argument.index) == buffer.metal_index));
    layout.bindings.extend(atomic_buffers);
}
