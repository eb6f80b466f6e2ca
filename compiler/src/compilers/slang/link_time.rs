//! Axes that need no new check of the source: link-time constants, and types. Checked sources are kept for them.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::command::{ROOT_MODULE, SlangCommand};
use super::externs::{self, LinkArguments};
use super::ffi::{Component, Log};
use super::log::{EXPORTS_PATH, Failure};
use super::reflection::Type;
use super::run::SlangRun;
use crate::compilers::kept::Kept;
use crate::{Message, ProjectPath, Request, Sources};

const MAX_KEPT: usize = 8;
/// Each link leaves something behind in its session.
const MAX_USES: u32 = 100;

thread_local! {
    static KEPT: Kept<Checked> = const { Kept::new(MAX_KEPT, usize::MAX) };
}

/// A source and its entry point, checked but not yet linked.
pub struct Checked {
    pub command: SlangCommand,
    pub run: SlangRun,
    uses: Cell<u32>,
    /// The preprocessed texts of the source and of the modules that it reads, once they have been asked for.
    modules: RefCell<Vec<String>>,
}

/// Slang says some things only once in a session, so one in which linking has said anything must not serve again.
pub fn forget(command: &SlangCommand) {
    KEPT.with(|kept| kept.retain(|other| other.command != *command));
}

/// A kept one if every file that it read is as it was, and otherwise a new one.
pub fn check(command: SlangCommand, sources: &mut dyn Sources) -> Result<Rc<Checked>, Message> {
    let command = command.with(&["-no-codegen"]);
    let kept = KEPT.with(|kept| kept.find(|checked| checked.command == command));
    let checked = match kept.filter(|kept| kept.uses.get() < MAX_USES && kept.run.files.are_current(sources)) {
        Some(kept) => kept,
        None => {
            forget(&command);
            let checked = Checked { run: command.run(sources)?, command, uses: 0.into(), modules: RefCell::default() };
            KEPT.with(|kept| kept.add(checked, 0))
        }
    };
    checked.uses.set(checked.uses.get() + 1);
    Ok(checked)
}

impl Checked {
    /// `command_for` gives the command that reads a file as a module's source.
    pub fn arguments<'r>(
        &self,
        request: &'r Request,
        entry: &str,
        command_for: impl Fn(&ProjectPath) -> SlangCommand,
        sources: &mut dyn Sources,
    ) -> Result<LinkArguments<'r>, Message> {
        let mut modules = self.modules.borrow_mut();
        if modules.is_empty() {
            let mut included = Vec::new();
            for path in self.run.files.present() {
                // What a module has included is no module itself, and may need the macros that came before it.
                if !included.contains(path) {
                    let (text, run) = command_for(path).preprocess(sources)?;
                    included.extend(run.files.present().cloned());
                    modules.push(text);
                }
            }
        }
        Ok(externs::arguments(request, entry, &modules)?)
    }

    /// The same command, with a second module that sees the source.
    pub fn command_with(&self, exports: &str) -> SlangCommand {
        SlangCommand { exports: format!("import {ROOT_MODULE};\n{exports}"), ..self.command.clone() }
    }

    pub fn link(&self, arguments: &LinkArguments, log: &mut Log) -> Result<Component, Failure> {
        let invocation = &self.run.invocation;
        let mut program = invocation.program().ok_or(Failure::Logged)?;
        if !arguments.plain_exports.is_empty() {
            let name = format!("shaderd_{:.16}", blake3::hash(arguments.plain_exports.as_bytes()).to_hex().as_str());
            let text = format!("#line 1 \"{EXPORTS_PATH}\"\n{}", arguments.plain_exports);
            let exports = invocation.load_module(&name, &text, log).ok_or(Failure::Logged)?;
            program = invocation.compose(&[&program, &exports], log).ok_or(Failure::Logged)?;
        }
        if program.type_parameter_count() > 0 {
            let module = invocation.first_module().ok_or(Failure::Logged)?;
            let types = self.find_types(&module, arguments, log)?;
            // With none at all, interface parameters are dispatched at run time.
            if !types.is_empty() {
                program = program.specialize(&types, log).ok_or(Failure::Logged)?;
            }
        }
        program.link(log).ok_or(Failure::Logged)
    }

    /// The types for the module's type parameters, and then those for the entry point's.
    fn find_types<'m>(
        &self,
        module: &'m Component,
        arguments: &LinkArguments,
        log: &mut Log,
    ) -> Result<Vec<Type<'m>>, Failure> {
        let names = arguments.global_types.iter().take(module.type_parameter_count()).chain(&arguments.entry_types);
        let reflection = self.run.invocation.reflect(module, log).ok_or(Failure::Logged)?;
        let mut types = Vec::new();
        for name in names {
            let unknown = || Failure::Because(format!("`types` names `{name}`, which the source does not declare"));
            types.push(reflection.type_named(name).ok_or_else(unknown)?);
        }
        Ok(types)
    }
}
