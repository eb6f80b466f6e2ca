//! What a run needs of anything that compiles.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use shaderd_cache::Digest;
use shaderd_compiler::{Artifact, BackOptions, Derivation, Excerpt, Fingerprint, Message, Outcome, Request};

use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::input::Input;
use crate::project::toolchain::{CompilerLibrary, Tool};
use crate::project::{Family, Variant};
use crate::vfs::{Reader, Reads, Snapshot};

/// It knows neither jobs nor the cache, and stores nothing.
pub trait Executor: Send + Sync {
    /// Calls `collect` with the index of each task, once it can answer for that task. A local worker then compiles as
    /// it is asked to, and a farm has already done so.
    ///
    /// A farm may lose or decline any task, and then leaves it out. The local executor must hand over every one.
    fn execute(&self, tasks: Vec<Task>, context: &Context, collect: &mut Collect) -> Result<()>;
}

impl dyn Executor + '_ {
    /// Runs `work` on one task. Only for the local executor.
    pub fn with_task<T>(
        &self,
        task: Task,
        context: &Context,
        mut work: impl FnMut(&mut dyn Compile) -> T,
    ) -> Result<T> {
        let mut result = None;
        self.execute(vec![task], context, &mut |_, compile| {
            result = Some(work(compile));
            Ok(())
        })?;
        Ok(result.expect("the local executor hands over every task"))
    }
}

pub type Collect<'a> = dyn FnMut(usize, &mut dyn Compile) -> Result<()> + 'a;

/// The steps of one task. They are asked for one by one, since each may show that the cache has the rest.
///
/// A farm only answers `front` and `back`.
pub trait Compile {
    /// `None` if the compiler can't tell. Files that it read are noted in `reader`.
    fn fingerprint(&mut self, _reader: &mut Reader) -> Result<Option<Fingerprint>, Fault> {
        Ok(None)
    }

    /// `None` after any fault. The whole variant is then compiled, and meets that fault itself if it lasts.
    fn check(&mut self, _excerpt: &Excerpt) -> Option<Outcome<()>> {
        None
    }

    fn derive(&mut self, _derivation: &Derivation, _code: &[u8]) -> Result<Outcome<Vec<u8>>, Fault> {
        Err(Fault::Aborted("only a local worker takes derived steps".to_owned()))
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
    pub request: Request,
    pub backs: Vec<BackOptions>,
    /// The library that one of those needs.
    pub finisher: Option<(CompilerLibrary, Tool)>,
    /// What its fingerprint has read, if it has one.
    pub reads: Option<Arc<Reads>>,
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

impl Fault {
    /// The error is the request's own end.
    pub fn into_messages(self, variant: &Variant) -> Result<Vec<Message>> {
        Ok(match self {
            Self::Request(error) => return Err(error),
            Self::Aborted(reason) => vec![Message::error(format!("{}: {reason}", variant.name()))],
            Self::Refused(messages) => messages,
            Self::InputsChanged => {
                vec![Message::error("its inputs kept changing while the compiler ran; build again")]
            }
        })
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Request(error)
    }
}

impl Task {
    /// `targets` are the families that are to have an artifact from this parse.
    pub fn of(input: &Input, targets: &[&Arc<Family>]) -> Self {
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
            request: input.variant.request(),
            backs,
            finisher,
            reads: input.fingerprint.as_ref().map(|known| known.reads.clone()),
            is_fresh: false,
        }
    }

    /// The libraries that a worker must have loaded.
    pub fn libraries(&self) -> Vec<(CompilerLibrary, &Tool)> {
        let own = CompilerLibrary::used_by(&self.family.front.compiler).zip(self.family.tool.as_ref());
        own.into_iter().chain(self.finisher.as_ref().map(|(library, tool)| (*library, tool))).collect()
    }
}

impl<T> Timed<T> {
    pub fn measure(work: impl FnOnce() -> T) -> Self {
        let started = Instant::now();
        Self { value: work(), took: started.elapsed() }
    }
}
