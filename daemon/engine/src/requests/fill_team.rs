//! Gives a team cache the results that it lacks, once a compiler has confirmed them. No request waits for this in a daemon.

use std::time::Duration;

use shaderd_proto::Diagnostic;

use super::call::{Attempt, Call, Policy};
use crate::backlog::{Batch, Pending};
use crate::engine::{Engine, Lifetime};
use crate::error::{ErrorKind, Result};
use crate::exec::Priority;
use crate::remotes::Remotes;
use crate::run::{Counts, Delivery};
use crate::vfs::MidSave;

/// The digests of so many fit into one message, with room to spare.
const ENTRIES_PER_AUDIT: usize = 2000;

/// For a thread of its own. It returns when the engine shuts down.
pub fn serve(engine: &Engine) {
    while engine.backlog.wait_for_work() {
        engine.backlog.work_on_next(|batches| fill(engine, batches));
    }
}

/// Returns once all that is waiting has been dealt with.
pub(crate) fn finish(engine: &Engine) {
    while engine.backlog.work_on_next(|batches| fill(engine, batches)) {}
    engine.backlog.wait_until_done(Duration::MAX);
}

impl Attempt<'_> {
    /// A process that is about to exit first finishes its uploads, so that their faults are in the warning too.
    pub fn remote_warning(&self, remotes: &Remotes) -> Option<Diagnostic> {
        let engine = self.call.engine;
        if let Some(team) = &remotes.team
            && engine.lifetime == Lifetime::OneCommand
        {
            // One that follows edits is not about to exit.
            if self.policy.mid_save == MidSave::TakeAsIs {
                let stop = engine.backlog.stop.clone();
                let _interruption = self.call.cancel.interrupt_with(move || stop.cancel());
                finish(engine);
            }
            team.server.flush();
        }
        remotes.take_warning()
    }
}

/// The batches are all for one team cache.
fn fill(engine: &Engine, batches: Vec<Batch>) {
    let filled = audit(engine, &batches).and_then(|()| batches.into_iter().try_for_each(|batch| upload(engine, batch)));
    engine.flush();
    if let Err(error) = filled
        && error.kind != ErrorKind::Cancelled
    {
        tracing::warn!("cannot fill the team cache: {}", error.diagnostic.message);
    }
}

fn audit(engine: &Engine, batches: &[Batch]) -> Result<()> {
    let results = batches.iter().flat_map(|batch| &batch.results);
    let entries =
        Vec::from_iter(results.filter_map(|Pending { built, .. }| Some((built.team_entry?, &*built.dependencies))));
    for entries in entries.chunks(ENTRIES_PER_AUDIT) {
        engine.backlog.stop.check()?;
        batches[0].team.audit(&engine.cache.index, entries);
    }
    Ok(())
}

/// A run offers the team each result that it takes from the cache, or has compiled.
fn upload(engine: &Engine, Batch { session, team, mut results }: Batch) -> Result<()> {
    results
        .retain(|Pending { built, .. }| built.is_inferred || built.team_entry.is_some_and(|entry| team.lacks(entry)));
    if results.is_empty() {
        return Ok(());
    }
    let call = Call { engine, session, cancel: &engine.backlog.stop };
    // A daemon leaves room for the next edit.
    let parallelism =
        if engine.lifetime == Lifetime::Daemon { engine.pool.cores.div_ceil(2) } else { engine.pool.cores };
    let policy = Policy { priority: Priority::Background, takes_inferred: false, ..Policy::batch(parallelism) };
    let remotes = Remotes::with_team(team);
    let watched = call.until_current(policy, &Counts::default(), |attempt| {
        // Nobody will ask the team cache for a result that an edit has outdated.
        let current = results.iter().filter(|result| attempt.snapshot.satisfies(&result.built.dependencies));
        let variants = Vec::from_iter(current.map(|result| result.variant.clone()));
        for variant in &variants {
            call.session.memory.forget(variant);
        }
        attempt.prepare(&remotes, &|_, _| Ok(Delivery::Taken)).deliver_all(&variants)
    });
    watched.result
}
