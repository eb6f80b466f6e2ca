//! WGSL by naga, after any directives, imports and conditions have been resolved.

mod blocks;
mod directives;
mod file;
mod modules;
mod overrides;
mod survey;
mod wesl;

use std::collections::BTreeSet;

use naga::back::{pipeline_constants, spv};
use naga::valid::{Capabilities, ModuleInfo};
use serde::{Deserialize, Serialize};
use shaderd_proto::{Binding, Image, Layout};
use spirv::Capability;

pub use self::directives::MODULES;
use self::wesl::Linked;
use crate::interface::Configure;
use crate::intermediate::{Form, bare_layout};
use crate::languages::wgsl::lines::without_comments;
use crate::languages::wgsl::reading::{self, Checked, Fault};
use crate::message::with_causes;
use crate::spirv::module::Module;
use crate::spirv::rewrite::{plain_types, sample_mask};
use crate::{
    Compiler, Description, Feature, Fingerprint, Format, FrontOptions, Intermediate, Language, Message, Outcome,
    Refusal, Request, Settings, Sources, Survey, Topic,
};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Naga {
    /// The target is WGSL too.
    as_text: bool,
}

impl Configure for Naga {
    const DESCRIPTION: Description = Description {
        name: "naga",
        title: "naga",
        languages: &[Language::Wgsl],
        default_for: &[Language::Wgsl],
        own_formats: &[Format::Wgsl],
        has_profiles: false,
        library: None,
    };

    fn configure(settings: &Settings) -> Result<Self, Refusal> {
        Ok(Self { as_text: settings.format == Format::Wgsl })
    }
}

impl Compiler for Naga {
    fn compile(&self, options: &FrontOptions, request: &Request, sources: &mut dyn Sources) -> Outcome<Intermediate> {
        let mut warnings = Vec::new();
        let result = compile(options, self.as_text, request, sources, &mut warnings);
        Outcome::of(result, warnings)
    }

    fn fingerprint_rules(&self, _: &FrontOptions) -> Option<Language> {
        Some(Language::Wgsl)
    }

    fn fingerprint(&self, options: &FrontOptions, request: &Request, sources: &mut dyn Sources) -> Option<Fingerprint> {
        let linked = Linked::new(&options.entry, request, sources).ok()?;
        let code = without_comments(&linked.text)?;
        let mut hasher = blake3::Hasher::new();
        // The text is then the artifact, or is in its debug info.
        let keeps_text = self.as_text || options.debug;
        hasher.update(if keeps_text { &linked.text } else { &code }.as_bytes());

        // The layout has the names that things were declared with, and a define sets the override of its name.
        let is_in_name =
            |character: char| character.is_ascii_alphanumeric() || character == '_' || !character.is_ascii();
        for name in BTreeSet::from_iter(code.split(|character| !is_in_name(character))) {
            let declared = linked.declared_name(name);
            hasher.update(format!("\0{declared}\0{:?}", request.defines.get(declared)).as_bytes());
        }
        Some(Fingerprint::opaque(request, hasher.finalize().into()))
    }

    fn supports(&self, feature: Feature) -> bool {
        !self.as_text
            && matches!(feature, Feature::Debug | Feature::FormatVersion | Feature::SpirvVersion | Feature::BackEnd)
    }

    fn survey(&self, _: &FrontOptions, request: &Request, sources: &mut dyn Sources) -> Survey {
        survey::survey(request, sources)
    }
}

fn compile(
    options: &FrontOptions,
    as_text: bool,
    request: &Request,
    sources: &mut dyn Sources,
    warnings: &mut Vec<Message>,
) -> Result<Intermediate, Message> {
    let mut linked = Linked::new(&options.entry, request, sources)?;
    let mut checked = reading::check(&linked.text, Capabilities::all());
    if as_text
        && let Ok(Checked { module, .. }) = &checked
        && let Some(text) = overrides::with_defaults(module, &linked, request)?
    {
        // Its spans would not be those of the source.
        checked = Ok(reading::check(&text, Capabilities::all()).map_err(|fault| fault.text)?);
        linked.text = text;
    }
    let Checked { module, info, text } = match checked {
        Ok(checked) => checked,
        Err(fault) if fault.is_gap && as_text => return pass_on(linked, &fault, options, request, warnings),
        Err(fault) if fault.is_gap => {
            let refusal = Message::not_on_target(format!("naga can't translate this ({})", fault.text));
            return Err(linked.locate(refusal, fault.span));
        }
        Err(fault) => return Err(linked.locate(Message::error(fault.text), fault.span)),
    };
    let mut layout = layout(&module, Some(&info), &linked, options)?;
    if as_text {
        return Ok(Intermediate { code: linked.text.into_bytes(), form: Form::Final(layout) });
    }

    layout.specialization_constants.clear();
    let is_external = |binding: &&Binding| binding.used && binding.image.as_ref().is_some_and(Image::external);
    if let Some(binding) = layout.bindings.iter().find(is_external) {
        let problem = format!("`{}` is a `texture_external`, which only WGSL has", binding.name);
        return Err(Message::unsupported(problem, "use a `texture_2d<f32>` for other targets"));
    }
    let code = write_spirv(module, &text, &linked, options, request)?;
    Ok(Intermediate { code, form: Form::DescribedSpirv { declared: layout, metal_varyings: Default::default() } })
}

fn entry_index(module: &naga::Module, options: &FrontOptions) -> Result<usize, String> {
    let index = module.entry_points.iter().position(|entry| entry.name == options.entry);
    index.ok_or_else(|| format!("there is no entry point `{}`", options.entry))
}

fn layout(
    module: &naga::Module,
    info: Option<&ModuleInfo>,
    linked: &Linked,
    options: &FrontOptions,
) -> Result<Layout, String> {
    let mut layout = crate::languages::wgsl::reflect::layout(module, info, entry_index(module, options)?);
    layout.stage = options.stage.name().to_owned();
    linked.restore_names(&mut layout);
    Ok(layout)
}

/// Browsers know more WGSL than naga does, so the text goes to them unchecked.
fn pass_on(
    mut linked: Linked,
    fault: &Fault,
    options: &FrontOptions,
    request: &Request,
    warnings: &mut Vec<Message>,
) -> Result<Intermediate, Message> {
    let mut module = reading::declarations(&linked.text);
    let missing = match module {
        Some(_) => "its layout counts every resource as used",
        None => "its layout has only the stage and the entry point",
    };
    let text = format!("naga can't read this, so it is passed on unchecked, and {missing} ({})", fault.text);
    warnings.push(linked.locate(Message::warning(text).about(Topic::Caveat), fault.span));
    if let Some(name) = overrides::first_defined(&linked, request) {
        let problem = format!("naga can't read the declarations, so the define `{name}` can't set its override");
        let declared = module.ok_or_else(|| Message::unsupported(problem, "set that when you make the pipeline"))?;
        linked.text = overrides::with_defaults(&declared, &linked, request)?.unwrap_or(linked.text);
        module = reading::declarations(&linked.text);
    }
    let layout = module.map_or_else(|| Ok(bare_layout(options)), |module| layout(&module, None, &linked, options))?;
    Ok(Intermediate { code: linked.text.into_bytes(), form: Form::Final(layout) })
}

fn write_spirv(
    mut module: naga::Module,
    text: &str,
    linked: &Linked,
    options: &FrontOptions,
    request: &Request,
) -> Result<Vec<u8>, Message> {
    // What only other entry points use may have no SPIR-V.
    let index = entry_index(&module, options)?;
    let entry = module.entry_points.swap_remove(index);
    let stage = entry.stage;
    module.entry_points = vec![entry];
    naga::compact::compact(&mut module, naga::compact::KeepUnused::No);
    let info = reading::validate(&module, Capabilities::all()).map_err(|fault| fault.text)?;

    let values = overrides::values(&module, linked, request)?;
    let processed = pipeline_constants::process_overrides(&module, &info, Some((stage, &options.entry)), &values);
    let (module, info) = processed.map_err(|error| {
        Message::unsupported(with_causes(&error), "outside WGSL, an override needs a default or a define of its name")
    })?;

    let pipeline = spv::PipelineOptions { shader_stage: stage, entry_point: options.entry.clone() };
    let debug_info =
        spv::DebugInfo { source_code: text, file_name: &request.source, language: spv::SourceLanguage::WGSL };
    let settings = spv::Options {
        lang_version: (1, options.spirv.minor),
        flags: spv::WriterFlags::DEBUG | spv::WriterFlags::LABEL_VARYINGS,
        force_loop_bounding: false,
        capabilities: Some(capabilities()),
        debug_info: options.debug.then_some(debug_info),
        ..spv::Options::default()
    };
    let words = spv::write_vec(&module, &info, &settings, Some(&pipeline)).map_err(|error| with_causes(&error))?;
    Ok(plain_types::apply(&sample_mask::as_array(Module { words })).to_bytes())
}

/// naga packs bytes with 8-bit integers if it may. WGSL does not ask that of a device, and most targets have none.
fn capabilities() -> naga::FastHashSet<Capability> {
    let all = (0..=u32::from(u16::MAX)).filter_map(Capability::from_u32);
    let is_optional = |capability: &Capability| matches!(capability, Capability::Int8 | Capability::DotProduct);
    all.filter(|capability| !is_optional(capability)).collect()
}
