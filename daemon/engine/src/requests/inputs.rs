//! Finds every file that a project reads, before a file that shaderd did not write is replaced.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use shaderd_cache::lock;

use super::call::{Attempt, Call, Policy};
use crate::built::Built;
use crate::error::{ErrorKind, Result};
use crate::input::Input;
use crate::project::{Planned, Scope, Variant};
use crate::run::{Counts, Delivery, Ending, parallel};
use crate::vfs::{ProjectPath, Protected};

/// Fails if the project reads one of these files.
pub fn check_destinations(call: &Call, destinations: &[String]) -> Result<()> {
    let policy = Policy::batch(call.engine.pool.cores);
    let check = |protected: Protected| destinations.iter().try_for_each(|path| protected.check(Path::new(path)));
    let watched = call.until_current(policy, &Counts::default(), |attempt| {
        let planned = attempt.plan(Scope::ALL);
        // A slip of the hand usually names a source, and is refused before anything is compiled.
        if let Ok(planned) = &planned {
            check(seen_so_far(attempt, planned))?;
        }
        match planned.and_then(|planned| of_all_shaders(attempt, &planned)) {
            Ok(Ending::Outdated) => Ok(Ending::Outdated),
            Ok(Ending::Complete(protected)) => check(protected).map(Ending::Complete),
            Err(error) if error.kind == ErrorKind::Cancelled => Err(error),
            // A fault elsewhere in the project does not stop a command that has got its result.
            Err(_) => check(Protected::new(attempt.snapshot.native_paths())).map(Ending::Complete),
        }
    });
    watched.result
}

/// The files that this attempt has read.
pub(super) fn seen_so_far(attempt: &Attempt, planned: &Planned) -> Protected {
    all_but(attempt, planned, planned.plan.stray_matches())
}

/// Has the snapshot look at the files of every shader. Those that the daemon can't fingerprint are built for that.
pub(super) fn of_all_shaders(attempt: &Attempt, planned: &Planned) -> Result<Ending<Protected>> {
    let unread = Mutex::new(planned.plan.stray_matches());
    let note_read = |paths: &mut dyn Iterator<Item = &ProjectPath>| {
        let mut unread = lock(&unread);
        paths.for_each(|path| _ = unread.remove(path));
    };
    let unless_known = |variant: Variant| {
        attempt.call.cancel.check()?;
        let Some(fingerprint) = Input::new(&variant, attempt.snapshot).fingerprint else { return Ok(Some(variant)) };
        note_read(&mut fingerprint.reads.iter().map(|(path, _)| path));
        Ok(None)
    };
    let unknown = parallel::filter_map(planned.variants_and_samples(), attempt.call.engine.pool.cores, unless_known)?;
    let sink = |_, built: &Built| {
        note_read(&mut built.dependencies.present());
        Ok(Delivery::Taken)
    };
    let remotes = attempt.remotes(&planned.plan.manifest.tables.remote)?;
    let Ending::Complete(()) = attempt.run(&remotes, &unknown, &sink)? else { return Ok(Ending::Outdated) };
    Ok(Ending::Complete(all_but(attempt, planned, std::mem::take(&mut *lock(&unread)))))
}

fn all_but(attempt: &Attempt, planned: &Planned, unread: HashSet<ProjectPath>) -> Protected {
    let root = attempt.snapshot.root();
    let unread: HashSet<PathBuf> = unread.iter().map(|path| root.native(path)).collect();
    let authority = planned.plan.manifest.tables.remote.ca.as_ref().map(|path| root.native(&root.parse(path)));
    Protected::new(attempt.snapshot.native_paths().into_iter().filter(|path| !unread.contains(path)).chain(authority))
}
