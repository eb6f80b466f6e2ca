//! Slang and HLSL, by Slang's library, which is run on the command line that slangc would be given.

mod arguments;
mod callbacks;
mod externs;
mod ffi;
mod files;
mod hazards;
mod imports;
mod layout;
mod library;
mod like_dxc;
mod link_time;
mod log;
mod matrix_arrays;
mod members;
mod module;
mod patch_constants;
mod placement;
mod ports;
mod program;
mod reflection;
mod respelling;
mod routes;
mod run;
mod spirv;
mod stated;
mod survey;
mod varyings;
mod written;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use shaderd_proto::Layout;

use self::arguments::SlangTarget;
use self::ffi::{Component, Log};
use self::link_time::Failure;
use self::ports::Ports;
use self::program::Program;
use self::respelling::Respelling;
use self::routes::Finisher;
use self::run::{Command, ROOT_MODULE, Run};
use crate::compilers::lookups::Lookups;
use crate::interface::Configure;
use crate::source::{OneFile, read_root};
use crate::{
    Compiler, Description, Dialect, Expansion, Format, FrontOptions, HlslOptions, Intermediate, Knob, Language,
    Message, Outcome, ProjectPath, Refusal, Request, Settings, Sources, Survey, UnitText,
};

/// Slang takes `b0`, `t0` and `u0` all for Metal's buffer 0. This makes each register a semantic that means nothing.
const IGNORE_REGISTERS: &str = "#define register(...) SHADERD_NO_REGISTER\n#line 1\n";

/// In the internal error with which Slang fails to copy some arrays out of a constant buffer in WGSL.
const UNWRITABLE_INSTRUCTION: &str = "unexpected IR opcode during code emit";
/// With `-no-codegen`, Slang says only this of a generic entry point that has no arguments.
const UNSPECIALIZED: &str = "no matching IR symbol";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Slang {
    language: Language,
    /// The target's format. Slang emits some itself, and SPIR-V for the others.
    format: Format,
    /// For HLSL, as in [`BackOptions::version`](crate::BackOptions::version).
    shader_model: Option<u32>,
    hlsl: HlslOptions,
    args: Vec<String>,
    is_library: bool,
    imitates_dxc: bool,
    ignores_registers: bool,
    /// Only set for the formats in which it changes what Slang has written.
    draws_start_at_zero: bool,
    /// A second compile of a variant, once it is known to have no [`hazards`].
    #[serde(skip)]
    is_cleared: bool,
}

impl Configure for Slang {
    const DESCRIPTION: Description = Description {
        name: "slang",
        title: "Slang",
        languages: &[Language::Hlsl, Language::Slang],
        default_for: &[Language::Hlsl, Language::Slang],
        own_formats: &[Format::Hlsl, Format::Msl, Format::Wgsl, Format::Cuda, Format::Cpp],
        has_profiles: false,
        library: Some(library::DESCRIPTION),
    };

    fn configure(settings: &Settings) -> Result<Self, Refusal> {
        arguments::check(settings.args)?;
        // GLSL and ESSL are made from the same SPIR-V, and DXIL is made from the HLSL, so each pair shares a parse.
        let format = match settings.format {
            Format::Essl => Format::Glsl,
            Format::Dxil => Format::Hlsl,
            format => format,
        };
        let shader_model = if format == Format::Hlsl { settings.version } else { None };
        Ok(Self {
            language: settings.language,
            format,
            shader_model,
            hlsl: settings.hlsl.clone(),
            args: settings.args.to_vec(),
            is_library: settings.is_library && matches!(format, Format::Spirv | Format::Hlsl),
            imitates_dxc: settings.dialect == Dialect::Dxc && settings.language == Language::Hlsl,
            ignores_registers: settings.language == Language::Hlsl && format == Format::Msl,
            draws_start_at_zero: settings.draws_start_at_zero && matches!(format, Format::Msl | Format::Wgsl),
            is_cleared: false,
        })
    }
}

impl Compiler for Slang {
    fn compile(&self, options: &FrontOptions, request: &Request, sources: &mut dyn Sources) -> Outcome<Intermediate> {
        let job = Job { slang: self, options, request };
        match job.compile(sources) {
            Ok(Outcome { output: Some(emitted), messages }) => {
                Outcome::of(Finisher::new(job, &emitted, sources).finish(emitted), messages)
            }
            Ok(Outcome { output: None, messages }) => Outcome { output: None, messages },
            Err(error) => Outcome::of(Err(error), Vec::new()),
        }
    }

    fn survey(&self, options: &FrontOptions, request: &Request, sources: &mut dyn Sources) -> Survey {
        let command = Job { slang: self, options, request }.command(&request.source);
        survey::survey(&command, sources).unwrap_or_else(|error| Survey::unreadable(&error.text))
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
        let job = Job { slang: self, options, request };
        Some(Program::of(&job, sources)?.expansion(&job))
    }

    fn compile_unit(&self, options: &FrontOptions, unit: &UnitText) -> Outcome<Intermediate> {
        let mut file = OneFile::new("check", &unit.code);
        let request = file.request();
        let command = Job { slang: self, options, request: &request }.command(&request.source);
        match command.with(&["-no-codegen"]).run(&mut file) {
            Ok(run) => {
                log::conclude(if run.succeeded { Ok(Intermediate::of_check()) } else { Err(None) }, run.messages)
            }
            Err(error) => Outcome::of(Err(error), Vec::new()),
        }
    }

    fn heeds(&self, knob: Knob) -> bool {
        let target = SlangTarget::of(self.format);
        let always_detours = self.can_detour() && self.hlsl.buffer_layout.is_some();
        match knob {
            Knob::Args | Knob::Constants | Knob::MatrixOrder | Knob::Types => true,
            Knob::AutoMap | Knob::GlslPrelude => false,
            Knob::Dialect => self.imitates_dxc,
            Knob::SixteenBitTypes => self.language == Language::Hlsl,
            Knob::Library => self.is_library,
            Knob::RegisterShifts => matches!(target, SlangTarget::Spirv | SlangTarget::Wgsl),
            Knob::FormatVersion => target != SlangTarget::Metal || always_detours,
            Knob::BufferLayout | Knob::BackEnd => target == SlangTarget::Spirv || always_detours,
            Knob::Debug | Knob::SpirvVersion => target == SlangTarget::Spirv,
        }
    }

    fn forget(&self) {
        link_time::forget_all();
        module::forget_all();
        imports::forget_all();
    }
}

impl Slang {
    fn respelling(&self) -> Respelling {
        Respelling {
            widens_halves: self.language == Language::Hlsl && !self.hlsl.has_16_bit_types,
            fixes_constants: matches!(self.format, Format::Hlsl | Format::Cuda | Format::Cpp),
            matrix_order: self.hlsl.matrix_order,
        }
    }

    /// Whether both Slang and a translator of SPIR-V can write the format.
    fn can_detour(&self) -> bool {
        matches!(self.format, Format::Msl | Format::Wgsl)
    }
}

#[derive(Clone, Copy)]
struct Job<'a> {
    slang: &'a Slang,
    options: &'a FrontOptions,
    request: &'a Request,
}

/// What Slang has written, and what its reflection says of that.
#[derive(Default)]
struct Emitted {
    /// It is empty, like the layout, if Slang can't write the variant, or must not be asked to yet.
    code: Vec<u8>,
    /// It may have [`hazards`], which is why there is no code.
    is_doubtful: bool,
    layout: Layout,
    ports: Ports,
    files: Lookups,
}

impl Job<'_> {
    fn compile(&self, sources: &mut dyn Sources) -> Result<Outcome<Emitted>, Message> {
        let Self { options, request, .. } = *self;
        read_root(request, sources)?;
        if let Some(option) = arguments::optimizer_option(self.slang)
            && !library::loaded()?.has_optimizer
        {
            let problem = "needs `libslang-glslang`, which this Slang lacks; use the manifest's `optimize` instead";
            return Err(Message::error(format!("`{option}` in `args` {problem}")));
        }
        let mut command = self.command(&request.source);
        if !self.is_in_library() {
            command.arguments.extend(arguments::entry_point(options));
        }
        let has_link_time_axes = !request.constants.is_empty() || !request.types.is_empty();
        // The entry points of a library have one command, and so share what is kept for it.
        if !has_link_time_axes && !self.is_in_library() {
            if self.slang.can_detour() {
                let outcome = self.compile_unlinked(&command.clone().with(&["-no-codegen"]), sources)?;
                if !outcome.messages.iter().any(|message| message.text.contains(UNSPECIALIZED)) {
                    return Ok(outcome);
                }
            }
            return self.compile_unlinked(&command, sources);
        }

        command.arguments.splice(..0, ["-module-name".to_owned(), ROOT_MODULE.to_owned()]);
        let mut checked = link_time::check(command, sources)?;
        let mut log = Log::default();
        let mut program = Err(None);
        if checked.run.succeeded && !has_link_time_axes {
            program = checked.run.invocation.program().ok_or(None);
        } else if checked.run.succeeded {
            let arguments = checked.arguments(request, &options.entry, |path| self.command(path), sources)?;
            if !arguments.dependent_exports.is_empty() {
                checked = link_time::check(checked.command_with(&arguments.dependent_exports), sources)?;
            }
            if checked.run.succeeded {
                program = checked.link(&arguments, &mut log);
            }
        }
        let outcome = self.conclude(&checked.run, program, &mut log);
        if !log.0.is_empty() {
            link_time::forget(&checked);
        }
        Ok(outcome)
    }

    fn compile_unlinked(&self, command: &Command, sources: &mut dyn Sources) -> Result<Outcome<Emitted>, Message> {
        match self.compile_with_kept_imports(command, sources) {
            Some(outcome) => Ok(outcome),
            None => Ok(self.conclude_unlinked(&command.run(sources)?)),
        }
    }

    fn is_in_library(&self) -> bool {
        arguments::is_in_library(self.slang, self.options)
    }

    /// `None` if it must be compiled from the sources of its imports.
    fn compile_with_kept_imports(&self, command: &Command, sources: &mut dyn Sources) -> Option<Outcome<Emitted>> {
        if !arguments::hides_positions(self.slang, self.options) {
            return None;
        }
        let program = Program::of(self, sources)?;
        let outcome = self.conclude_unlinked(&imports::run_with_kept(self, &program, command)?);
        let is_sure = outcome.output.is_some() && imports::are_about_the_source(&outcome.messages, &program);
        is_sure.then_some(outcome)
    }

    fn command_without_defines(&self, path: &ProjectPath) -> Command {
        Job { request: &Request { defines: BTreeMap::new(), ..self.request.clone() }, ..*self }.command(path)
    }

    /// Reads `path`, which is the source or a module that it imports.
    fn command(&self, path: &ProjectPath) -> Command {
        let Self { slang, options, request, .. } = *self;
        let mut arguments = arguments::settings(slang, options, request);
        arguments.extend(arguments::source(path));
        let prelude = if slang.ignores_registers && *path == request.source { IGNORE_REGISTERS } else { "" };
        Command {
            arguments,
            root: path.clone(),
            prelude,
            postlude: "",
            respelling: slang.respelling(),
            exports: String::new(),
            is_tagged: false,
            binaries: BTreeMap::new(),
        }
    }

    /// For a run that needs nothing linked to it.
    fn conclude_unlinked(&self, run: &Run) -> Outcome<Emitted> {
        let program = run.invocation.program().filter(|_| run.succeeded).ok_or(None);
        self.conclude(run, program, &mut Log::default())
    }

    /// `log` has what was said after the run itself.
    fn conclude(&self, run: &Run, program: Result<Component, Failure>, log: &mut Log) -> Outcome<Emitted> {
        let emitted = program.and_then(|program| self.emit(run, &program, log));
        let mut messages = [run.messages.clone(), log::messages(&log.0)].concat();
        log::judge_pack_matrix(&mut messages, &run.files, self.slang.hlsl.matrix_order);
        log::conclude(emitted, messages)
    }

    fn emit(&self, run: &Run, program: &Component, log: &mut Log) -> Result<Emitted, Failure> {
        let Self { slang, options, .. } = *self;
        let reflection = run.invocation.reflect(program, log).ok_or(None)?;
        let mut index = 0;
        if self.is_in_library() {
            let name = options.function_name();
            let problem = || format!("the library has no entry point `{name}`; mark it with `[shader(\"...\")]`");
            let mut indices = 0..reflection.entry_point_count();
            index = indices.find(|index| reflection.entry_point(*index).name() == name).ok_or_else(problem)?;
        }
        let (ports, files) = (Ports::of(reflection.entry_point(index)), run.files.clone());
        if slang.can_detour() && routes::ports_need_detour(&ports, slang.format, options.stage) {
            return Ok(Emitted { ports, files, ..Emitted::default() });
        }
        let parameters = [reflection.globals(), reflection.entry_point(index).parameters()];
        let is_wgsl = slang.format == Format::Wgsl;
        if is_wgsl && !slang.is_cleared && parameters.iter().any(|each| hazards::are_possible(each.layout())) {
            return Ok(Emitted { ports, files, is_doubtful: true, ..Emitted::default() });
        }
        let said_before = log.0.len();
        let code = if self.is_in_library() { program.whole_code(log) } else { program.code(log) };
        if is_wgsl && code.is_none() && log.0.contains(UNWRITABLE_INSTRUCTION) {
            log.0.truncate(said_before);
            return Ok(Emitted { ports, files, ..Emitted::default() });
        }
        let code = code.ok_or(None)?;
        let layout = layout::read(reflection, index, options, slang.format, &slang.hlsl, &program.usage(index));
        Ok(Emitted { code, is_doubtful: false, layout, ports, files })
    }
}
