//! One request's hold on the engine, and its attempts.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use shaderd_cache::lock;
use shaderd_cache::remote::LONGEST_TRUST;

use crate::backlog::{Batch, Pending};
use crate::built::{Assembler, Built};
use crate::cancel::Cancel;
use crate::engine::{DEFAULT_CACHE_BYTES, Engine};
use crate::error::Result;
use crate::exec::{Context, Priority};
use crate::project::manifest::RemoteTable;
use crate::project::{Planned, Scope, Variant};
use crate::remotes::{Chosen, Remotes};
use crate::run::{Counts, EditCheck, Ending, Run, Sink};
use crate::session::Session;
use crate::store::{Histories, Store};
use crate::vfs::{MidSave, Snapshot};

/// After this many edits in a row an attempt goes to its end, so that constant saving can't starve it.
const MAX_RESTARTS: usize = 4;
/// A build asks the team cache again what it has after this long for each variant, so that asking takes a small share of the time.
const TRUST_PER_VARIANT: Duration = Duration::from_millis(2);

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
    pub takes_inferred: bool,
    pub mid_save: MidSave,
}

impl Policy {
    /// A build's, which the other requests differ from.
    pub fn batch(parallelism: usize) -> Self {
        Self {
            priority: Priority::Batch,
            parallelism,
            asks_team: true,
            takes_inferred: true,
            mid_save: MidSave::TakeAsIs,
        }
    }
}

/// One try at a request, on one snapshot.
pub(crate) struct Attempt<'a> {
    pub call: &'a Call<'a>,
    pub snapshot: &'a Snapshot,
    pub policy: Policy,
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
        let are_of_supplied_sources = self.session.has_supplied_sources();
        Histories { index: &self.engine.cache.index, manifest: self.session.manifest(), are_of_supplied_sources }
    }

    pub(crate) fn store<'s>(&'s self, snapshot: &'s Snapshot) -> Store<'s> {
        Store { cache: &self.engine.cache, snapshot, histories: self.histories() }
    }
}

impl Attempt<'_> {
    /// A variant that someone is waiting for never goes to the farm.
    pub fn remotes(&self, table: &RemoteTable) -> Result<Remotes> {
        let Call { engine, session, .. } = self.call;
        let mut chosen = Chosen::of(table, &session.overrides.remote, session.root())?;
        if self.policy.priority == Priority::Urgent {
            chosen.farm = None;
        }
        engine.connections.remotes(table, chosen, session.root())
    }

    pub fn plan(&self, scope: Scope) -> Result<Planned> {
        self.call.session.plan(self.snapshot, self, scope)
    }

    /// Gives each variant's result to `sink`. Those that were inferred, or that the team cache has lost, reach that later.
    pub fn run(&self, remotes: &Remotes, variants: &[Variant], sink: &Sink) -> Result<Ending<()>> {
        let team = remotes.team.as_ref().filter(|team| !team.is_read_only);
        let trusted_since = Instant::now().checked_sub(self.trust_in_team(variants.len()));
        let pending = Mutex::new(Vec::new());
        let noting_sink = |position: usize, built: &Built| {
            if let Some(team) = team
                && (built.is_inferred || built.team_entry.is_some_and(|entry| team.start_audit(entry, trusted_since)))
            {
                lock(&pending).push(Pending { variant: variants[position].clone(), built: built.clone() });
            }
            sink(position, built)
        };
        let ending = self.prepare(remotes, &noting_sink).deliver_all(variants)?;
        let results = std::mem::take(&mut *lock(&pending));
        if let Some(team) = team.filter(|_| !results.is_empty()) {
            let batch = Batch { session: self.call.session.clone(), team: team.clone(), results };
            self.call.engine.backlog.add(batch);
        }
        Ok(ending)
    }

    /// How long the team cache is taken to keep what it had. Someone who edits or plays should not pay for asking.
    fn trust_in_team(&self, variants: usize) -> Duration {
        if self.policy.priority == Priority::Urgent || self.policy.mid_save == MidSave::Wait {
            return LONGEST_TRUST;
        }
        LONGEST_TRUST.min(TRUST_PER_VARIANT * variants as u32)
    }

    pub fn prepare<'r>(&'r self, remotes: &'r Remotes, sink: &'r Sink) -> Run<'r> {
        let Call { engine, session, cancel } = self.call;
        let Policy { priority, parallelism, asks_team, takes_inferred, .. } = self.policy;
        Run {
            memory: &session.memory,
            store: self.call.store(self.snapshot),
            claims: &engine.claims,
            local: &*engine.local,
            remotes,
            asks_team,
            takes_inferred,
            context: Context { snapshot: self.snapshot, priority, parallelism, cancel },
            edits: &self.edits,
            assembler: Assembler::new(self.snapshot.files()),
            counts: self.counts,
            sink,
        }
    }
}
