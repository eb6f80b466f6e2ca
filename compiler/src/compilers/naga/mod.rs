//! WGSL by naga, after WESL has resolved any imports and conditions.

mod survey;
mod wesl;

use naga::back::{PipelineConstants, pipeline_constants, spv};
use naga::valid::ModuleInfo;
use serde::{Deserialize, Serialize};
use shaderd_proto::Layout;

use self::wesl::Linked;
use crate::interface::Configure;
use crate::intermediate::Form;
use crate::message::with_causes;
use crate::source::read_root;
use crate::{
    Compiler, Description, Format, FrontOptions, Intermediate, Language, Message, Outcome, Refusal, Request, Settings,
    Sources, Survey, reflect,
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
        has_link_time_axes: false,
        library: None,
    };

    fn configure(settings: &Settings) -> Result<Self, Refusal> {
        Ok(Self { as_text: settings.format == Format::Wgsl })
    }
}

impl Compiler for Naga {
    fn compile(&self, options: &FrontOptions, request: &Request, sources: &mut dyn Sources) -> Outcome<Intermediate> {
        Outcome::of(compile(options, self.as_text, request, sources), Vec::new())
    }

    fn survey(&self, _: &FrontOptions, request: &Request, sources: &mut dyn Sources) -> Survey {
        match read_root(request, sources) {
            Ok(source) => survey::survey(&source, request),
            Err(error) => Survey::unreadable(&error.text),
        }
    }
}

fn compile(
    options: &FrontOptions,
    as_text: bool,
    request: &Request,
    sources: &mut dyn Sources,
) -> Result<Intermediate, Message> {
    let linked = Linked::new(read_root(request, sources)?, &options.entry, request, sources)?;
    let module = parse(&linked)?;
    let info = validate(&module, &linked)?;
    let index = module.entry_points.iter().position(|entry| entry.name == options.entry);
    let index = index.ok_or_else(|| format!("there is no entry point `{}`", options.entry))?;
    let mut layout = Layout { stage: options.stage.name().to_owned(), ..reflect::naga::layout(&module, &info, index) };
    linked.restore_names(&mut layout);
    if as_text {
        return Ok(Intermediate { code: linked.text.into_bytes(), form: Form::Final(layout) });
    }

    layout.specialization_constants.clear();
    let stage = module.entry_points[index].stage;
    let code = write_spirv(&module, &info, stage, &linked.text, options, request)?;
    Ok(Intermediate { code, form: Form::DescribedSpirv(layout) })
}

fn parse(linked: &Linked) -> Result<naga::Module, Message> {
    naga::front::wgsl::parse_str(&linked.text).map_err(|error| {
        let (span, label) = error.labels().next().unwrap_or_default();
        let mut parts = vec![error.message()];
        if !error.message().contains(label) {
            parts.push(label);
        }
        parts.extend(error.notes());
        linked.locate(parts.join("; "), span)
    })
}

fn validate(module: &naga::Module, linked: &Linked) -> Result<ModuleInfo, Message> {
    reflect::naga::validate(module).map_err(|error| {
        let span = error.spans().last().map_or_else(naga::Span::default, |(span, _)| *span);
        linked.locate(with_causes(error.as_inner()), span)
    })
}

/// naga can't make specialization constants, so each override takes its default, or a define of its name.
fn override_values(module: &naga::Module, request: &Request) -> PipelineConstants {
    let mut values = PipelineConstants::default();
    for (_, constant) in module.overrides.iter() {
        if let Some(name) = &constant.name
            && let Some(define) = request.defines.get(name)
            && let Ok(value) = define.parse()
        {
            let key = constant.id.map_or_else(|| name.clone(), |id| id.to_string());
            values.insert(key, value);
        }
    }
    values
}

fn write_spirv(
    module: &naga::Module,
    info: &ModuleInfo,
    stage: naga::ShaderStage,
    text: &str,
    options: &FrontOptions,
    request: &Request,
) -> Result<Vec<u8>, Message> {
    let values = override_values(module, request);
    let processed = pipeline_constants::process_overrides(module, info, Some((stage, &options.entry)), &values);
    let (module, info) = processed.map_err(|error| {
        format!("{}; outside WGSL, an override needs a default or a define of its name", with_causes(&error))
    })?;

    let pipeline = spv::PipelineOptions { shader_stage: stage, entry_point: options.entry.clone() };
    let debug_info =
        spv::DebugInfo { source_code: text, file_name: &request.source, language: spv::SourceLanguage::WGSL };
    let settings = spv::Options {
        lang_version: (1, options.spirv.minor),
        flags: spv::WriterFlags::DEBUG | spv::WriterFlags::LABEL_VARYINGS,
        force_loop_bounding: false,
        debug_info: options.debug.then_some(debug_info),
        ..spv::Options::default()
    };
    let words = spv::write_vec(&module, &info, &settings, Some(&pipeline)).map_err(|error| with_causes(&error))?;
    Ok(crate::spirv_module::Module { words }.to_bytes())
}
