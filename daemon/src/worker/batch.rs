//! A worker on a build farm. It reads its jobs from one file, and writes their results to another.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use shaderd_cache::Digest;
use shaderd_compiler::{Artifact, BackOptions, FrontOptions, Outcome, Request, Source, Sources, UnitText};

/// The hidden command, and the files of its folder.
pub const COMMAND: &str = "batch";
pub const INPUT: &str = "jobs";
pub const OUTPUT: &str = "results";
pub const SLANG: &str = "libslang-compiler.so";

#[derive(Serialize, Deserialize)]
pub struct Batch {
    pub uses_slang: bool,
    /// All paths that the daemon has looked at, as [`Sources::read`] would give them.
    pub files: BTreeMap<String, Result<Option<Arc<str>>, String>>,
    pub jobs: Vec<Job>,
}

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub front: FrontOptions,
    pub unit: Option<UnitText>,
    pub request: Request,
    pub backs: Vec<BackOptions>,
}

#[derive(Serialize, Deserialize)]
pub enum Answer {
    /// The compiler asked for these paths, which the batch says nothing about.
    Needs(Vec<String>),
    Done {
        reads: Vec<String>,
        front: Outcome<Digest>,
        backs: Vec<Outcome<Artifact>>,
    },
}

pub fn serve() -> io::Result<()> {
    let work = || {
        let batch: Batch = postcard::from_bytes(&fs_err::read(INPUT)?).map_err(io::Error::other)?;
        if batch.uses_slang {
            shaderd_compiler::load_slang(&Path::new(".").join(SLANG)).map_err(io::Error::other)?;
        }
        let answers: Vec<Answer> = batch.jobs.iter().map(|job| answer(job, &batch)).collect();
        fs_err::write(OUTPUT, postcard::to_stdvec(&answers).map_err(io::Error::other)?)
    };
    std::thread::Builder::new()
        .stack_size(super::child::STACK_BYTES)
        .spawn(work)?
        .join()
        .map_err(|_| io::Error::other("a compiler panicked"))?
}

fn answer(job: &Job, batch: &Batch) -> Answer {
    let mut bundle = Bundle { batch, reads: IndexSet::new() };
    let front = match &job.unit {
        Some(unit) => shaderd_compiler::front_unit(&job.front, unit),
        None => shaderd_compiler::front(&job.front, &job.request, &mut bundle),
    };
    let (reads, unknown): (Vec<_>, Vec<_>) = bundle.reads.into_iter().partition(|path| batch.files.contains_key(path));
    if !unknown.is_empty() {
        return Answer::Needs(unknown);
    }
    let backs = front
        .output
        .iter()
        .flat_map(|parsed| job.backs.iter().map(|options| shaderd_compiler::back(parsed, options)))
        .collect();
    Answer::Done { reads, backs, front: front.map(|parsed| Digest(parsed.digest())) }
}

struct Bundle<'a> {
    batch: &'a Batch,
    reads: IndexSet<String>,
}

impl Sources for Bundle<'_> {
    fn read(&mut self, path: &str) -> Result<Option<Arc<Source>>, String> {
        self.reads.insert(path.to_owned());
        Ok(self.batch.files.get(path).cloned().unwrap_or(Ok(None))?.map(|text| Source::new(text).into()))
    }
}
