//! Has Slang check, link and write one variant.

use shaderd_proto::Layout;

use super::command::{ROOT_MODULE, SlangCommand};
use super::compilation::Compilation;
use super::ffi::{Component, Log};
use super::log::Failure;
use super::ports::Ports;
use super::program::Program;
use super::run::SlangRun;
use super::{arguments, hazards, imports, layout, library, link_time, log};
use crate::compilers::lookups::Lookups;
use crate::source::read_root;
use crate::{Format, Message, Outcome, Sources};

/// In the internal error with which Slang fails to copy some arrays out of a constant buffer in WGSL.
const UNWRITABLE_INSTRUCTION: &str = "unexpected IR opcode during code emit";

/// With `-no-codegen`, Slang says only this of a generic entry point that has no arguments.
const UNSPECIALIZED: &str = "no matching IR symbol";

/// What Slang has written, and what its reflection says of that.
#[derive(Default)]
pub struct Emitted {
    /// It is empty, like the layout, if Slang can't write the variant, or must not be asked to yet.
    pub code: Vec<u8>,
    /// It may have [`hazards`], which is why there is no code.
    pub is_doubtful: bool,
    pub layout: Layout,
    pub ports: Ports,
    pub files: Lookups,
}

impl Compilation<'_> {
    pub fn compile(&self, sources: &mut dyn Sources) -> Result<Outcome<Emitted>, Message> {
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
        let mut program = Err(Failure::Logged);
        if checked.run.succeeded && !has_link_time_axes {
            program = checked.run.invocation.program().ok_or(Failure::Logged);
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
            link_time::forget(&checked.command);
        }
        Ok(outcome)
    }

    fn compile_unlinked(&self, command: &SlangCommand, sources: &mut dyn Sources) -> Result<Outcome<Emitted>, Message> {
        match self.compile_with_kept_imports(command, sources) {
            Some(outcome) => Ok(outcome),
            None => Ok(self.conclude_unlinked(&command.run(sources)?)),
        }
    }

    /// `None` if it must be compiled from the sources of its imports.
    fn compile_with_kept_imports(&self, command: &SlangCommand, sources: &mut dyn Sources) -> Option<Outcome<Emitted>> {
        if !arguments::hides_positions(self.slang, self.options) {
            return None;
        }
        let program = Program::of(self, sources)?;
        let outcome = self.conclude_unlinked(&imports::run_with_kept(self, &program, command)?);
        let is_sure = outcome.output.is_some() && imports::are_about_the_source(&outcome.messages, &program);
        is_sure.then_some(outcome)
    }

    /// For a run that needs nothing linked to it.
    fn conclude_unlinked(&self, run: &SlangRun) -> Outcome<Emitted> {
        let program = run.invocation.program().filter(|_| run.succeeded).ok_or(Failure::Logged);
        self.conclude(run, program, &mut Log::default())
    }

    /// `log` has what was said after the run itself.
    fn conclude(&self, run: &SlangRun, program: Result<Component, Failure>, log: &mut Log) -> Outcome<Emitted> {
        let emitted = program.and_then(|program| self.emit(run, &program, log));
        let mut messages = [run.messages.clone(), log::messages(&log.0)].concat();
        log::judge_pack_matrix(&mut messages, &run.files, self.slang.hlsl.matrix_order);
        log::conclude(emitted, messages)
    }

    fn emit(&self, run: &SlangRun, program: &Component, log: &mut Log) -> Result<Emitted, Failure> {
        let Self { slang, options, .. } = *self;
        let reflection = run.invocation.reflect(program, log).ok_or(Failure::Logged)?;
        let mut index = 0;
        if self.is_in_library() {
            let name = options.function_name();
            let problem = || format!("the library has no entry point `{name}`; mark it with `[shader(\"...\")]`");
            let mut indices = 0..reflection.entry_point_count();
            index = indices
                .find(|index| reflection.entry_point(*index).name() == name)
                .ok_or_else(|| Failure::Because(problem()))?;
        }
        let (ports, files) = (Ports::of(reflection.entry_point(index)), run.files.clone());
        if slang.can_detour() && ports.need_detour(slang.format, options.stage) {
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
        let code = code.ok_or(Failure::Logged)?;
        let layout = layout::read(reflection, index, options, slang.format, &slang.hlsl, &program.usage(index));
        Ok(Emitted { code, is_doubtful: false, layout, ports, files })
    }
}
