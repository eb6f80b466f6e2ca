//! What every step of a run works with, and how a result reaches the request.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use super::claims::Claims;
use super::edits::EditCheck;
use crate::built::{Assembler, Built, Memory};
use crate::error::{Error, Result};
use crate::exec::{Context, Executor};
use crate::job::{Event, Job};
use crate::remotes::Remotes;
use crate::store::{Records, Store};

/// A variant's three blobs can each turn out to be damaged, after one has been evicted. More than that is the cache's fault.
const MAX_LOST_BLOBS: u8 = 4;

/// Takes the result for the variant at a position.
pub type Sink<'a> = dyn Fn(usize, &Built) -> Result<Delivery> + Sync + 'a;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Delivery {
    Taken,
    /// The cache no longer has its code or layout, or had a damaged one.
    BlobLost,
}

#[must_use]
pub enum Ending<T> {
    Complete(T),
    /// An edit made the snapshot out of date. The compiles that had started were still finished and cached.
    Outdated,
}

/// What a request's runs have done.
#[derive(Default)]
pub struct Counts {
    pub preprocessed: AtomicU64,
    pub compiled: AtomicU64,
    pub back_end_runs: AtomicU64,
    pub remote_hits: AtomicU64,
    pub remote_compiles: AtomicU64,
}

pub struct Run<'a> {
    pub memory: &'a Memory,
    pub store: Store<'a>,
    pub claims: &'a Claims,
    pub local: &'a dyn Executor,
    pub remotes: &'a Remotes,
    /// False where the source was just edited, so that nobody else can have its result.
    pub asks_team: bool,
    /// False where each result must be one that a compiler has made or confirmed.
    pub takes_inferred: bool,
    pub context: Context<'a>,
    pub edits: &'a EditCheck<'a>,
    pub assembler: Assembler<'a>,
    pub counts: &'a Counts,
    pub sink: &'a Sink<'a>,
}

impl Run<'_> {
    /// Ends the job, unless a blob is lost.
    pub(super) fn deliver(&self, job: &mut Job, records: &Records) -> Result<()> {
        let team_entry = self.remotes.team.as_ref().and_then(|team| team.offer(&self.store, &job.input, records));
        let built = Arc::new(Built { team_entry, ..self.assembler.assemble(&job.input, records) });
        self.memory.keep(job.input.variant, &built);
        match (self.sink)(job.position, &built)? {
            Delivery::Taken => job.advance(Event::Delivered { succeeded: built.product.is_some() }),
            Delivery::BlobLost if job.lost_blobs == MAX_LOST_BLOBS => {
                return Err(Error::cache(std::io::Error::other("it loses blobs as soon as they are stored")));
            }
            Delivery::BlobLost => {
                job.lost_blobs += 1;
                job.advance(Event::BlobLost);
            }
        }
        Ok(())
    }

    /// For a result that is new since the team cache was asked. Whatever that has in its place was missing or of no use.
    pub(super) fn deliver_new(&self, job: &mut Job, records: &Records) -> Result<()> {
        if let Some(team) = &self.remotes.team {
            team.add(&self.store, &job.input, records);
        }
        self.deliver(job, records)
    }
}
