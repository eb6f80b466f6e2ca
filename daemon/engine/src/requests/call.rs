//! One request's hold on the engine, and its attempts.

use std::sync::Arc;

use shaderd_proto::Diagnostic;

use crate::built::Assembler;
use crate::cancel::Cancel;
use crate::engine::{DEFAULT_CACHE_BYTES, Engine, Lifetime};
use crate::error::Result;
use crate::exec::{Context, Priority};
use crate::project::Variant;
use crate::project::manifest::RemoteTable;
use crate::remotes::Remotes;
use crate::run::{Counts, EditCheck, Ending, Run, Sink};
use crate::session::Session;
use crate::store::{Histories, Store};
use crate::vfs::{MidSave, Snapshot};

/// After this many edits in a row an attempt goes to its end, so that constant saving can't starve it.
const MAX_RESTARTS: usize = 4;

pub struct Call<'a> {
    pub engine: &'a Engine,
    pub session: Arc<Session>,
    pub cancel: &'a Cancel,
}

/// A request's result, and all that it looked at even if it failed. A watcher waits for that to change.
pub struct Watched<T> {
    pub result: Result<T>,
    pub snapshot: Snapshot,
}

/// How a request's jobs are to be run.
#[derive(Clone, Copy)]
pub(crate) struct Policy {
    pub priority: Priority,
    pub parallelism: usize,
    pub asks_team: bool,
    pub mid_save: MidSave,
}

/// One try at a request, on one snapshot.
pub(crate) struct Attempt<'a> {
    pub call: &'a Call<'a>,
    pub snapshot: &'a Snapshot,
    policy: Policy,
    counts: &'a Counts,
    edits: EditCheck<'a>,
}

impl Call<'_> {
    /// Holds the cache to its size. The request has succeeded whatever becomes of this.
    pub fn trim_cache(&self) {
        let max_bytes = self.session.preferences().cache_size.unwrap_or(DEFAULT_CACHE_BYTES);
        if let Err(error) = self.engine.cache.collect_if_needed(max_bytes) {
            tracing::warn!("cannot evict from the cache: {error}");
        }
    }

    /// Runs `attempt` on a new snapshot until it is not outdated.
    pub(crate) fn until_current<T>(
        &self,
        policy: Policy,
        counts: &Counts,
        mut attempt: impl FnMut(&Attempt) -> Result<Ending<T>>,
    ) -> Watched<T> {
        let mut restarts = 0;
        loop {
            let snapshot = self.session.snapshot(if restarts == 0 { policy.mid_save } else { MidSave::Wait });
            let edits = EditCheck::new(&snapshot, &*self.engine.clock, restarts < MAX_RESTARTS);
            match attempt(&Attempt { call: self, snapshot: &snapshot, policy, counts, edits }) {
                Ok(Ending::Outdated) => restarts += 1,
                Ok(Ending::Complete(value)) => return Watched { result: Ok(value), snapshot },
                Err(error) => return Watched { result: Err(error), snapshot },
            }
        }
    }

    pub(crate) fn histories(&self) -> Histories<'_> {
        Histories { index: &self.engine.cache.index, manifest: self.session.manifest() }
    }

    pub(crate) fn store<'s>(&'s self, snapshot: &'s Snapshot) -> Store<'s> {
        Store { cache: &self.engine.cache, snapshot, histories: self.histories() }
    }
}

impl Attempt<'_> {
    /// A variant that someone is waiting for never goes to the farm.
    pub fn remotes(&self, table: &RemoteTable) -> Result<Remotes> {
        let Call { engine, session, .. } = self.call;
        let mut remotes = engine.connections.remotes(table, &session.overrides.remote, session.root())?;
        if self.policy.priority == Priority::Urgent {
            remotes.farm = None;
        }
        Ok(remotes)
    }

    /// Gives each variant's result to `sink`.
    pub fn run(&self, remotes: &Remotes, variants: &[Variant], sink: &Sink) -> Result<Ending<()>> {
        let Call { engine, session, cancel } = self.call;
        let Policy { priority, parallelism, asks_team, .. } = self.policy;
        let run = Run {
            memory: &session.memory,
            store: self.call.store(self.snapshot),
            claims: &engine.claims,
            local: &*engine.local,
            remotes,
            asks_team,
            context: Context { snapshot: self.snapshot, priority, parallelism, cancel },
            edits: &self.edits,
            assembler: Assembler::new(self.snapshot.files()),
            counts: self.counts,
            sink,
        };
        run.deliver_all(variants)
    }

    /// A process that is about to exit first finishes its uploads, so that their faults are in the warning too.
    pub fn remote_warning(&self, remotes: &Remotes) -> Option<Diagnostic> {
        if let Some(team) = &remotes.team
            && self.call.engine.lifetime == Lifetime::OneCommand
        {
            team.server.flush();
        }
        remotes.take_warning()
    }
}
