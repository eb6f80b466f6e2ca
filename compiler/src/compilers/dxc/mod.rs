//! HLSL, by DXC's library, which is run on the command line that dxc would be given.

mod arguments;
mod com;
mod declarations;
mod expansion;
mod ffi;
mod layout;
mod library;
mod log;
mod members;
mod reflection;
mod resource;
mod run;
mod translated;

use serde::{Deserialize, Serialize};
use shaderd_proto::Layout;

use self::declarations::Declarations;
use self::reflection::Reflection;
use self::run::{Command, Run};
pub use self::translated::compile_translated;
use crate::hlsl::{attributes, words};
use crate::interface::Configure;
use crate::intermediate::{Form, entry_function};
use crate::spirv_module::Module;
use crate::{
    Compiler, Description, Expansion, Format, FrontOptions, HlslOptions, Intermediate, Knob, Language, Message,
    Optimize, Outcome, Problem, Refusal, Request, Settings, Sources, Stage, Survey, reflect,
};

/// With these, DXC stops after its front end, and so has dropped no resource yet.
const FRONT_END_ONLY: [&str; 2] = ["-fcgl", "-Vd"];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dxc {
    output: Output,
    /// As in [`BackOptions::version`](crate::BackOptions::version).
    shader_model: Option<u32>,
    optimizes: bool,
    hlsl: HlslOptions,
    args: Vec<String>,
}

/// What DXC itself writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Output {
    Dxil,
    Spirv,
}

impl Configure for Dxc {
    const DESCRIPTION: Description = Description {
        name: "dxc",
        title: "DXC",
        languages: &[Language::Hlsl],
        default_for: &[],
        own_formats: &[Format::Dxil],
        has_link_time_axes: false,
        has_profiles: true,
        library: Some(library::DESCRIPTION),
    };

    fn configure(settings: &Settings) -> Result<Self, Refusal> {
        let output = if settings.format == Format::Dxil { Output::Dxil } else { Output::Spirv };
        arguments::check(settings.args, output)?;
        Ok(Self {
            output,
            shader_model: settings.version.filter(|_| matches!(settings.format, Format::Dxil | Format::Spirv)),
            optimizes: settings.optimize != Optimize::None,
            hlsl: settings.hlsl.clone(),
            args: settings.args.to_vec(),
        })
    }
}

impl Compiler for Dxc {
    fn compile(&self, options: &FrontOptions, request: &Request, sources: &mut dyn Sources) -> Outcome<Intermediate> {
        let command = self.command(options, request);
        let Run { code, reflection, messages, .. } = match command.run(&[], sources) {
            Ok(run) if run.succeeded() => run,
            Ok(run) => return Outcome { output: None, messages: run.messages },
            Err(error) => return Outcome::of(Err(error), Vec::new()),
        };
        let unoptimized = command.run(&FRONT_END_ONLY, sources).map(|run| run.code).unwrap_or_default();
        let form = match self.output {
            Output::Dxil => dxil_layout(&reflection, Some(&unoptimized), options).map(Form::Final),
            Output::Spirv => spirv_form(&code, &unoptimized, options).map_err(Message::from),
        };
        Outcome::of(form.map(|form| Intermediate { code, form }), messages)
    }

    /// The source is preprocessed as a library, since no stage is known yet.
    fn survey(&self, options: &FrontOptions, request: &Request, sources: &mut dyn Sources) -> Survey {
        let as_library = FrontOptions { stage: Stage::RayGeneration, ..options.clone() };
        let dxc = Self { shader_model: self.shader_model.map(arguments::with_libraries), ..self.clone() };
        let run = match dxc.command(&as_library, request).preprocess(sources) {
            Ok(run) => run,
            Err(error) => return Survey::unreadable(&error.text),
        };
        let mut survey = attributes::survey(&words::split(&ffi::text_of(&run.code)));
        if let Some(error) = run.errors().next() {
            // It prints at least a line's marker, unless it has refused its arguments.
            let problem = if run.code.is_empty() { Problem::Invalid } else { Problem::Unreadable };
            survey.problem = Some(problem(error.text.clone()));
        }
        survey
    }

    fn hides_hlsl_positions(&self, options: &FrontOptions) -> bool {
        arguments::hides_positions(self, options)
    }

    fn arguments(&self) -> &[String] {
        &self.args
    }

    fn can_expand(&self, options: &FrontOptions) -> bool {
        arguments::hides_positions(self, options)
    }

    fn expand(&self, options: &FrontOptions, request: &Request, sources: &mut dyn Sources) -> Option<Expansion> {
        expansion::expand(&self.command(options, request), sources)
    }

    fn heeds(&self, knob: Knob) -> bool {
        match knob {
            Knob::Args | Knob::MatrixOrder | Knob::FormatVersion => true,
            Knob::Dialect => false,
            Knob::BufferLayout | Knob::RegisterShifts | Knob::Debug | Knob::SpirvVersion | Knob::BackEnd => {
                self.output == Output::Spirv
            }
        }
    }
}

impl Dxc {
    fn command<'a>(&self, options: &FrontOptions, request: &'a Request) -> Command<'a> {
        Command { settings: arguments::settings(self, options, request), request }
    }

    fn has_argument(&self, option: &str) -> bool {
        self.args.iter().any(|argument| argument == option)
    }
}

/// Without the `unoptimized` module, it lists no unused resource.
fn dxil_layout(reflection: &[u8], unoptimized: Option<&[u8]>, options: &FrontOptions) -> Result<Layout, Message> {
    let library = library::loaded()?;
    if !library.has_reflection() {
        return Err(Message::error("this DXC is too old to give the layout of DXIL; use version 1.8 or later"));
    }
    let reflection = if arguments::is_in_library(options.stage) {
        let name = options.entry.rsplit(['.', ':']).next().unwrap_or_default();
        let problem = || format!("the library has no function `{name}`; mark it with `[shader(\"...\")]`");
        Reflection::of_function(library, reflection, name).ok_or_else(problem)?
    } else {
        Reflection::of_shader(library, reflection).ok_or_else(|| "DXC gave no reflection".to_owned())?
    };
    let disassembly = unoptimized.and_then(|module| library.disassemble(module));
    let declared = Declarations::read(&disassembly.unwrap_or_default());
    Ok(layout::read(&reflection, &declared, options)?)
}

/// Before it is legalised, a module may have resources inside structs, which no layout can describe.
fn spirv_form(code: &[u8], unoptimized: &[u8], options: &FrontOptions) -> Result<Form, String> {
    let function = entry_function(&Module::parse(code)?, options)?;
    let resources = Module::parse(unoptimized).and_then(|module| reflect::resources(&module)).unwrap_or_default();
    Ok(Form::DxcSpirv { function, declared: resources.into_iter().map(|resource| resource.binding).collect() })
}
