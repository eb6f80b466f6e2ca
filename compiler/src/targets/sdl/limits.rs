//! What SDL asks of a shader besides its slots. The numbers and the features are those of SDL 3.4.

use shaderd_proto::{BindingKind, Layout};

use crate::spirv::reflect::locations;
use crate::{BackOptions, Format, Message, Stage};

/// The range of each uniform buffer's descriptor in Vulkan.
const UNIFORM_BYTES_IN_VULKAN: u64 = 4096;
/// The size of the buffers that uniforms are pushed into.
const UNIFORM_BYTES: u64 = 32768;
const VERTEX_ATTRIBUTES: usize = 16;
const COLOR_TARGETS: u32 = 8;

/// Those that need no feature in Vulkan, and those of `shaderClipDistance`, `sampleRateShading` and `imageCubeArray`.
const CAPABILITIES: &str = "Shader Matrix Sampled1D Image1D SampledBuffer ImageBuffer ImageQuery DerivativeControl \
    StorageImageExtendedFormats ClipDistance SampleRateShading InterpolationFunction ImageCubeArray SampledCubeArray";

pub fn check(layout: &Layout, stage: Stage, options: &BackOptions) -> Result<(), Message> {
    if let Some(block) = layout.push_constants.iter().find(|block| block.used) {
        let problem = format!("`{}` is a block of push constants, which SDL does not have", block.name);
        return Err(Message::unsupported(problem, "make it a uniform buffer"));
    }
    check_uniform_sizes(layout, options.format)?;
    let attributes = layout.inputs.iter().filter(|input| input.used).map(|input| locations(input).len());
    if stage == Stage::Vertex && attributes.sum::<usize>() > VERTEX_ATTRIBUTES {
        let problem = format!("it reads more than the {VERTEX_ATTRIBUTES} vertex attributes that SDL allows");
        return Err(Message::unsupported(problem, "read some from a storage buffer"));
    }
    if stage == Stage::Fragment
        && let Some(output) = layout.outputs.iter().find(|output| output.used && locations(output).end > COLOR_TARGETS)
    {
        let problem = format!("`{}` is past the {COLOR_TARGETS} colour targets that SDL allows", output.name);
        return Err(Message::unsupported(problem, "give it a lower location"));
    }
    // A list in the manifest says what the host has enabled.
    if options.format == Format::Spirv && options.capabilities.is_none() {
        check_capabilities(layout)?;
    }
    Ok(())
}

fn check_uniform_sizes(layout: &Layout, format: Format) -> Result<(), Message> {
    let limit = if format == Format::Spirv { UNIFORM_BYTES_IN_VULKAN } else { UNIFORM_BYTES };
    for binding in layout.bindings.iter().filter(|binding| binding.used && binding.is(BindingKind::UniformBuffer)) {
        if let Some(block) = binding.block.as_ref().filter(|block| block.size > limit) {
            let problem =
                format!("the uniform buffer `{}` has {} bytes, and SDL binds only {limit}", binding.name, block.size);
            return Err(Message::unsupported(problem, "make it a read-only storage buffer"));
        }
    }
    Ok(())
}

fn check_capabilities(layout: &Layout) -> Result<(), Message> {
    // Subgroup operations come with the version of Vulkan, which `env` vouches for.
    let is_enabled =
        |name: &str| name.starts_with("GroupNonUniform") || CAPABILITIES.split(' ').any(|each| each == name);
    let Some(lacking) = layout.capabilities.iter().find(|name| !is_enabled(name)) else { return Ok(()) };
    let in_source = if lacking.ends_with("WithoutFormat") {
        "give each writable image a format, as `[[vk::image_format(\"rgba8\")]]` or `layout(rgba8)` does"
    } else {
        "do without it"
    };
    Err(Message::unsupported(
        format!("it needs {lacking}, whose feature SDL does not enable in Vulkan"),
        &format!(
            "{in_source}, or enable the feature with `SDL_GPUVulkanOptions` and set the target's `capabilities = {:?}`",
            layout.capabilities
        ),
    ))
}
