//! The command line that slangc would be given.

use super::like_dxc;
use super::options::Slang;
use crate::compilers::refused_options::{self, RefusedOptions};
use crate::options::{DEFAULT_SHADER_MODEL, FIRST_WITH_LIBRARIES, SHADER_MODEL_FOR_SPIRV};
use crate::{
    BufferLayout, Format, FrontOptions, Language, MatrixOrder, ProjectPath, Refusal, RegisterShifts, Request, Stage,
    Version,
};

const REFUSED: &RefusedOptions = &[
    ("-target -emit-cpu-via-* -emit-spirv-via-glsl -whole-program", "set the target's `format` instead"),
    (
        "-entry -stage -lang -module-name -specialize --",
        "set the shader's `entry`, `stage`, `language` or `types` instead",
    ),
    (
        "-o -depfile -reflection-json -separate-debug-info* -coverage-manifest-output -source-embed-* -doc -save-* -dump-* \
         -emit-ir -E -output-* -no-codegen -skip-codegen -h -help* --help -v -version -get-* -report-*",
        "shaderd takes only the code from Slang; run slangc by hand for this",
    ),
    (
        "-r -load-* -extract-repro -repro-* -file-system -compile-core-module -spirv-core-grammar",
        "it would read files that the cache can't track",
    ),
    (
        "-pass-through -default-downstream-compiler -embed-downstream-ir -X* -llvm-* *-path",
        "to run another compiler, describe it in `[compilers]`",
    ),
    ("-diagnostic-color -enable-experimental-rich-diagnostics", "shaderd shows the diagnostics itself"),
];

/// What Slang writes unless it is told otherwise.
const USUAL_SPIRV: Version = Version { minor: 5 };

/// The numbers of warnings.
const OLD_SPIRV: u32 = 50011;
const OVERLAP: u32 = 39001;
const REGISTER_WITHOUT_SHIFT: u32 = 39029;

/// Slang ranks these by itself, whatever their order.
const LAYOUT_OPTIONS: [&str; 5] = [
    "-fvk-use-scalar-layout",
    "-force-glsl-scalar-layout",
    "-fvk-use-dx-layout",
    "-fvk-use-gl-layout",
    "-fvk-use-c-layout",
];

/// The starts of the options with which no line, column or comment is known to reach the code.
const BLIND_TO_POSITIONS: &str = "-D -I -O -W -warnings- -fvk- -fspv-reflect -force-glsl-scalar-layout -matrix-layout- \
    -capability -profile -fp-mode -floating-point-mode -denorm-mode- -std -ignore-capabilities -restrictive-capability-check \
    -zero-initialize -default-image-format-unknown -enable-effect-annotations -experimental-feature \
    -unscoped-enum";

/// What Slang itself writes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SlangTarget {
    Spirv,
    Hlsl,
    Metal,
    Wgsl,
    Cuda,
    Cpp,
}

impl SlangTarget {
    pub fn of(format: Format) -> Self {
        match format {
            Format::Spirv | Format::Glsl | Format::Essl | Format::Binary => Self::Spirv,
            Format::Hlsl | Format::Dxil => Self::Hlsl,
            Format::Msl => Self::Metal,
            Format::Wgsl => Self::Wgsl,
            Format::Cuda => Self::Cuda,
            Format::Cpp => Self::Cpp,
        }
    }

    /// As slangc's `-target` spells it.
    fn name(self) -> &'static str {
        match self {
            Self::Spirv => "spirv",
            Self::Hlsl => "hlsl",
            Self::Metal => "metal",
            Self::Wgsl => "wgsl",
            Self::Cuda => "cuda",
            Self::Cpp => "cpp",
        }
    }
}

/// Slang itself refuses an option that it does not know.
pub fn check(args: &[String]) -> Result<(), Refusal> {
    refused_options::check("slangc", args, REFUSED)
}

/// Whether Slang is sure to put no position and no comment into what it writes.
pub fn hides_positions(slang: &Slang, options: &FrontOptions) -> bool {
    let is_blind = |option: &String| BLIND_TO_POSITIONS.split(' ').any(|start| option.starts_with(start));
    let has_debug_info = options.debug && SlangTarget::of(slang.format) == SlangTarget::Spirv;
    !has_debug_info && slang.args.iter().filter(|argument| argument.starts_with('-')).all(is_blind)
}

/// The option of `args` that turns on Slang's own optimiser of SPIR-V. The last level is the one that counts.
pub fn optimizer_option(slang: &Slang) -> Option<&String> {
    let level = slang.args.iter().rfind(|argument| argument.starts_with("-O"))?;
    let is_on = !matches!(level.as_str(), "-O0" | "-Onone") && SlangTarget::of(slang.format) == SlangTarget::Spirv;
    if is_on { Some(level) } else { None }
}

/// Whether buffers are to get DXC's offsets. Only SPIR-V can, since GL can't express them.
pub fn wants_dxc_offsets(slang: &Slang) -> bool {
    slang.imitates_dxc
        && slang.format == Format::Spirv
        && slang.hlsl.buffer_layout.is_none()
        && !has_layout_option(slang)
}

fn has_layout_option(slang: &Slang) -> bool {
    slang.args.iter().any(|argument| LAYOUT_OPTIONS.contains(&argument.as_str()))
}

/// All arguments but the source and its entry point. The manifest's own `args` come last, so they win.
pub fn settings(slang: &Slang, options: &FrontOptions, request: &Request) -> Vec<String> {
    let mut arguments: Vec<String> = target_flags(slang, options).split(' ').map(str::to_owned).collect();
    for folder in &request.include {
        arguments.extend(["-I".to_owned(), if folder.is_empty() { ".".to_owned() } else { folder.to_string() }]);
    }
    if slang.language == Language::Hlsl {
        arguments.extend(["-D__HLSL__=1", "-D__SLANG__=0"].map(str::to_owned));
    }
    arguments.extend(slang.respelling().arguments());
    if slang.imitates_dxc {
        let is_spirv = SlangTarget::of(slang.format) == SlangTarget::Spirv;
        let macros = like_dxc::macros(options, shader_model(slang, options), is_spirv).into_iter();
        let not_given = macros.filter(|(name, _)| !request.defines.contains_key(name));
        arguments.extend(not_given.map(|(name, value)| format!("-D{name}={value}")));
    }
    arguments.extend(request.defines.iter().map(|(name, value)| format!("-D{name}={value}")));
    if slang.imitates_dxc && slang.format == Format::Spirv {
        // Slang subtracts the base from these, and DXC does not.
        for (id, built_in) in [("VertexID", "SV_VulkanVertexID"), ("InstanceID", "SV_VulkanInstanceID")] {
            let spellings = [id.to_owned(), id.to_uppercase(), id.replace("ID", "Id")];
            arguments.extend(spellings.map(|id| format!("-DSV_{id}={built_in}")));
        }
    }
    arguments.extend_from_slice(&slang.args);
    arguments
}

/// HLSL is read as Slang too, which has the scopes of HLSL 2021. Otherwise the variable of a `for` would outlive its loop.
pub fn source(path: &ProjectPath) -> Vec<String> {
    let path = if path.starts_with('-') { format!("./{path}") } else { path.to_string() };
    vec!["-lang".to_owned(), "slang".to_owned(), path]
}

pub fn entry_point(options: &FrontOptions) -> Vec<String> {
    ["-entry", &options.entry, "-stage", stage_name(options.stage)].map(str::to_owned).into()
}

/// Slang's names of the stages, in the order of `SlangStage`, which counts from 1.
pub const STAGES: [(Stage, &str); 14] = [
    (Stage::Vertex, "vertex"),
    (Stage::TessControl, "hull"),
    (Stage::TessEvaluation, "domain"),
    (Stage::Geometry, "geometry"),
    (Stage::Fragment, "fragment"),
    (Stage::Compute, "compute"),
    (Stage::RayGeneration, "raygeneration"),
    (Stage::Intersection, "intersection"),
    (Stage::AnyHit, "anyhit"),
    (Stage::ClosestHit, "closesthit"),
    (Stage::Miss, "miss"),
    (Stage::Callable, "callable"),
    (Stage::Mesh, "mesh"),
    (Stage::Task, "amplification"),
];

fn stage_name(stage: Stage) -> &'static str {
    STAGES.iter().find(|(known, _)| *known == stage).expect("the table has every stage").1
}

/// Whether the variant is part of a library, for which Slang takes every entry point that the source marks.
pub fn is_in_library(slang: &Slang, options: &FrontOptions) -> bool {
    slang.is_library && options.stage.traces_rays()
}

pub fn shader_model(slang: &Slang, options: &FrontOptions) -> u32 {
    match slang.shader_model {
        Some(model) => model,
        None if SlangTarget::of(slang.format) == SlangTarget::Spirv => SHADER_MODEL_FOR_SPIRV,
        None if is_in_library(slang, options) => FIRST_WITH_LIBRARIES,
        None => DEFAULT_SHADER_MODEL,
    }
}

fn target_flags(slang: &Slang, options: &FrontOptions) -> String {
    let target = SlangTarget::of(slang.format);
    let mut flags = format!("-enable-machine-readable-diagnostics -target {}", target.name());
    flags += match slang.hlsl.matrix_order {
        MatrixOrder::Column => " -matrix-layout-column-major",
        MatrixOrder::Row => " -matrix-layout-row-major",
    };
    if target == SlangTarget::Spirv {
        // Slang's own optimiser is another library, which not every package of it has. The back end runs ours.
        flags += &format!(" -O0 -capability spirv_1_{}", options.spirv.minor);
        // A capability only raises the version. Slang calls those before 1.3 experimental.
        if options.spirv < USUAL_SPIRV && !slang.args.iter().any(|argument| argument == "-profile") {
            flags += &format!(" -profile spirv_1_{} -warnings-disable {OLD_SPIRV}", options.spirv.minor);
        }
        if slang.hlsl.bindings_may_overlap {
            flags += &format!(" -warnings-disable {OVERLAP},{REGISTER_WITHOUT_SHIFT}");
        }
        flags += match slang.hlsl.buffer_layout {
            _ if has_layout_option(slang) => "",
            Some(BufferLayout::Scalar) => " -fvk-use-scalar-layout",
            Some(BufferLayout::D3d) => " -fvk-use-dx-layout",
            Some(BufferLayout::Standard) | None => "",
        };
        if slang.format == Format::Spirv && (slang.imitates_dxc || is_in_library(slang, options)) {
            flags += " -fvk-use-entrypoint-name";
        }
        if options.stage == Stage::Fragment && !(slang.format == Format::Spirv && slang.imitates_dxc) {
            flags += " -fvk-use-dx-position-w";
        }
        if options.debug {
            flags += " -g2";
        }
    } else {
        flags += " -line-directive-mode none";
    }
    if target == SlangTarget::Hlsl {
        let model = shader_model(slang, options);
        flags += &format!(" -profile sm_{}_{}", model / 10, model % 10);
    }
    if shifts_registers(slang) {
        flags += &slang.hlsl.register_shifts.flags(|_, _| true);
    }
    flags
}

pub fn shifts_registers(slang: &Slang) -> bool {
    matches!(SlangTarget::of(slang.format), SlangTarget::Spirv | SlangTarget::Wgsl)
        && slang.hlsl.register_shifts != RegisterShifts::default()
}
