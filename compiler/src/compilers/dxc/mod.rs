//! HLSL, by DXC's library, which is run on the command line that dxc would be given.

mod arguments;
mod declarations;
mod disassembly;
mod ffi;
mod fingerprint;
mod layout;
mod library;
mod log;
mod members;
mod miscompiles;
mod options;
mod pointers;
mod printed;
mod reflection;
mod resource;
mod run;
mod translated;

use std::rc::Rc;

use shaderd_proto::Layout;

use self::declarations::Declarations;
pub use self::options::Dxc;
use self::options::DxcTarget;
use self::reflection::Reflection;
use self::run::{DxcCommand, DxcRun};
pub use self::translated::compile_translated;
use crate::compilers::kept::Kept;
use crate::interface::Configure;
use crate::intermediate::Form;
use crate::languages::hlsl::{attributes, words};
use crate::options::FIRST_WITH_LIBRARIES;
use crate::source::OneFile;
use crate::spirv::module::{Module, entry_function};
use crate::spirv::reflect;
use crate::{
    Compiler, Description, Excerpt, Feature, Fingerprint, Format, FrontOptions, Intermediate, Language, Message,
    Optimize, Outcome, Problem, Refusal, Request, Settings, Sources, Stage, Survey,
};

/// With these, DXC stops after its front end, and so has dropped no resource yet.
const FRONT_END_ONLY: [&str; 2] = ["-fcgl", "-Vd"];

/// What DXC says of a text with no entry point, after all that it has to say of the functions.
const NO_ENTRY_POINT: &str = "missing entry point definition";

const MAX_KEPT_LIBRARIES: usize = 16;

thread_local! {
    /// Each entry point of a library is a variant of its own, and they all have one code.
    static LIBRARIES: Kept<Compiled> = const { Kept::new(MAX_KEPT_LIBRARIES, usize::MAX) };
}

struct Compiled {
    command: DxcCommand,
    run: DxcRun,
    /// The module before any optimisation. It is empty if the run has failed.
    unoptimized: Vec<u8>,
}

impl Configure for Dxc {
    const DESCRIPTION: Description = Description {
        name: "dxc",
        title: "DXC",
        languages: &[Language::Hlsl],
        default_for: &[],
        own_formats: &[Format::Dxil],
        has_profiles: true,
        library: Some(library::DESCRIPTION),
    };

    fn configure(settings: &Settings) -> Result<Self, Refusal> {
        let output = if settings.format == Format::Dxil { DxcTarget::Dxil } else { DxcTarget::Spirv };
        arguments::check(settings.args, output)?;
        Ok(Self {
            output,
            shader_model: settings.version.filter(|_| matches!(settings.format, Format::Dxil | Format::Spirv)),
            optimizes: settings.optimize != Optimize::None,
            is_translated: !matches!(settings.format, Format::Dxil | Format::Spirv),
            hlsl: settings.hlsl.clone(),
            args: settings.args.to_vec(),
        })
    }
}

impl Compiler for Dxc {
    fn compile(&self, options: &FrontOptions, request: &Request, sources: &mut dyn Sources) -> Outcome<Intermediate> {
        let compiled = match self.compile_or_recall(options, request, sources) {
            Ok(compiled) if compiled.run.succeeded() => compiled,
            Ok(compiled) => return Outcome { output: None, messages: compiled.run.messages.clone() },
            Err(error) => return Outcome::of(Err(error), Vec::new()),
        };
        let Compiled { command, run, unoptimized } = &*compiled;
        let form = match self.output {
            DxcTarget::Dxil => checked_disassembly(unoptimized, command, sources)
                .and_then(|disassembly| dxil_layout(&run.reflection, &disassembly, options))
                .map(|layout| Form::Dxil { layout, pdb: run.pdb.clone().filter(|_| options.debug) }),
            DxcTarget::Spirv => spirv_form(&run.code, unoptimized, options).map_err(Message::from),
        };
        Outcome::of(form.map(|form| Intermediate { code: run.code.clone(), form }), run.messages.clone())
    }

    /// The source is preprocessed as a library, since no stage is known yet.
    fn survey(&self, options: &FrontOptions, request: &Request, sources: &mut dyn Sources) -> Survey {
        let as_library = FrontOptions { stage: Stage::RayGeneration, ..options.clone() };
        let shader_model = self.shader_model.map(|model| model.max(FIRST_WITH_LIBRARIES));
        let mut dxc = Self { shader_model, ..self.clone() };
        // DXC refuses it without the `-Zi` that `debug` adds only to a compile.
        dxc.args.retain(|argument| argument != "-Qembed_debug");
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

    fn arguments(&self) -> &[String] {
        &self.args
    }

    fn fingerprint_rules(&self, options: &FrontOptions) -> Option<Language> {
        arguments::hides_positions(self, options).then_some(Language::Hlsl)
    }

    fn fingerprint(&self, options: &FrontOptions, request: &Request, sources: &mut dyn Sources) -> Option<Fingerprint> {
        let entry = if options.stage.traces_rays() { None } else { Some(options.function_name()) };
        fingerprint::of(self.command(options, request), entry, sources)
    }

    fn check(&self, options: &FrontOptions, excerpt: &Excerpt) -> Outcome<()> {
        let mut file = OneFile::new("check.hlsl", &excerpt.code);
        let mut run = match self.command(options, &file.request()).run(&FRONT_END_ONLY, &mut file) {
            Ok(run) => run,
            Err(error) => return Outcome::of(Err(error), Vec::new()),
        };
        run.messages.retain(|message| message.line > 0 || message.text != NO_ENTRY_POINT);
        Outcome { output: run.succeeded().then_some(()), messages: run.messages }
    }

    fn supports(&self, feature: Feature) -> bool {
        match feature {
            Feature::SixteenBitTypes => true,
            Feature::Args | Feature::Debug | Feature::Library | Feature::MatrixOrder | Feature::FormatVersion => true,
            Feature::AutoMap | Feature::Constants | Feature::Dialect | Feature::GlslPrelude | Feature::Types => false,
            Feature::BufferLayout | Feature::RegisterShifts | Feature::SpirvVersion | Feature::BackEnd => {
                self.output == DxcTarget::Spirv
            }
        }
    }
}

impl Dxc {
    fn command(&self, options: &FrontOptions, request: &Request) -> DxcCommand {
        DxcCommand { settings: arguments::settings(self, options, request), request: request.clone() }
    }

    fn compile_or_recall(
        &self,
        options: &FrontOptions,
        request: &Request,
        sources: &mut dyn Sources,
    ) -> Result<Rc<Compiled>, Message> {
        if options.debug && self.output == DxcTarget::Dxil {
            arguments::check_beside_debug(&self.args)
                .map_err(|Refusal { problem, hint }| format!("{problem}: {hint}"))?;
        }
        let command = self.command(options, request);
        let is_same = |earlier: &Compiled| earlier.command == command && earlier.run.files.are_current(sources);
        if let Some(kept) = LIBRARIES.with(|kept| kept.find(is_same)) {
            return Ok(kept);
        }
        let run = command.run(&[], sources)?;
        let unoptimized = if run.succeeded() { command.run(&FRONT_END_ONLY, sources)?.code } else { Vec::new() };
        let compiled = Compiled { command, run, unoptimized };
        Ok(if options.stage.traces_rays() { LIBRARIES.with(|kept| kept.add(compiled, 0)) } else { compiled.into() })
    }

    fn has_argument(&self, option: &str) -> bool {
        self.args.iter().any(|argument| argument == option)
    }
}

/// Without the disassembly of the `unoptimized` module, it lists no unused resource.
fn dxil_layout(reflection: &[u8], unoptimized: &str, options: &FrontOptions) -> Result<Layout, Message> {
    let library = library::loaded()?;
    if !library.has_reflection() {
        return Err(Message::error("this DXC is too old to give the layout of DXIL; use version 1.8 or later"));
    }
    let reflection = if options.stage.traces_rays() {
        let name = options.function_name();
        let problem = || format!("the library has no function `{name}`; mark it with `[shader(\"...\")]`");
        Reflection::of_function(library, reflection, name).ok_or_else(problem)?
    } else {
        Reflection::of_shader(library, reflection).ok_or_else(|| "DXC gave no reflection".to_owned())?
    };
    Ok(layout::read(&reflection, &Declarations::read(unoptimized), options)?)
}

pub fn disassemble_dxil(code: &[u8]) -> Result<String, Message> {
    library::loaded()?.disassemble(code).ok_or_else(|| Message::error("DXC can't disassemble this code"))
}

/// Fails if the module has what DXC goes on to compile wrongly.
fn checked_disassembly(unoptimized: &[u8], command: &DxcCommand, sources: &mut dyn Sources) -> Result<String, Message> {
    let disassembly = library::loaded()?.disassemble(unoptimized).unwrap_or_default();
    miscompiles::check(&disassembly, || Ok(ffi::text_of(&command.run(&["-ast-dump"], sources)?.code)))?;
    Ok(disassembly)
}

/// Before it is legalised, a module may have resources inside structs, which no layout can describe.
fn spirv_form(code: &[u8], unoptimized: &[u8], options: &FrontOptions) -> Result<Form, String> {
    let function = entry_function(&Module::parse(code)?, options)?;
    let resources = Module::parse(unoptimized).and_then(|module| reflect::resources(&module)).unwrap_or_default();
    Ok(Form::DxcSpirv { function, declared: resources.into_iter().map(|resource| resource.binding).collect() })
}
