//! Optimised, valid SPIR-V with its layout: the SPIR-V target, and the input of the others.

pub mod capabilities;
mod passes;
mod tools;

use shaderd_native::spirv_tools::{self, Rules};
use shaderd_proto::{Layout, Member};

pub use self::passes::run_passes;
pub use self::tools::{can_optimize, unknown_extension, validate};
use crate::intermediate::Form;
use crate::spirv::module::Module;
use crate::spirv::reflect::{self, dxc, hlsl, merge};
use crate::spirv::rewrite::draw_bases::{self, Base, Supply};
use crate::spirv::rewrite::{debug_info, interface};
use crate::{BackOptions, DropInOutput, Format, Intermediate, Message, Optimize, Topic};

pub fn prepare(
    intermediate: &Intermediate,
    options: &BackOptions,
    warnings: &mut Vec<Message>,
) -> Result<(Module, Layout), Message> {
    let mut original = Module::parse(&intermediate.code)?;
    if matches!(intermediate.form, Form::Spirv | Form::HlslSpirv) {
        original = debug_info::with_members_placed(original);
    }
    if options.draws_start_at_zero {
        original = draw_bases::supplied(&original, &Base::BOTH, Supply::Zero);
    }
    // The optimiser can make valid but wrong code of what is not valid. These compilers can't be patched.
    let is_doubtful = matches!(intermediate.form, Form::DescribedSpirv { .. } | Form::OutsideSpirv { .. });
    if is_doubtful && options.optimize != Optimize::None && can_optimize(&original) {
        tools::validate_by(Rules::BeforeOptimizer, &original, options.vulkan_minor())
            .map_err(|reason| explain_overlap(reason, false))?;
    }
    let is_final = matches!(options.format, Format::Spirv | Format::Binary);
    let is_finished = is_final && matches!(intermediate.form, Form::DxcSpirv { .. });
    let legalize = matches!(intermediate.form, Form::HlslSpirv);
    let mut optimize =
        |module: &Module| if is_finished { Ok(None) } else { optimize(module, options, legalize, warnings) };
    // A library of SPIR-V is shipped whole, but is described and translated as its one entry point.
    let mut library = None;
    if original.entry_points().count() > 1
        && let Some(function) = own_function(&intermediate.form, &original)
    {
        let whole = optimize(&original)?.unwrap_or_else(|| original.clone());
        library = Some(whole).filter(|_| is_final);
        original = one_entry_point(&original, function, options)?;
    }
    let optimized = optimize(&original).map_err(|reason| explain_overlap(reason, legalize))?;
    let found = reflect::layout(&original, optimized.as_ref().unwrap_or(&original))?;
    let layout = match &intermediate.form {
        Form::HlslSpirv => hlsl::as_declared(found),
        Form::DxcSpirv { declared, .. } => dxc::as_declared(found, declared),
        Form::DescribedSpirv { declared, .. } => merge::merge(declared, found)?,
        Form::Spirv | Form::OutsideSpirv { .. } | Form::Final(_) | Form::Dxil { .. } => found,
    };
    // D3D packs a member into the padding of an array's last element on purpose.
    if !matches!(intermediate.form, Form::HlslSpirv | Form::DxcSpirv { .. }) {
        let bound = layout.bindings.iter().filter_map(|binding| binding.block.as_ref()).map(|block| &block.members);
        for members in bound.chain(layout.push_constants.iter().map(|block| &block.members)) {
            check_overlaps(members)?;
        }
    }
    Ok((library.or(optimized).unwrap_or(original), layout))
}

/// D3D's rules let a member follow a matrix in the register of its last vector.
fn explain_overlap(reason: String, has_d3d_offsets: bool) -> Message {
    if !reason.contains("overlaps previous member") {
        reason.into()
    } else if has_d3d_offsets {
        let problem = "a member of a constant buffer lies in the padding of a matrix, which Vulkan forbids";
        Message::unsupported(problem, "move it, or give it a `packoffset`")
    } else {
        Message::error(format!("two members of a buffer overlap, so check the offsets that it states; {reason}"))
    }
}

/// The entry point that a module with several is built for.
fn own_function(form: &Form, library: &Module) -> Option<u32> {
    match form {
        Form::OutsideSpirv { function } | Form::DxcSpirv { function, .. } => Some(*function),
        Form::DescribedSpirv { declared, .. } => {
            library.entry_points().find(|entry| entry.name == declared.entry_point).map(|entry| entry.function)
        }
        _ => None,
    }
}

fn one_entry_point(library: &Module, function: u32, options: &BackOptions) -> Result<Module, String> {
    let module = interface::with_one_entry_point(library, function);
    Ok(interface::without_stray_variables(&run_passes(&module, options, "--eliminate-dead-functions")?))
}

/// What follows an array keeps the offset that a specialization constant's default gives it, and glslang places what
/// follows `a[N * 2]` as if the array had one element. The validator can't tell.
fn check_overlaps(members: &[Member]) -> Result<(), Message> {
    let overlaps = |[array, next]: &&[Member; 2]| (array.offset..end_of_data(array)).contains(&next.offset);
    if let Some([array, next]) = members.array_windows().find(overlaps) {
        let problem = format!("`{}` lies inside `{}`", next.name, array.name);
        return Err(Message::unsupported(problem, "put an array that a specialization constant sizes last"));
    }
    members.iter().try_for_each(|member| check_overlaps(&member.members))
}

/// Under scalar rules, the next member may start in the padding of an array's last struct.
fn end_of_data(member: &Member) -> u64 {
    let Some(in_last) = member.members.iter().map(end_of_data).max() else { return member.offset + member.size };
    member.offset + member.array_stride.map_or(0, |stride| member.size.saturating_sub(stride)) + in_last
}

/// The code as glslc or glslang would write it.
pub fn for_drop_in(
    intermediate: &Intermediate,
    options: &BackOptions,
    output: DropInOutput,
    warnings: &mut Vec<Message>,
) -> Result<Vec<u8>, String> {
    if matches!(intermediate.form, Form::Final(_)) {
        return Ok(intermediate.code.clone());
    }
    let mut module = Module::parse(&intermediate.code)?;
    let legalize = matches!(intermediate.form, Form::HlslSpirv) && !output.never_legalizes;
    if legalize || output.strips || options.optimize != Optimize::None {
        module = optimize(&module, options, legalize, warnings)?.unwrap_or(module);
    }
    if output.assembly {
        return spirv_tools::disassemble(&module.words, options.vulkan_minor());
    }
    Ok(module.to_bytes())
}

fn not_optimized(reason: String) -> Message {
    Message::warning(format!("not optimised: {reason}")).about(Topic::NotOptimized)
}

/// Optimises and validates a module. Returns `None` if the original is to be used as it is.
fn optimize(
    original: &Module,
    options: &BackOptions,
    legalize: bool,
    warnings: &mut Vec<Message>,
) -> Result<Option<Module>, String> {
    let flags = passes::flags(options, original.stage(), legalize);
    let unknown = unknown_extension(original);
    let obstacle = unknown.clone().or_else(|| tools::unknown_to_optimizer(original));
    if let Some(name) = &obstacle
        && !flags.is_empty()
    {
        warnings.push(not_optimized(format!("the linked SPIRV-Tools does not know {name}")));
    }
    if unknown.is_some() {
        return Ok(None);
    }
    if flags.is_empty() || obstacle.is_some() {
        validate(original, options.vulkan_minor())?;
        return Ok(None);
    }
    // What ships is what gets validated. Only if that fails is the input checked too, to place the blame.
    match run_and_validate(original, options, &flags) {
        Ok(module) => Ok(Some(module)),
        Err(reason) if legalize => Err(reason),
        Err(reason) => {
            validate(original, options.vulkan_minor())?;
            warnings.push(not_optimized(format!("the optimiser failed: {}", tools::without_ids(&reason))));
            Ok(None)
        }
    }
}

fn run_and_validate(original: &Module, options: &BackOptions, flags: &str) -> Result<Module, String> {
    let run = |flags: &str| run_passes(original, options, flags).map(debug_info::mended_after_optimizer);
    let mut module = run(flags)?;
    if options.optimize != Optimize::None {
        module = capabilities::trim(module, options)?;
    }
    let mut verdict = validate(&module, options.vulkan_minor());
    // The pass takes away some that are needed, such as `Float16` beside 16-bit storage.
    if verdict.is_err() && flags.contains(passes::TRIM) {
        module = run(&flags.replace(passes::TRIM, ""))?;
        verdict = validate(&module, options.vulkan_minor());
    }
    verdict.map(|()| module)
}
