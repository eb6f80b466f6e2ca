//! What a run needs of anything that compiles.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use shaderd_cache::Digest;
use shaderd_compiler::{Artifact, BackOptions, Expansion, Message, Outcome, SourceForm, UnitText, unit_macro_tokens};

use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::input::Input;
use crate::project::Family;
use crate::project::toolchain::{CompilerLibrary, Tool};
use crate::vfs::{Reader, Reads, Snapshot};

/// It knows neither jobs nor the cache, and stores nothing.
pub trait Executor: Send + Sync {
    /// Calls `collect` with the index of each task, once it can answer for that task. A local worker then compiles as
    /// it is asked to, and a farm has already done so.
    ///
    /// A farm may lose or decline any task, and then leaves it out. The local executor must hand over every one.
    fn execute(&self, tasks: Vec<Task>, context: &Context, collect: &mut Collect) -> Result<()>;
}

pub type Collect<'a> = dyn FnMut(usize, &mut dyn Compile) -> Result<()> + 'a;

/// One task's two halves. They are asked for one by one, since the cache often has the second once the first is known.
pub trait Compile {
    /// What the variant comes to, where its compiler can tell. It is asked first or not at all, and its files are noted in
    /// `reader`.
    fn expand(&mut self, _reader: &mut Reader) -> Result<Option<Expansion>, Fault> {
        Ok(None)
    }

    /// Parses a text that was made from the expansion. `None` after any fault, or if the front end has run already.
    fn check(&mut self, _text: &UnitText) -> Option<Outcome<Digest>> {
        None
    }

    /// Gives the digest of the intermediate. Files that the compiler read are noted in `reader`.
    fn front(&mut self, reader: &mut Reader) -> Result<Timed<Outcome<Digest>>, Fault>;

    /// For one of the task's `backs`, after a front end that succeeded. Nothing more may be asked after a fault.
    fn back(&mut self, options: &BackOptions) -> Result<Timed<Outcome<Artifact>>, Fault>;
}

/// One parse, and the back-end runs that may follow it.
pub struct Task {
    /// Its front end, tool and limits are the task's.
    pub family: Arc<Family>,
    pub source: SourceForm,
    pub backs: Vec<BackOptions>,
    /// The library that one of those needs.
    pub finisher: Option<(CompilerLibrary, Tool)>,
    /// All that the compiler can read, if that is known beforehand.
    pub reads: Option<Arc<Reads>>,
    /// How many tokens its macros surely add.
    pub macro_tokens: u64,
    /// The compiler must use nothing that it has kept from earlier tasks.
    pub is_fresh: bool,
}

/// What the tasks of one call share.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub snapshot: &'a Snapshot,
    pub priority: Priority,
    /// How many compiles the request may run at once.
    pub parallelism: usize,
    pub cancel: &'a Cancel,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// Someone is waiting for this variant. One worker beyond the cores is kept for such jobs.
    Urgent,
    Batch,
    /// Nobody is waiting for it.
    Background,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Timed<T> {
    pub value: T,
    pub took: Duration,
}

/// Why a compile has no outcome. None of these says anything certain about the shader, so none is cached.
#[derive(Clone)]
pub enum Fault {
    /// The compiler crashed or passed a limit.
    Aborted(String),
    /// An outside compiler failed, or wrote something else than was asked for. What it read is not known.
    Refused(Vec<Message>),
    /// An input changed while an outside compiler ran.
    InputsChanged,
    /// The whole request must end.
    Request(Error),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Request(error)
    }
}

impl Task {
    /// `targets` are the families that are to have an artifact from this parse.
    pub fn of(input: &Input, targets: &[&Arc<Family>], snapshot: &Snapshot) -> Self {
        let mut backs = Vec::new();
        for family in targets {
            if !backs.contains(&family.back) {
                backs.push(family.back.clone());
            }
        }
        let finisher = targets.iter().find_map(|family| {
            let library = CompilerLibrary::named(shaderd_compiler::target(family.back.format).finisher?.compiler)?;
            Some((library, family.finisher.clone()?))
        });
        Self {
            family: input.family().clone(),
            source: SourceForm::Files(input.variant.request()),
            backs,
            finisher,
            reads: input.known_reads().cloned(),
            macro_tokens: input.macro_tokens(snapshot),
            is_fresh: false,
        }
    }

    /// Those that a worker must have loaded.
    pub fn libraries(&self) -> Vec<(CompilerLibrary, &Tool)> {
        let own = CompilerLibrary::used_by(&self.family.front.compiler).zip(self.family.tool.as_ref());
        own.into_iter().chain(self.finisher.as_ref().map(|(library, tool)| (*library, tool))).collect()
    }

    pub fn check_of(family: &Arc<Family>, text: UnitText) -> Self {
        Self {
            family: family.clone(),
            macro_tokens: unit_macro_tokens(&text),
            source: SourceForm::Check(text),
            backs: Vec::new(),
            finisher: None,
            reads: None,
            is_fresh: false,
        }
    }

    /// Refuses a macro bomb before any compiler meets it.
    pub fn check_limits(&self) -> Result<(), Fault> {
        let limit = self.family.limits.macro_tokens;
        if self.macro_tokens > limit {
            return Err(Fault::Aborted(format!("macros expand to more than {limit} tokens (`limits.macro_tokens`)")));
        }
        Ok(())
    }
}

impl<T> Timed<T> {
    pub fn measure(work: impl FnOnce() -> T) -> Self {
        let started = Instant::now();
        Self { value: work(), took: started.elapsed() }
    }
}
