//! Imported modules that have been checked, kept in Slang's own binary form so that other variants need not check them.
//!
//! A module is kept once a second compile needs it, and only if Slang has nothing to say of it or of what it imports.
//! It is checked for that in a session of its own, where no variant can have left a trace in it.

use std::rc::Rc;
use std::sync::Arc;

use super::command::{Binaries, SlangCommand};
use super::compilation::Compilation;
use super::program::{GLSL_MODULE, Program};
use super::run::SlangRun;
use crate::compilers::kept::Kept;
use crate::compilers::lookups::Lookups;
use crate::source::OneFile;
use crate::{Message, ProjectPath, Source, Sources};

const MAX_KEPT: usize = 4096;
const MAX_KEPT_BYTES: usize = 64 << 20;

thread_local! {
    static KEPT: Kept<(Key, State)> = const { Kept::new(MAX_KEPT, MAX_KEPT_BYTES) };
}

/// A digest of a module's name and options, and of all that it leads to.
type Key = [u8; 32];

#[derive(Clone)]
enum State {
    SeenOnce,
    Checked(Rc<[u8]>),
    /// It must be checked with each source that imports it.
    Unfit,
}

/// A module that could be kept.
struct Candidate<'a> {
    /// Its place in the program.
    module: usize,
    name: &'a str,
    binary_path: ProjectPath,
    key: Key,
}

/// Runs a command with the imports that are kept. `None` if there are none, or if it may not have given what a run
/// on the sources gives.
pub fn run_with_kept(compilation: &Compilation, program: &Program, command: &SlangCommand) -> Option<SlangRun> {
    let candidates = candidates(compilation, program)?;
    let (new, known): (Vec<&Candidate>, Vec<&Candidate>) = candidates.iter().partition(|each| state(each).is_none());
    let due: Vec<&Candidate> = known.into_iter().filter(|each| matches!(state(each), Some(State::SeenOnce))).collect();
    if !due.is_empty() {
        let mut checked = check(compilation, program, &due, binaries(&candidates)).unwrap_or_default();
        for candidate in due {
            keep(candidate.key, checked.remove(&candidate.binary_path).map_or(State::Unfit, State::Checked));
        }
    }
    for candidate in new {
        keep(candidate.key, State::SeenOnce);
    }

    let binaries = Some(binaries(&candidates)).filter(|binaries| !binaries.is_empty())?;
    let run = SlangCommand { binaries, ..command.clone() }.run(&mut ModuleFiles { program, root: None }).ok()?;
    Some(run).filter(|run| run.succeeded)
}

/// Whether a run with kept imports has said only what is sure to be the same without them. A binary module has
/// no text to point into.
pub fn are_about_the_source(messages: &[Message], program: &Program) -> bool {
    let is_in_source = |file: &str| {
        let mut modules = program.modules.iter().map(|module| module.files.source(file).is_some());
        modules.next() == Some(true) && !modules.any(|has_it| has_it)
    };
    messages
        .iter()
        .all(|message| is_in_source(&message.file) && message.notes.iter().all(|note| is_in_source(&note.file)))
}

/// `None` if Slang could take one module's binary for another's, look for one where the program has not, or
/// import what the program could not follow.
fn candidates<'p>(compilation: &Compilation, program: &'p Program) -> Option<Vec<Candidate<'p>>> {
    let stem = |path: &ProjectPath| path.file_name().to_ascii_lowercase().replace('_', "-");
    let mut stems: Vec<String> = program.modules.iter().map(|module| stem(&module.path)).collect();
    stems.sort_unstable();
    let has_own_folders = compilation.slang.args.iter().any(|argument| argument.starts_with("-I"));
    let has_unfollowed = program.imports.iter().flatten().any(|each| each.module.is_none() && each.name != GLSL_MODULE);
    let has_pinned = program.modules.iter().any(|module| module.is_pinned);
    if stems.array_windows().any(|[one, next]| one == next) || has_own_folders || has_unfollowed || has_pinned {
        return None;
    }
    let mut candidates = Vec::new();
    for (module, imported) in program.modules.iter().enumerate().skip(1) {
        let mut imports = program.imports.iter().flatten().filter(|import| import.module == Some(module));
        let first = imports.next()?;
        let reached = program.reached_from(module);
        if first.is_part || imports.any(|other| !other.is_part && other.name != first.name) || reached.contains(&0) {
            continue;
        }
        let mut by_path = Vec::from_iter(reached);
        by_path.sort_by_key(|index| &program.modules[*index].path);
        let mut hasher = blake3::Hasher::new();
        hasher.update(&program.digest_of(by_path)).update(first.name.as_bytes());
        hasher.update(compilation.command_without_defines(&imported.path).arguments.join("\0").as_bytes());
        let binary_path = ProjectPath::verbatim(&format!("{}-module", imported.path));
        candidates.push(Candidate { module, name: &first.name, binary_path, key: hasher.finalize().into() });
    }
    Some(candidates)
}

/// Checks the modules by way of a source that does nothing but import them. Returns those that are fit to keep.
fn check(compilation: &Compilation, program: &Program, due: &[&Candidate], binaries: Binaries) -> Option<Binaries> {
    let root_imports = program.imports[0].iter().filter(|import| !import.is_part);
    let text: String = root_imports.map(|import| format!("import \"{}\";\n", import.name)).collect();
    let root = OneFile { path: compilation.request.source.clone(), source: Source::new(text.into()).into() };
    let command = SlangCommand { binaries, ..compilation.command(&compilation.request.source) }.with(&["-no-codegen"]);
    let run = command.run(&mut ModuleFiles { program, root: Some(root) }).ok().filter(|run| run.succeeded)?;

    let is_in = |message: &Message, files: &Lookups| files.source(&message.file).is_some();
    if !run.messages.iter().all(|message| program.modules[1..].iter().any(|module| is_in(message, &module.files))) {
        return None;
    }
    let mut checked = Binaries::new();
    for Candidate { module, name, binary_path, .. } in due {
        let is_spoken_of =
            |index: usize| run.messages.iter().any(|message| is_in(message, &program.modules[index].files));
        if !program.reached_from(*module).into_iter().any(is_spoken_of)
            && let Some(binary) = run.invocation.serialize_module(name, &program.modules[*module].path)
        {
            checked.insert(binary_path.clone(), binary.into());
        }
    }
    Some(checked)
}

fn binaries(candidates: &[Candidate]) -> Binaries {
    let binary = |candidate: &Candidate| match state(candidate)? {
        State::Checked(binary) => Some((candidate.binary_path.clone(), binary)),
        State::SeenOnce | State::Unfit => None,
    };
    candidates.iter().filter_map(binary).collect()
}

fn state(candidate: &Candidate) -> Option<State> {
    KEPT.with(|kept| kept.find(|(key, _)| *key == candidate.key)).map(|found| found.1.clone())
}

fn keep(key: Key, state: State) {
    let bytes = if let State::Checked(binary) = &state { binary.len() } else { 0 };
    KEPT.with(|kept| {
        kept.retain(|(other, _)| *other != key);
        kept.add((key, state), bytes);
    });
}

/// The files of a program and no others, since Slang looks about for the sources of a binary module.
struct ModuleFiles<'a> {
    program: &'a Program,
    /// It stands in for the source.
    root: Option<OneFile>,
}

impl Sources for ModuleFiles<'_> {
    fn read(&mut self, path: &ProjectPath) -> Result<Option<Arc<Source>>, String> {
        if let Some(root) = self.root.as_ref().filter(|root| root.path == *path) {
            return Ok(Some(root.source.clone()));
        }
        Ok(self.program.modules.iter().find_map(|module| module.files.source(path)).cloned())
    }
}
