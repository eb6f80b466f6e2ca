//! A build that checks itself: it gets its results as usual, compiles them all again, and delivers what is right.

use std::sync::Mutex;

use shaderd_cache::lock;
use shaderd_proto::Diagnostic;

use super::call::Attempt;
use crate::built::Built;
use crate::error::Result;
use crate::project::Variant;
use crate::remotes::Remotes;
use crate::run::{self, Counts, Delivery, Ending, Mismatch, Run, Sink, WrongStep};

/// Adds an error to `mismatches` for each variant whose first result was not a clean compile's.
pub fn run(
    attempt: &Attempt,
    remotes: &Remotes,
    variants: &[Variant],
    sink: &Sink,
    mismatches: &mut Vec<Diagnostic>,
) -> Result<Ending<()>> {
    let first_results = Mutex::new(vec![None; variants.len()]);
    let keep = |position: usize, built: &Built| {
        lock(&first_results)[position] = Some(built.clone());
        Ok(Delivery::Taken)
    };
    let Ending::Complete(()) = attempt.prepare(remotes, &keep).deliver_all(variants)? else {
        return Ok(Ending::Outdated);
    };
    let first_results: Vec<Built> = lock(&first_results).drain(..).flatten().collect();

    // The counts are those of the build alone. The team cache may still have what has just been repaired here.
    let again = Run { counts: &Counts::default(), asks_team: false, ..attempt.prepare(remotes, sink) };
    for Mismatch { position, step } in run::verify(&again, variants, &first_results)? {
        let variant = &variants[position];
        let mut error = Diagnostic::error(format!("{} was not what a clean compile gives: {step}", variant.name()));
        error.file = variant.family.request.source.tidy();
        let outcome = if step == WrongStep::NoCleanResult {
            "it has been removed from"
        } else {
            "the clean result has now replaced it in"
        };
        error.hint = Some(format!("{outcome} the cache"));
        mismatches.push(error);
    }
    if again.edits.is_outdated() {
        return Ok(Ending::Outdated);
    }
    again.deliver_all(variants)
}
