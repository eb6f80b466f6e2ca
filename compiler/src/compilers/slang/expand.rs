//! Makes a variant's [`Expansion`] of its preprocessed modules.

use std::cell::RefCell;
use std::rc::Rc;

use super::files::{Files, Noting};
use super::modules::{Module, Preprocessor};
use super::run::Command;
use super::{Job, Language};
use crate::expansion::Hlsl;
use crate::hlsl::dead_code::Rules;
use crate::hlsl::stream::Stream;
use crate::{Expansion, Sources};

/// The variants of link-time axes come one after another, and have the same modules.
const MAX_KEPT: usize = 4;

thread_local! {
    /// The one made last is at the end.
    static KEPT: RefCell<Vec<Rc<Preprocessed>>> = const { RefCell::new(Vec::new()) };
}

pub struct Preprocessed {
    command: Command,
    files: Files,
    pub modules: Option<Vec<Module>>,
}

pub fn forget_all() {
    KEPT.take();
}

/// Kept ones if every file that they were made of is as it was, and otherwise new ones.
pub fn preprocess(job: &Job, sources: &mut dyn Sources) -> Rc<Preprocessed> {
    let command = job.command(&job.request.source);
    let kept = KEPT.with_borrow(|kept| kept.iter().rfind(|kept| kept.command == command).cloned());
    if let Some(kept) = kept.filter(|kept| kept.files.are_current(sources)) {
        return kept;
    }
    let preprocessor = Preprocessor {
        request: job.request,
        matrix_order: job.slang.hlsl.matrix_order,
        command_for: &|path| job.command(path),
        defines: &command.arguments.join("\n"),
    };
    let mut files = Files::default();
    let modules = preprocessor.modules(&mut Noting { files: &mut files, sources });
    let preprocessed = Rc::new(Preprocessed { command, files, modules });
    KEPT.with_borrow_mut(|kept| {
        kept.push(preprocessed.clone());
        if kept.len() > MAX_KEPT {
            kept.remove(0);
        }
    });
    preprocessed
}

pub fn expand(job: &Job, sources: &mut dyn Sources) -> Option<Expansion> {
    let preprocessed = preprocess(job, sources);
    let modules = preprocessed.modules.as_deref()?;
    let [root, imported @ ..] = modules else { return None };
    // What an import's preprocessor says comes in the midst of the compiler's messages.
    if imported.iter().any(|module| !module.messages.is_empty()) {
        return None;
    }
    // An import has HLSL's macros or Slang's by the way that the source is read in the end.
    let asks_language = |path| {
        let text = preprocessed.files.source(path).map_or("", |source| source.text());
        text.contains("__HLSL__") || text.contains("__SLANG__")
    };
    let is_hlsl = job.slang.language == Language::Hlsl;
    if is_hlsl && !imported.is_empty() && preprocessed.files.present().any(|path| asks_language(path)) {
        return None;
    }

    let mut hasher = blake3::Hasher::new();
    let mut stream = Stream::default();
    for module in modules {
        let imports: Vec<Option<usize>> = module.imports.iter().map(|import| import.module).collect();
        for part in [module.path.as_str(), &module.directives, &format!("{imports:?}"), &module.stream.text] {
            hasher.update(part.as_bytes()).update(b"\0");
        }
        stream.append(&module.stream);
    }
    let rules = Rules {
        entry: job.options.entry.rsplit(['.', ':']).next().unwrap_or_default().to_owned(),
        heeds_loop_clashes: is_hlsl,
        directives: root.directives.clone(),
    };
    let is_linked = !imported.is_empty() || !job.request.constants.is_empty() || !job.request.types.is_empty();
    // These macros would be expanded once more in a check.
    let has_own_defines = job.slang.args.iter().any(|argument| argument.starts_with("-D"));
    let rules = Some(rules).filter(|_| !is_linked && !has_own_defines);
    Some(Expansion::of_hlsl(hasher.finalize().into(), Hlsl { stream, messages: root.messages.clone(), rules }))
}
