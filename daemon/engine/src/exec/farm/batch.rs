//! A worker on a build farm. It reads its tasks from one file, and writes their results to another.
//!
//! The action holds this very program, so the files have no versions.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use shaderd_cache::Digest;
use shaderd_compiler::{Artifact, BackOptions, FrontEnd, Outcome, Source, SourceForm, Sources};

use crate::exec::executor::Timed;
use crate::exec::worker::{STACK_BYTES, SentFile, SentLibrary, receive_file};
use crate::vfs::ProjectPath;

/// The hidden command, and the files of its folder.
pub const BATCH_COMMAND: &str = "batch";
pub const INPUT: &str = "jobs";
pub const OUTPUT: &str = "results";

#[derive(Serialize, Deserialize)]
pub struct Batch {
    pub libraries: Vec<SentLibrary>,
    /// The paths that the tasks read, or all that the daemon has looked at if those are not known.
    pub files: BTreeMap<ProjectPath, SentFile>,
    pub tasks: Vec<SentTask>,
}

#[derive(Serialize, Deserialize)]
pub struct SentTask {
    pub front: FrontEnd,
    pub source: SourceForm,
    pub backs: Vec<BackOptions>,
}

#[derive(Serialize, Deserialize)]
pub enum Answer {
    /// The compiler asked for these paths, which the batch says nothing about.
    Needs(Vec<ProjectPath>),
    Done(Finished),
}

#[derive(Serialize, Deserialize)]
pub struct Finished {
    pub reads: Vec<ProjectPath>,
    pub front: Timed<Outcome<Digest>>,
    /// In the order of the task's; empty if the front end failed.
    pub backs: Vec<Timed<Outcome<Artifact>>>,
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
    let answers: Vec<Answer> = batch.tasks.iter().map(|task| answer(task, &batch)).collect();
    fs_err::write(OUTPUT, postcard::to_stdvec(&answers).map_err(io::Error::other)?)
}

fn answer(task: &SentTask, batch: &Batch) -> Answer {
    let mut files = BatchFiles { batch, reads: IndexSet::new() };
    let Timed { value: parsed, took } = Timed::measure(|| task.front.compile(&task.source, &mut files));
    let (reads, unknown): (Vec<_>, Vec<_>) = files.reads.into_iter().partition(|path| batch.files.contains_key(path));
    if !unknown.is_empty() {
        return Answer::Needs(unknown);
    }
    let mut backs = Vec::new();
    if let Some(intermediate) = &parsed.output {
        backs.extend(task.backs.iter().map(|options| Timed::measure(|| shaderd_compiler::back(intermediate, options))));
    }
    let front = Timed { value: parsed.map(|intermediate| Digest(intermediate.digest())), took };
    Answer::Done(Finished { reads, front, backs })
}

struct BatchFiles<'a> {
    batch: &'a Batch,
    reads: IndexSet<ProjectPath>,
}

impl Sources for BatchFiles<'_> {
    fn read(&mut self, path: &ProjectPath) -> Result<Option<Arc<Source>>, String> {
        self.reads.insert(path.clone());
        self.batch.files.get(path).cloned().map_or(Ok(None), receive_file)
    }
}
