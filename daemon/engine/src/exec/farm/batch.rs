//! A worker on a build farm. It reads its tasks from one file, and writes their results to another.
//!
//! The action holds this very program, or one that [`release`] has shown to match, so the files have no versions.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use shaderd_cache::Digest;
use shaderd_compiler::{Artifact, BackOptions, FrontEnd, Outcome, Request, Source, Sources};

use crate::exec::executor::Timed;
use crate::exec::worker::{ReceivedFiles, STACK_BYTES, SentFile, SentLibrary};
use crate::vfs::ProjectPath;

/// The hidden command, and the files of its folder.
pub const BATCH_COMMAND: &str = "batch";
pub const INPUT: &str = "jobs";
pub const OUTPUT: &str = "results";

/// Raise it when the types here, or those that they hold of this crate, change within a release.
const REVISION: u32 = 2;

/// Two builds can work for each other if this is the same.
pub fn release() -> String {
    format!("{} ({}.{REVISION})", env!("CARGO_PKG_VERSION"), shaderd_compiler::source_version())
}

#[derive(Default, Serialize, Deserialize)]
pub struct Batch {
    pub libraries: Vec<SentLibrary>,
    /// The paths that the tasks read, or all that the daemon has looked at if those are not known.
    pub files: BTreeMap<ProjectPath, SentFile>,
    pub tasks: Vec<SentTask>,
}

#[derive(Serialize, Deserialize)]
pub struct SentTask {
    pub front: FrontEnd,
    pub request: Request,
    pub backs: Vec<BackOptions>,
}

#[derive(Serialize, Deserialize)]
pub enum Answer {
    /// The compiler asked for these paths, which the batch says nothing about.
    Needs(Vec<ProjectPath>),
    Done(Box<Finished>),
}

#[derive(Serialize, Deserialize)]
pub struct Finished {
    pub reads: Vec<ProjectPath>,
    pub front: Timed<Outcome<Digest>>,
    /// In the order of the task's; empty if the front end failed.
    pub backs: Vec<Timed<Outcome<Artifact>>>,
}

impl Finished {
    pub fn has_succeeded(&self) -> bool {
        self.front.value.output.is_some() && self.backs.iter().all(|back| back.value.output.is_some())
    }
}

pub fn serve_batch() -> io::Result<()> {
    let compiling = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(answer_all)?;
    compiling.join().map_err(|_| io::Error::other("a compiler panicked"))?
}

fn answer_all() -> io::Result<()> {
    let batch: Batch = postcard::from_bytes(&fs_err::read(INPUT)?).map_err(io::Error::other)?;
    for library in &batch.libraries {
        library.load().map_err(io::Error::other)?;
    }
    let mut received = ReceivedFiles::default();
    let answers: Vec<Answer> = batch.tasks.iter().map(|task| answer(task, &batch, &mut received)).collect();
    fs_err::write(OUTPUT, postcard::to_stdvec(&answers).map_err(io::Error::other)?)
}

fn answer(task: &SentTask, batch: &Batch, received: &mut ReceivedFiles) -> Answer {
    let mut files = BatchFiles { batch, received, reads: IndexSet::new() };
    let Timed { value: parsed, took } = Timed::measure(|| task.front.compile(&task.request, &mut files));
    let (reads, unknown): (Vec<_>, Vec<_>) = files.reads.into_iter().partition(|path| batch.files.contains_key(path));
    if !unknown.is_empty() {
        return Answer::Needs(unknown);
    }
    let mut backs = Vec::new();
    if let Some(intermediate) = &parsed.output {
        backs.extend(task.backs.iter().map(|options| Timed::measure(|| shaderd_compiler::back(intermediate, options))));
    }
    let front = Timed { value: parsed.map(|intermediate| Digest(intermediate.digest())), took };
    Answer::Done(Finished { reads, front, backs }.into())
}

struct BatchFiles<'a> {
    batch: &'a Batch,
    received: &'a mut ReceivedFiles,
    reads: IndexSet<ProjectPath>,
}

impl Sources for BatchFiles<'_> {
    fn read(&mut self, path: &ProjectPath) -> Result<Option<Arc<Source>>, String> {
        self.reads.insert(path.clone());
        self.batch.files.get(path).map_or(Ok(None), |file| self.received.receive(path, file.clone()))
    }
}
