//! Has the compiler confirm inferred results, which then go to the team cache. No request waits for this in a daemon.

use std::time::Duration;

use super::call::{Call, Policy};
use crate::engine::{Engine, Lifetime};
use crate::error::ErrorKind;
use crate::exec::Priority;
use crate::project::Variant;
use crate::remotes::Remotes;
use crate::run::{Counts, Delivery};
use crate::unconfirmed::Batch;
use crate::vfs::MidSave;

/// For a thread of its own. It returns when the engine shuts down.
pub fn serve(engine: &Engine) {
    while engine.unconfirmed.wait_for_work() {
        engine.unconfirmed.work_on_next(|batch| confirm(engine, batch));
    }
}

/// Returns once all that is waiting has been confirmed.
pub(crate) fn finish(engine: &Engine) {
    while engine.unconfirmed.work_on_next(|batch| confirm(engine, batch)) {}
    engine.unconfirmed.wait_until_done(Duration::MAX);
}

fn confirm(engine: &Engine, Batch { session, team, results }: Batch) {
    let call = Call { engine, session, cancel: &engine.unconfirmed.stop };
    // A daemon leaves room for the next edit.
    let parallelism =
        if engine.lifetime == Lifetime::Daemon { engine.pool.cores.div_ceil(2) } else { engine.pool.cores };
    let policy = Policy {
        priority: Priority::Background,
        parallelism,
        asks_team: true,
        takes_inferred: false,
        mid_save: MidSave::TakeAsIs,
    };
    let remotes = Remotes::with_team(team);
    let watched = call.until_current(policy, &Counts::default(), |attempt| {
        let current = results.iter().filter(|result| attempt.snapshot.satisfies(&result.dependencies));
        let variants: Vec<Variant> = current.map(|result| result.variant.clone()).collect();
        attempt.run(&remotes, &variants, &|_, _| Ok(Delivery::Taken))
    });
    engine.flush();
    if let Err(error) = watched.result
        && error.kind != ErrorKind::Cancelled
    {
        tracing::warn!("cannot confirm inferred results: {}", error.diagnostic.message);
    }
}
