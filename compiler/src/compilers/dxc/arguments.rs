//! The command line that dxc would be given.

use super::options::{Dxc, DxcTarget};
use crate::compilers::refused_options::{self, RefusedOptions};
use crate::emitted::hlsl::FIRST_WITH_16_BIT_TYPES;
use crate::options::{DEFAULT_SHADER_MODEL, FIRST_WITH_LIBRARIES, SHADER_MODEL_FOR_SPIRV};
use crate::{BufferLayout, FrontOptions, Language, MatrixOrder, Refusal, Request, Stage};

const REFUSED: &RefusedOptions = &[
    ("-T* -spirv -metal -fspv-target-env=*", "set the target's `format`, `version` or `env` instead"),
    ("-E* --", "set the shader's `entry` instead"),
    (
        "-F* -P -M -MD -MF* -H -Vi -Cc -Lx -Ni -No -Odump -ast-dump* -fcgl -dumpbin -link -recompile -verify* -ftime-* \
         -print-* -fspv-print-all -extractrootsignature -getprivate* -help* --help -? --version -encoding \
         -fdiagnostics-format=*",
        "shaderd takes only the code from DXC; run dxc by hand for this",
    ),
    ("-external* -setprivate* -setrootsignature*", "it would read files that the cache can't track"),
];

/// With these options, DXC reads the sources from the disk once more.
const REFUSED_FOR_SPIRV: &RefusedOptions =
    &[("-Zi -Zs -fspv-debug=*source -fspv-debug=rich", "set the target's `debug` instead")];

/// With these flags the PDB's name is a hash of all that it holds, so no two variants' differ under one name.
const DEBUG_FLAGS: [&str; 3] = ["-Zi", "-Zss", "-Qsource_in_debug_module"];

/// These warnings depend on comments and indentation, which are in no key.
const SPACING_WARNINGS_OFF: [&str; 3] = ["-Wno-comment", "-Wno-empty-body", "-Wno-trigraphs"];

/// The starts of the options with which no line, column or comment is known to reach a result, and no macro is read
/// but by the preprocessor.
const BLIND_TO_POSITIONS: &str = "-D -I -O -G -HV -Zp -Wno- -WX -Vd -no-warnings -Qstrip_ -enable- -disable- -denorm -pack \
    -all-resources-bound -all_resources_bound -res-may-alias -res_may_alias -auto-binding-space -validator-version \
    -default-linkage -export -ffinite-math-only -fno-finite-math-only -flegacy-resource-reservation -fvk- -fspv-reflect \
    -fspv-extension= -fspv-entrypoint-name= -fspv-preserve- -fspv-use- -fspv-flatten- -fspv-reduce- -fspv-enable-";

const LAYOUT_OPTIONS: [&str; 3] = ["-fvk-use-gl-layout", "-fvk-use-scalar-layout", "-fvk-use-dx-layout"];

const FIRST_WITH_MESHES: u32 = 65;

/// DXC itself refuses an option that it does not know.
pub fn check(args: &[String], output: DxcTarget) -> Result<(), Refusal> {
    if let Some(slashed) = args.iter().find(|argument| argument.starts_with('/') && argument.rfind('/') == Some(0)) {
        return Err(Refusal { problem: format!("`args` can't hold `{slashed}`"), hint: "start an option with `-`" });
    }
    if let Some(stray) = stray_word(args) {
        let problem = format!("`args` has `{stray}`, which is neither an option nor the value of one");
        return Err(Refusal { problem, hint: "name files in `source`, and give each option a string of its own" });
    }
    refused_options::check("dxc", args, REFUSED)?;
    if output == DxcTarget::Spirv { refused_options::check("dxc", args, REFUSED_FOR_SPIRV) } else { Ok(()) }
}

/// Whether DXC is sure to put no position and no comment into what it writes.
pub fn hides_positions(dxc: &Dxc, options: &FrontOptions) -> bool {
    let is_blind = |option: &String| BLIND_TO_POSITIONS.split_whitespace().any(|start| option.starts_with(start));
    !options.debug && dxc.args.iter().filter(|argument| argument.starts_with('-')).all(is_blind)
}

/// Finds an argument that DXC would take for one more source. It compiles only the last.
fn stray_word(args: &[String]) -> Option<&String> {
    let is_source = |word: &str| Language::from_file_name(word) != Language::Glsl;
    let follows_option = |index: usize| index > 0 && matches!(args[index - 1].as_str(), "-D" | "-I");
    let is_stray = |(index, word): &(usize, &String)| {
        !word.starts_with('-') && (*index == 0 || (is_source(word) && !follows_option(*index)))
    };
    args.iter().enumerate().find(is_stray).map(|(_, word)| word)
}

/// Refuses the arguments that would give a PDB another name or form.
pub fn check_beside_debug(args: &[String]) -> Result<(), Refusal> {
    refused_options::check("dxc", args, &[("-Zs -Zsb", "`debug` chooses the form of the PDB; remove one of the two")])
}

/// All arguments but the source and the defines. Where the manifest's own `args` say something else, they win.
pub fn settings(dxc: &Dxc, options: &FrontOptions, request: &Request) -> Vec<String> {
    let mut arguments = vec!["-T".to_owned(), profile(dxc, options.stage)];
    if !options.stage.traces_rays() {
        arguments.extend(["-E".to_owned(), options.entry.replace('.', "::")]);
    }
    arguments.extend(SPACING_WARNINGS_OFF.map(str::to_owned));
    if !dxc.optimizes {
        arguments.push("-Od".to_owned());
    }
    if dxc.hlsl.matrix_order == MatrixOrder::Row && !dxc.has_argument("-Zpc") {
        arguments.push("-Zpr".to_owned());
    }
    if dxc.hlsl.has_16_bit_types {
        arguments.push("-enable-16bit-types".to_owned());
    }
    if dxc.output == DxcTarget::Spirv {
        arguments.extend(spirv_flags(dxc, options).split(' ').map(str::to_owned));
    } else if options.debug {
        arguments.extend(DEBUG_FLAGS.map(str::to_owned));
    }
    for folder in &request.include {
        arguments.extend(["-I".to_owned(), if folder.is_empty() { ".".to_owned() } else { folder.to_string() }]);
    }
    arguments.extend_from_slice(&dxc.args);
    arguments
}

/// The shader model of DXIL if the target names none.
pub fn usual_model(stage: Stage) -> u32 {
    match stage {
        Stage::Task | Stage::Mesh => FIRST_WITH_MESHES,
        _ if stage.traces_rays() => FIRST_WITH_LIBRARIES,
        _ => DEFAULT_SHADER_MODEL,
    }
}

fn profile(dxc: &Dxc, stage: Stage) -> String {
    let kind = match stage {
        Stage::Vertex => "vs",
        Stage::TessControl => "hs",
        Stage::TessEvaluation => "ds",
        Stage::Geometry => "gs",
        Stage::Fragment => "ps",
        Stage::Compute => "cs",
        Stage::Task => "as",
        Stage::Mesh => "ms",
        _ => "lib",
    };
    let model = dxc.shader_model.unwrap_or(if dxc.output == DxcTarget::Spirv {
        SHADER_MODEL_FOR_SPIRV
    } else if dxc.hlsl.has_16_bit_types {
        usual_model(stage).max(FIRST_WITH_16_BIT_TYPES)
    } else {
        usual_model(stage)
    });
    format!("{kind}_{}_{}", model / 10, model % 10)
}

fn spirv_flags(dxc: &Dxc, options: &FrontOptions) -> String {
    let environment = match options.spirv.minor {
        ..=2 => "vulkan1.0",
        3 => "vulkan1.1",
        4 => "vulkan1.1spirv1.4",
        5 => "vulkan1.2",
        _ => "vulkan1.3",
    };
    let mut flags = format!("-spirv -fspv-target-env={environment}");
    flags += match dxc.hlsl.buffer_layout {
        _ if LAYOUT_OPTIONS.iter().any(|option| dxc.has_argument(option)) => "",
        Some(BufferLayout::Standard) => " -fvk-use-gl-layout",
        Some(BufferLayout::Scalar) => " -fvk-use-scalar-layout",
        Some(BufferLayout::D3d) => " -fvk-use-dx-layout",
        None => "",
    };
    if options.debug {
        flags += " -fspv-debug=vulkan";
    }
    if dxc.is_translated && options.stage == Stage::Fragment {
        flags += " -fvk-use-dx-position-w";
    }
    flags + &dxc.hlsl.register_shifts.flags(|option, shift| shift > 0 && !dxc.has_argument(option))
}
