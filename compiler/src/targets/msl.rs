//! Metal. Each stage has its own small tables, so indices are dense, in order of set and binding.

use std::num::NonZeroU32;

use shaderd_proto::{Binding, Layout};
use spirv_cross2::compile::CompilableTarget;
use spirv_cross2::compile::msl::{BindTarget, MslVersion, ResourceBinding};
use spirv_cross2::targets::Msl;

use super::cross::{Slots, by_address, is_buffer, model, open, reason};
use super::interface::{Route, Target, Translation};
use crate::Stage;

const DEFAULT_VERSION: u32 = 24;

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
    let mut slots = Slots::new();
    for binding in &mut layout.bindings {
        binding.metal_index = Some(slots.take(table(binding), 0, binding.count));
        binding.metal_sampler_index =
            (binding.kind == "combined_image_sampler").then(|| slots.take(Table::Sampler, 0, binding.count));
    }
    let (stage, mut compiler) = (model(module)?, open::<Msl>(module).map_err(reason)?);
    for bindings in by_address(&layout.bindings) {
        let index =
            |wanted| bindings.iter().find(|binding| table(binding) == wanted).and_then(|binding| binding.metal_index);
        let sampler = index(Table::Sampler).or(bindings[0].metal_sampler_index).unwrap_or(0);
        let (buffer, texture) = (index(Table::Buffer).unwrap_or(0), index(Table::Texture).unwrap_or(0));
        let target = BindTarget { buffer, texture, sampler, count: NonZeroU32::new(bindings[0].count) };
        let address = ResourceBinding::Qualified { set: bindings[0].set, binding: bindings[0].binding };
        compiler.add_resource_binding(stage, address, &target).map_err(reason)?;
    }
    let push_index = slots.take(Table::Buffer, 0, 1);
    layout.push_constants.iter_mut().for_each(|block| block.metal_index = Some(push_index));
    let target = BindTarget { buffer: push_index, texture: 0, sampler: 0, count: None };
    compiler.add_resource_binding(stage, ResourceBinding::PushConstantBuffer, &target).map_err(reason)?;

    let (mut settings, version) = (Msl::options(), options.version.unwrap_or(DEFAULT_VERSION));
    settings.version = MslVersion { major: version / 10, minor: version % 10, patch: 0 };
    settings.texture_buffer_native = version >= 21;
    settings.buffer_size_buffer_index = push_index + 1;
    let artifact = compiler.compile(&settings).map_err(reason)?;
    if artifact.buffer_requirements().needs_buffer_size_buffer {
        let (name, kind) = (BUFFER_SIZES.to_owned(), "uniform_buffer".to_owned());
        layout.bindings.push(Binding {
            name,
            kind,
            count: 1,
            used: true,
            metal_index: Some(push_index + 1),
            ..Binding::default()
        });
    }
    if let Some(name) = artifact.cleansed_entry_point_name(layout.entry_point.as_str(), stage).map_err(reason)? {
        layout.entry_point = name.to_string();
    }
    Ok(artifact.to_string())
}

fn table(binding: &Binding) -> Table {
    match binding.kind.as_str() {
        "sampler" => Table::Sampler,
        "acceleration_structure" => Table::Buffer,
        _ if is_buffer(binding) => Table::Buffer,
        _ => Table::Texture,
    }
}
