//! The optimiser's passes, as spirv-opt's flags.

use shaderd_native::spirv_tools;

use crate::spirv::module::Module;
use crate::{BackOptions, Format, Optimize, Stage};

pub const TRIM: &str = "--trim-capabilities";

/// What `-O` does, in about three quarters of its time. That sweeps for dead code eight times, and this twice.
const PERFORMANCE: [&str; 5] = [
    // Make one function.
    "--wrap-opkill --eliminate-dead-branches --merge-return --inline-entry-points-exhaustive --eliminate-dead-functions",
    // Turn its variables into values.
    "--private-to-local --eliminate-local-single-block --eliminate-local-single-store --scalar-replacement=0 \
     --convert-local-access-chains --eliminate-local-single-block --eliminate-local-single-store --ssa-rewrite \
     --eliminate-dead-code-aggressive",
    // Unroll the loops that ask for it.
    "--ccp --loop-unroll --eliminate-dead-branches --merge-blocks --simplify-instructions",
    // The arrays that those loops indexed can now become values too.
    "--scalar-replacement=0 --convert-local-access-chains --eliminate-local-single-block \
     --eliminate-local-single-store --ssa-rewrite",
    // Tidy up.
    "--simplify-instructions --redundancy-elimination --eliminate-dead-branches --vector-dce \
     --eliminate-dead-inserts --if-conversion --copy-propagate-arrays --reduce-load-size \
     --eliminate-dead-code-aggressive --merge-blocks --local-redundancy-elimination --simplify-instructions",
];

pub fn run_passes(module: &Module, options: &BackOptions, flags: &str) -> Result<Module, String> {
    Module::parse(&spirv_tools::optimize(&module.words, options.vulkan_minor(), flags)?)
}

/// The optimiser's flags for these options, which are empty if the code is to be left as it is.
pub fn flags(options: &BackOptions, stage: Option<Stage>, legalize: bool) -> String {
    let is_final = matches!(options.format, Format::Spirv | Format::Binary);
    let passes = match options.optimize {
        Optimize::None => "",
        // This drops unused members of blocks, which would move the others in any language without explicit offsets.
        Optimize::Size if is_final => &format!("-Os {TRIM}"),
        // The drop-ins give their models' code, and the translators and the mending of debug info are made for `-O`'s.
        Optimize::Performance if is_final && !options.debug && options.drop_in.is_none() => {
            &format!("{} {TRIM}", PERFORMANCE.join(" "))
        }
        Optimize::Size | Optimize::Performance => &format!("-O {TRIM}"),
    };
    // Like glslc, optimised SPIR-V loses its names. The layout keeps them.
    let strips = options.drop_in.map_or(is_final && !options.debug && !passes.is_empty(), |output| output.strips);
    let strip = if strips { "--strip-debug" } else { "" };
    let legalize = if legalize { "--legalize-hlsl" } else { "" };
    let mut flags = format!("{strip} {legalize} {passes}").trim().to_owned();
    if flags.is_empty() {
        return flags;
    }
    // The stages share an argument buffer, so each needs all of its members.
    if options.conventions.argument_buffers || options.drop_in.is_some_and(|output| output.preserves_bindings) {
        flags += " --preserve-bindings";
    }
    // D3D links a stage's inputs by their order, so those that it does not read must stay.
    let is_fed = stage.is_some_and(|stage| Stage::Vertex < stage && stage <= Stage::Fragment);
    if matches!(options.format, Format::Hlsl | Format::Dxil) && is_fed {
        return format!("--preserve-interface {flags}");
    }
    flags
}
