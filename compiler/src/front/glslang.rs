//! GLSL and HLSL, by glslang.

use shaderd_native::glslang::{self, Dialect, Include, Job, Resolver, Switches};

use super::glslang_log::Wording;
use super::{Form, Intermediate, glslang_log, glslc};
use crate::source::{find_include, read_root};
use crate::{Compiler, FrontOptions, MatrixOrder, Outcome, RegisterShifts, Request, Sources, Stage, UnitText};

/// glslc turns this on unasked, and sources rely on that.
pub const ENABLE_INCLUDES: &str = "#extension GL_GOOGLE_include_directive : enable\n";

pub fn compile_files(options: &FrontOptions, request: &Request, sources: &mut dyn Sources) -> Outcome<Intermediate> {
    let source = match read_root(request, sources) {
        Ok(source) => source,
        Err(error) => return Outcome::of(Err(error), Vec::new()),
    };
    // After an error glslang carries on, so headers that include each other twice would take 2^depth steps.
    let (mut too_deep, mut includes) = (false, 0);
    let mut resolve = |include: Include| {
        too_deep |= include.depth > request.max_include_depth;
        if too_deep {
            return Err(format!(
                "includes nest more than {} deep (`limits.include_depth`); do headers include each other with no guard?",
                request.max_include_depth
            ));
        }
        includes += 1;
        if includes > request.max_includes {
            return Err(format!(
                "the source has more than {} includes in all (`limits.includes`)",
                request.max_includes
            ));
        }
        let (path, source) =
            find_include(request, sources, include.header, include.quoted.then_some(include.includer))?;
        Ok((path, source.text().clone()))
    };
    // glslang refuses a directive on a last line that has no end.
    let text =
        if source.text().ends_with('\n') { source.text().clone() } else { format!("{}\n", source.text()).into() };
    compile(options, &request.source, &request.define_lines(), &text, &mut resolve)
}

pub fn compile_unit(options: &FrontOptions, unit: &UnitText) -> Outcome<Intermediate> {
    compile(options, "unit", &unit.defines, &unit.code, &mut |_| Err("a unit has no includes".to_owned()))
}

fn compile(
    options: &FrontOptions,
    name: &str,
    defines: &str,
    source: &str,
    resolve: &mut Resolver,
) -> Outcome<Intermediate> {
    let (dialect, preamble, switches) = match &options.compiler {
        Compiler::Hlsl(hlsl) => {
            let RegisterShifts { t, s, b, u } = hlsl.register_shifts;
            let order = if hlsl.matrix_order == MatrixOrder::Row { "#pragma pack_matrix(row_major)\n" } else { "" };
            let mapped = Switches { map_registers: true, auto_bind: true, auto_locations: true, ..Switches::default() };
            (Dialect::Hlsl, order, Switches { shifts: [t, s, b, u], ..mapped })
        }
        Compiler::OpenGl { .. } => (Dialect::OpenGl, ENABLE_INCLUDES, Switches::default()),
        _ => (Dialect::Vulkan, ENABLE_INCLUDES, Switches::default()),
    };
    let job = Job {
        source,
        name,
        preamble: &[defines, preamble].concat(),
        stage: stage(options.stage),
        vulkan_minor: options.vulkan.minor,
        spirv_minor: options.spirv.minor,
        debug: if options.debug { glslang::Debug::Full } else { glslang::Debug::None },
        dialect,
        entry: &options.entry,
        switches,
    };
    if let Compiler::Glslc(settings) = &options.compiler {
        return glslc::compile(job, options, settings, resolve);
    }
    let form = if dialect == Dialect::Hlsl { Form::HlslSpirv } else { Form::Spirv };
    let mut outcome = glslang_log::outcome(glslang::compile(&job, resolve), Wording::Tidied);
    // The plan has read that attribute.
    outcome.messages.retain(|message| message.text != "'shader' : unrecognized attribute");
    // For HLSL this is only a warning, and the code is an empty function.
    if outcome.messages.iter().any(|message| message.text.ends_with("Entry point not found")) {
        outcome = Outcome::failure(format!("there is no function `{}`; set `entry` in the manifest", options.entry));
    }
    outcome.map(|code| Intermediate { code, form })
}

pub fn stage(stage: Stage) -> glslang::Stage {
    match stage {
        Stage::Vertex => glslang::Stage::Vertex,
        Stage::TessControl => glslang::Stage::TessControl,
        Stage::TessEvaluation => glslang::Stage::TessEvaluation,
        Stage::Geometry => glslang::Stage::Geometry,
        Stage::Fragment => glslang::Stage::Fragment,
        Stage::Compute => glslang::Stage::Compute,
        Stage::Task => glslang::Stage::Task,
        Stage::Mesh => glslang::Stage::Mesh,
        Stage::RayGeneration => glslang::Stage::RayGen,
        Stage::Intersection => glslang::Stage::Intersect,
        Stage::AnyHit => glslang::Stage::AnyHit,
        Stage::ClosestHit => glslang::Stage::ClosestHit,
        Stage::Miss => glslang::Stage::Miss,
        Stage::Callable => glslang::Stage::Callable,
    }
}
