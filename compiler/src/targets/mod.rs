//! The table of targets, and the back end that leads to each. A target is a module with a [`Target`], and a line below.

mod cross;
mod descriptors;
mod dxil;
mod glsl;
mod hlsl;
mod interface;
mod msl;
mod sdl;
mod sizes;
mod untranslated;
mod wgsl;

use shaderd_proto::Layout;

pub use self::descriptors::fits_combined_sampler;
pub use self::interface::{Finisher, Target};
use self::interface::{Route, Translation};
use crate::intermediate::Form;
use crate::spirv::module::Module;
use crate::spirv::optimizer::{self, capabilities};
use crate::spirv::rewrite::position;
use crate::{
    Artifact, BackOptions, Conventions, Format, Intermediate, Message, Note, Optimize, Outcome, Pdb, SlotRules, Stage,
};

pub fn target(format: Format) -> &'static Target {
    match format {
        Format::Spirv => &untranslated::SPIRV,
        Format::Glsl => &glsl::GLSL,
        Format::Essl => &glsl::ESSL,
        Format::Msl => &msl::MSL,
        Format::Hlsl => &hlsl::HLSL,
        Format::Wgsl => &wgsl::WGSL,
        Format::Cuda => &untranslated::CUDA,
        Format::Cpp => &untranslated::CPP,
        Format::Dxil => &dxil::DXIL,
        Format::Binary => &untranslated::BINARY,
    }
}

/// Optimises, validates and translates what a compiler gave.
pub fn back(intermediate: &Intermediate, options: &BackOptions) -> Outcome<Artifact> {
    let mut warnings = Vec::new();
    let artifact = if let Some(output) = options.drop_in {
        let code = optimizer::for_drop_in(intermediate, options, output, &mut warnings);
        code.map(|code| Artifact { code, layout: b"{}".to_vec(), pdb: None }).map_err(Message::from)
    } else {
        emit(intermediate, options, &mut warnings).or_else(|error| emit_unoptimized(intermediate, options).ok_or(error))
    };
    Outcome::of(artifact, warnings)
}

/// The optimiser can turn code that naga reads into code that it does not.
fn emit_unoptimized(intermediate: &Intermediate, options: &BackOptions) -> Option<Artifact> {
    if options.format != Format::Wgsl || options.optimize == Optimize::None {
        return None;
    }
    emit(intermediate, &BackOptions { optimize: Optimize::None, ..options.clone() }, &mut Vec::new()).ok()
}

fn emit(intermediate: &Intermediate, options: &BackOptions, warnings: &mut Vec<Message>) -> Result<Artifact, Message> {
    let target = target(options.format);
    if let Form::Dxil { layout, pdb } = &intermediate.form {
        return Ok(artifact(intermediate.code.clone(), layout.clone(), pdb.clone(), options));
    }
    if let Form::Final(layout) = &intermediate.form {
        if matches!(target.route, Route::Spirv) {
            return Err(Message::error("the compiler's output is not SPIR-V; set the target's `format = \"binary\"`"));
        }
        if options.conventions != Conventions::default() {
            let problem = "the target's settings for a renderer work by changing SPIR-V, and this compiler writes none";
            return Err(Message::unsupported(
                problem,
                "turn them off in the shader's table, and do the same in its source",
            ));
        }
        return finish(intermediate.code.clone(), layout.clone(), options);
    }
    let (module, mut layout) = optimizer::prepare(intermediate, options, warnings)?;
    capabilities::check(&layout.capabilities, options)?;
    let is_from_glsl = matches!(intermediate.form, Form::Spirv | Form::OutsideSpirv { .. });
    let module = keep_conventions(module, options, is_from_glsl, &mut layout)?;
    if options.format == Format::Spirv {
        descriptors::check(&layout, is_from_glsl)?;
    }
    let text = match target.route {
        Route::Spirv | Route::Opaque => return finish(module.to_bytes(), layout, options),
        Route::Translated(translate) => {
            let has_indices_of_dxc = matches!(intermediate.form, Form::DxcSpirv { .. } | Form::HlslSpirv);
            let translation = Translation { module: &module, options, is_from_glsl, has_indices_of_dxc };
            check_extensions(&module).and_then(|()| translate(&translation, &mut layout))
        }
        Route::CompilerOnly => Err(Message::not_on_target("it is not made from SPIR-V")),
    };
    let mut text =
        text.and_then(check_complete).map_err(|error| explain(error, target, &layout).while_writing(options.format))?;
    if let Form::DescribedSpirv { metal_varyings, .. } = &intermediate.form {
        for (location, name) in metal_varyings {
            text = text.replace(&format!("[[user(locn{location})"), &format!("[[user({name})"));
        }
    }
    finish(text.into_bytes(), layout, options)
}

/// Applies the renderer's conventions that need a change to the SPIR-V. The translators apply the rest.
fn keep_conventions(
    mut module: Module,
    options: &BackOptions,
    is_from_glsl: bool,
    layout: &mut Layout,
) -> Result<Module, Message> {
    let conventions = options.conventions;
    if conventions.moves_positions() {
        if module.stage() == Some(Stage::Mesh) {
            let problem = "`flip_y` and `depth_range` can't change the positions of a mesh shader";
            return Err(Message::unsupported(problem, "turn them off in its table, and convert in the source"));
        }
        module = position::convert(&module, conventions.flip_y, conventions.depth_range);
    }
    match conventions.slots {
        Some(SlotRules::Sdl3) => sdl::rebind(&module, layout, options, is_from_glsl),
        None => Ok(module),
    }
}

/// Refuses an extension that the linked SPIRV-Tools does not know, since the translators are no newer.
fn check_extensions(module: &Module) -> Result<(), Message> {
    match optimizer::unknown_extension(module) {
        Some(name) => Err(Message::not_on_target(format!("it needs the extension {name}"))),
        None => Ok(()),
    }
}

/// SPIRV-Cross writes a comment for an instruction that it does not know, and carries on.
fn check_complete(text: String) -> Result<String, Message> {
    let Some((_, rest)) = text.split_once("// unimplemented ") else { return Ok(text) };
    let what = rest.lines().next().unwrap_or_default();
    let op = what.strip_prefix("op ").and_then(|number| spirv::Op::from_u32(number.parse().ok()?));
    let name = op.map_or_else(|| what.to_owned(), |op| format!("`Op{op:?}`"));
    Err(Message::not_on_target(format!("SPIRV-Cross does not translate {name}")))
}

/// A translator that meets something it has never heard of says so in its own terms.
fn explain(error: Message, target: &Target, layout: &Layout) -> Message {
    let lacking = layout.capabilities.iter().filter(|name| (target.lacks)(name));
    let lacking: Vec<&str> = lacking.map(String::as_str).collect();
    if lacking.is_empty() || error.is_unsupported() {
        return error;
    }
    let mut refusal = Message::not_on_target(format!("it needs what SPIR-V calls {}", lacking.join(" and ")));
    refusal.add_note(Note::new(&error.text));
    refusal
}

fn finish(code: Vec<u8>, mut layout: Layout, options: &BackOptions) -> Result<Artifact, Message> {
    if options.format == Format::Msl {
        msl::limits::check(&layout).map_err(|error| error.while_writing(options.format))?;
    }
    let (code, pdb) = match target(options.format).finisher {
        Some(Finisher { finish, .. }) => {
            finish(code, &mut layout, options).map_err(|error| error.while_writing(options.format))?
        }
        None => (code, None),
    };
    Ok(artifact(code, layout, pdb, options))
}

fn artifact(code: Vec<u8>, mut layout: Layout, pdb: Option<Pdb>, options: &BackOptions) -> Artifact {
    sizes::add_binding_sizes(&mut layout, options.format);
    let mut layout = serde_json::to_vec_pretty(&layout).expect("a layout is plain data");
    layout.push(b'\n');
    Artifact { code, layout, pdb }
}
