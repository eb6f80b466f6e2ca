//! Holds WGSL that a compiler has written to what browsers accept.

use std::error::Error;

use naga::valid::{
    Capabilities, EntryPointError, ExpressionError, ImmediateError, LiteralError, TypeError, VaryingError, WidthError,
};
use naga::{AddressSpace, Expression, Module, SampleLevel, Statement, TypeInner};
use shaderd_proto::Layout;

use super::reading::{self, Checked, Fault};
use super::uniformity;
use crate::Message;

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
    /// The layout that was read from the text.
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
            let layout = super::reflect::layout(&module, Some(&info), 0);
            Ok(Written { text: with_directives(text, &module), layout })
        }
        Err(fault) => match reading::declarations(text) {
            Some(module) if fault.is_gap => {
                Ok(Written { text: text.to_owned(), layout: super::reflect::layout(&module, None, 0) })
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
        if global.space == AddressSpace::Immediate && fault.causes().any(|cause| cause.is::<ImmediateError>()) {
            let problem = "the push constants hold what WGSL's immediate data can't, such as an array";
            return Message::unsupported(problem, "make them a uniform buffer");
        }
        if matches!(module.types[global.ty].inner, TypeInner::BindingArray { .. }) {
            return Message::unsupported(format!("`{name}` is an array of resources"), "bind each by itself");
        }
    }
    fault.causes().find_map(explain_cause).unwrap_or_else(|| Message::not_on_target(describe(&fault)))
}

fn explain_cause(cause: &(dyn Error + 'static)) -> Option<Message> {
    use EntryPointError as Entry;
    use ExpressionError as Operation;

    // naga leaves an error out of the chain where another only wraps it.
    let (entry, operation, of_type) = (cause.downcast_ref(), cause.downcast_ref(), cause.downcast_ref());
    let (problem, way_out) = match (entry, operation, of_type) {
        (Some(Entry::Result(varying) | Entry::Argument(_, varying)), ..)
            if matches!(varying, VaryingError::NotIOShareableType(_)) =>
        {
            ("an input or output is not a scalar or a vector", "pass a matrix as its columns")
        }
        (Some(Entry::ForbiddenStageOperations), ..) => {
            ("it takes a derivative or samples with no level outside a fragment", "give the level")
        }
        (Some(Entry::BindingCollision(_)), ..) => {
            ("two resources share a binding", "give each its own, or for HLSL set `register_shifts`")
        }
        (_, Some(Operation::ComparisonSamplingMismatch { .. }), _) => (
            "a texture that is compared must be a depth texture",
            "declare it as a depth texture, such as Slang's `DepthTexture2D`",
        ),
        (_, Some(Operation::InvalidBaseType(_)), _) | (.., Some(TypeError::InvalidArrayBaseType(_))) => {
            ("it has an array of resources", "bind each by itself")
        }
        (_, Some(Operation::Literal(LiteralError::Width(width))), _) | (.., Some(TypeError::WidthError(width))) => {
            let WidthError::MissingCapability { name, .. } = width else { return None };
            return Some(Message::not_on_target(format!("WGSL has no `{name}`")));
        }
        _ => return None,
    };
    Some(Message::unsupported(problem, way_out))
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
