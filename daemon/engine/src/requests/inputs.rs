//! Finds every file that a project reads, before a file that shaderd did not write is replaced.

use std::path::Path;

use super::call::{Attempt, Call, Policy};
use crate::error::{ErrorKind, Result};
use crate::exec::Priority;
use crate::project::{Planned, Scope};
use crate::run::{Counts, Delivery, Ending, parallel};
use crate::vfs::{MidSave, Protected, Reader};

/// Fails if the project reads one of these files.
pub fn check_destinations(call: &Call, destinations: &[String]) -> Result<()> {
    let policy = Policy {
        priority: Priority::Batch,
        parallelism: call.engine.pool.cores,
        asks_team: true,
        takes_inferred: true,
        mid_save: MidSave::TakeAsIs,
    };
    let check = |attempt: &Attempt| {
        let protected = Protected::new(attempt.snapshot.native_paths());
        destinations.iter().try_for_each(|path| protected.check(Path::new(path)))
    };
    let watched = call.until_current(policy, &Counts::default(), |attempt| {
        let planned = attempt.plan(Scope::ALL);
        // A slip of the hand usually names a source, and is refused before anything is compiled.
        check(attempt)?;
        match planned.and_then(|planned| read_all(attempt, &planned)) {
            Ok(Ending::Outdated) => Ok(Ending::Outdated),
            Err(error) if error.kind == ErrorKind::Cancelled => Err(error),
            // A fault elsewhere in the project does not stop a command that has got its result.
            Ok(Ending::Complete(())) | Err(_) => check(attempt).map(Ending::Complete),
        }
    });
    watched.result
}

/// Has the snapshot look at the files of every shader. Only a compile tells those of a variant that has no unit.
pub(super) fn read_all(attempt: &Attempt, planned: &Planned) -> Result<Ending<()>> {
    let without_unit =
        parallel::filter_map(planned.variants_and_samples().into_iter(), attempt.call.engine.pool.cores, |variant| {
            attempt.call.cancel.check()?;
            let unit = variant.family.front.preprocess(&variant.request(), &mut Reader::new(attempt.snapshot));
            Ok(unit.is_none().then_some(variant))
        })?;
    let remotes = attempt.remotes(&planned.plan.manifest.tables.remote)?;
    attempt.run(&remotes, &without_unit, &|_, _| Ok(Delivery::Taken))
}
