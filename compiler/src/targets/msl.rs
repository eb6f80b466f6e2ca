//! Metal. Each stage has its own small tables, so indices are dense, in order of set and binding.

use std::num::NonZeroU32;

use shaderd_proto::{Binding, BindingKind, Layout};
use spirv_cross2::compile::CompilableTarget;
use spirv_cross2::compile::msl::{BindTarget, MslVersion, ResourceBinding};
use spirv_cross2::targets::Msl;

use super::cross::{Slots, by_address, execution_model, open, reason};
use super::interface::{Route, Target, Translation};
use crate::Stage;

const DEFAULT_VERSION: u32 = 24;
const FIRST_WITH_TEXTURE_BUFFERS: u32 = 21;

/// Where SPIRV-Cross expects the byte lengths of the storage buffers, as `uint`s at their own indices.
const BUFFER_SIZES: &str = "spvBufferSizeConstants";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Table {
    Buffer,
    Texture,
    Sampler,
}

pub const MSL: Target = Target {
    extension: "metal",
    versions: &["2.0", "2.1", "2.2", "2.3", "2.4", "3.0", "3.1", "3.2"],
    has_stage: |stage| matches!(stage, Stage::Vertex | Stage::Task | Stage::Mesh | Stage::Fragment | Stage::Compute),
    preferred_spirv: None,
    route: Route::Translated(translate),
};

fn translate(translation: &Translation, layout: &mut Layout) -> Result<String, String> {
    let Translation { module, options, .. } = *translation;
    if layout.capabilities.iter().any(|name| name == "Float64") {
        return Err("Metal has no `double`".to_owned());
    }
    let push_index = assign_indices(layout);
    let buffer_sizes_index = push_index + 1;

    let model = execution_model(module)?;
    let mut compiler = open::<Msl>(module).map_err(reason)?;
    for bindings in by_address(&layout.bindings) {
        let address = ResourceBinding::Qualified { set: bindings[0].set, binding: bindings[0].binding };
        compiler.add_resource_binding(model, address, &bind_target(bindings)).map_err(reason)?;
    }
    let target = BindTarget { buffer: push_index, texture: 0, sampler: 0, count: None };
    compiler.add_resource_binding(model, ResourceBinding::PushConstantBuffer, &target).map_err(reason)?;

    let version = options.version.unwrap_or(DEFAULT_VERSION);
    let mut settings = Msl::options();
    settings.version = MslVersion { major: version / 10, minor: version % 10, patch: 0 };
    settings.texture_buffer_native = version >= FIRST_WITH_TEXTURE_BUFFERS;
    settings.buffer_size_buffer_index = buffer_sizes_index;
    let artifact = compiler.compile(&settings).map_err(reason)?;
    if artifact.buffer_requirements().needs_buffer_size_buffer {
        layout.bindings.push(Binding {
            name: BUFFER_SIZES.to_owned(),
            kind: BindingKind::UniformBuffer.into(),
            count: 1,
            used: true,
            metal_index: Some(buffer_sizes_index),
            ..Binding::default()
        });
    }
    if let Some(name) = artifact.cleansed_entry_point_name(layout.entry_point.as_str(), model).map_err(reason)? {
        layout.entry_point = name.to_string();
    }
    Ok(artifact.to_string())
}

/// Returns the index of the push constants, which come after the other buffers.
fn assign_indices(layout: &mut Layout) -> u32 {
    let mut slots = Slots::new();
    for binding in &mut layout.bindings {
        binding.metal_index = Some(slots.take(table(binding), 0, binding.count));
        binding.metal_sampler_index = if binding.is(BindingKind::CombinedImageSampler) {
            Some(slots.take(Table::Sampler, 0, binding.count))
        } else {
            None
        };
    }
    let push_index = slots.take(Table::Buffer, 0, 1);
    for block in &mut layout.push_constants {
        block.metal_index = Some(push_index);
    }
    push_index
}

/// The indices of the bindings at one address.
fn bind_target(bindings: &[Binding]) -> BindTarget {
    let index_in = |wanted| bindings.iter().find(|binding| table(binding) == wanted)?.metal_index;
    BindTarget {
        buffer: index_in(Table::Buffer).unwrap_or(0),
        texture: index_in(Table::Texture).unwrap_or(0),
        sampler: index_in(Table::Sampler).or(bindings[0].metal_sampler_index).unwrap_or(0),
        count: NonZeroU32::new(bindings[0].count),
    }
}

fn table(binding: &Binding) -> Table {
    match binding.known_kind() {
        Some(BindingKind::Sampler) => Table::Sampler,
        Some(BindingKind::UniformBuffer | BindingKind::StorageBuffer | BindingKind::AccelerationStructure) => {
            Table::Buffer
        }
        _ => Table::Texture,
    }
}
