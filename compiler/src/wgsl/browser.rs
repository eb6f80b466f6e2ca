//! Holds WGSL that a compiler has written to what browsers accept.

use naga::valid::Capabilities;
use naga::{AddressSpace, Expression, Module, SampleLevel, Statement, TypeInner};
use shaderd_proto::Layout;

use super::reading::{self, Checked, Fault};
use super::uniformity;
use crate::emitted::pattern;
use crate::{Message, reflect};

/// WebGPU with its optional features. The rest of naga's are wgpu's own.
pub const CAPABILITIES: Capabilities = Capabilities::IMMEDIATES
    .union(Capabilities::PRIMITIVE_INDEX)
    .union(Capabilities::CLIP_DISTANCES)
    .union(Capabilities::STORAGE_TEXTURE_16BIT_NORM_FORMATS)
    .union(Capabilities::MULTISAMPLED_SHADING)
    .union(Capabilities::DUAL_SOURCE_BLENDING)
    .union(Capabilities::CUBE_ARRAY_TEXTURES)
    .union(Capabilities::SUBGROUP)
    .union(Capabilities::SHADER_FLOAT16)
    .union(Capabilities::TEXTURE_EXTERNAL)
    .union(Capabilities::LINEAR_INTERPOLATION);

/// The sampler of a combined one is this far past its texture. WebGPU allows binding numbers below 1000.
pub const SAMPLER_SHIFT: u32 = 500;

/// The uniform buffer in which the host says where a draw starts. It is in group 0, at the last binding that is allowed.
pub const DRAW_BUFFER: &str = "shaderd_draw";
pub const DRAW_BINDING: u32 = 999;

pub struct Written {
    pub text: String,
    /// As read from the text.
    pub layout: Layout,
}

/// Checks the text of one entry point, and adds the directives that browsers need.
pub fn finish(text: &str) -> Result<Written, Message> {
    match reading::check(text, CAPABILITIES) {
        Ok(Checked { module, info, .. }) => {
            if text.contains("Barrier(") && uniformity::has_divergent_barrier(&module) {
                return Err(Message::unsupported(
                    "a barrier depends on a condition that WGSL can't prove to be the same in the whole workgroup",
                    "compute the condition from uniforms, read-only buffers and the workgroup's id alone",
                ));
            }
            let layout = reflect::naga::layout(&module, Some(&info), 0);
            Ok(Written { text: with_directives(text, &module), layout })
        }
        Err(fault) => match reading::declarations(text) {
            Some(module) if fault.is_gap => {
                Ok(Written { text: text.to_owned(), layout: reflect::naga::layout(&module, None, 0) })
            }
            Some(module) => Err(explain(&module, fault)),
            None if text.contains(": array<texture") || text.contains(": array<sampler") => {
                Err(Message::unsupported("it has an array of resources", "bind each by itself"))
            }
            None => Err(Message::not_on_target(describe(&fault))),
        },
    }
}

/// Says in the source's terms why a module is not valid.
pub fn explain(module: &Module, fault: Fault) -> Message {
    for (_, global) in module.global_variables.iter() {
        let name = global.name.as_deref().unwrap_or_default();
        if global.space == AddressSpace::Immediate && fault.text.contains("immediate") {
            let problem = "the push constants hold what WGSL's immediate data can't, such as an array";
            return Message::unsupported(problem, "make them a uniform buffer");
        }
        if matches!(module.types[global.ty].inner, TypeInner::BindingArray { .. }) {
            return Message::unsupported(format!("`{name}` is an array of resources"), "bind each by itself");
        }
    }
    if fault.text.contains("cannot be used for user-defined entry point inputs or outputs") {
        return Message::unsupported("an input or output is not a scalar or a vector", "pass a matrix as its columns");
    }
    if fault.text.contains("Base type") {
        return Message::unsupported("it has an array of resources", "bind each by itself");
    }
    if fault.text.contains("forbidden at this stage") {
        return Message::unsupported(
            "it takes a derivative or samples with no level outside a fragment",
            "give the level",
        );
    }
    if let Some(scalar) = pattern!(r"Using `(\w+)` values").captures(&fault.text) {
        return Message::not_on_target(format!("WGSL has no `{}`", &scalar[1]));
    }
    if fault.text.contains("conflict with other resource") {
        return Message::unsupported(
            "two resources share a binding",
            "give each its own, or for HLSL set `register_shifts`",
        );
    }
    if fault.text.contains("Comparison sampling mismatch") {
        let way_out = "declare it as a depth texture, such as Slang's `DepthTexture2D`";
        return Message::unsupported("a texture that is compared must be a depth texture", way_out);
    }
    Message::not_on_target(describe(&fault))
}

/// The last of naga's causes names the feature. Its numbers for expressions and types mean nothing to a reader.
fn describe(fault: &Fault) -> String {
    let cause = fault.text.rsplit(" is invalid: ").next().unwrap_or_default();
    let words = cause.split(' ').filter(|word| !word.starts_with('['));
    format!("the compiler has written no valid WGSL for it ({})", Vec::from_iter(words).join(" "))
}

/// Other languages allow derivatives and subgroup operations under any condition. WGSL must be told to.
fn with_directives(text: &str, module: &Module) -> String {
    let entry_functions = module.entry_points.iter().map(|entry| &entry.function);
    let functions: Vec<_> = module.functions.iter().map(|(_, function)| function).chain(entry_functions).collect();
    let expressions = || functions.iter().flat_map(|function| function.expressions.iter()).map(|(_, each)| each);
    let is_straight = |statement: &Statement| {
        !matches!(
            statement,
            Statement::Block(_) | Statement::If { .. } | Statement::Switch { .. } | Statement::Loop { .. }
        )
    };
    let has_branches = !functions.iter().all(|function| function.body.iter().all(is_straight));
    let has_derivatives = expressions().any(|expression| {
        matches!(
            expression,
            Expression::Derivative { .. }
                | Expression::ImageSample { level: SampleLevel::Auto | SampleLevel::Bias(_), .. }
        )
    });
    let has_subgroup_operations = expressions().any(|expression| {
        matches!(expression, Expression::SubgroupBallotResult | Expression::SubgroupOperationResult { .. })
    });
    let has_subgroups = has_subgroup_operations
        || ["@builtin(subgroup_", "@builtin(num_subgroups"].iter().any(|each| text.contains(each));
    let directives = [
        (has_subgroups, "enable subgroups;\n"),
        (has_branches && has_subgroup_operations, "diagnostic(off, subgroup_uniformity);\n"),
        (has_branches && has_derivatives, "diagnostic(off, derivative_uniformity);\n"),
    ];
    let missing = directives.into_iter().filter(|(is_needed, directive)| *is_needed && !text.contains(directive));
    missing.map(|(_, directive)| directive).chain([text]).collect()
}
