//! Compiles each variant again with no cache and no shortcut, compares, and repairs what was wrong.

use std::fmt::{self, Display, Formatter};

use super::collect::Failure;
use super::delivery::Run;
use super::parallel;
use crate::built::Built;
use crate::error::Result;
use crate::exec::{Compile, Fault, Task};
use crate::input::{Fingerprinted, Input};
use crate::project::Variant;
use crate::store::{Origin, Records};
use crate::vfs::Reader;

pub struct Mismatch {
    /// The variant's place in its request.
    pub position: usize,
    pub step: WrongStep,
}

/// What gave the result that a clean compile does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WrongStep {
    Direct,
    Preprocessed,
    Expanded,
    Inference,
    Intermediate,
    Memory,
    Compiler,
    /// No step need have been wrong.
    NoCleanResult,
}

impl Display for WrongStep {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Direct => "key step 1 (direct) led to another result",
            Self::Preprocessed => "key step 2 (preprocessed) led to another result",
            Self::Expanded => "key step 1 (direct) or 2 (expanded) led to another result",
            Self::Inference => "its result was wrongly inferred from a text that differs in uncalled functions",
            Self::Intermediate => "key step 3 (intermediate) led to another result",
            Self::Memory => "the daemon remembered a result that no longer held",
            Self::Compiler => "its compiler gave two results for one input",
            Self::NoCleanResult => "the clean compile crashed, passed a limit, or was refused by an outside compiler",
        })
    }
}

/// One variant, with what the cache had for it before anything was repaired.
struct Suspect<'a> {
    position: usize,
    input: Input<'a>,
    cached: Option<Records>,
}

/// `delivered` has the build's result for each of the variants.
pub fn verify(run: &Run, variants: &[Variant], delivered: &[Built]) -> Result<Vec<Mismatch>> {
    let threads = run.context.parallelism;
    let suspects = parallel::filter_map(0..variants.len(), threads, |position| {
        let input = Input::new(&variants[position], run.context.snapshot);
        Ok(Some(Suspect { position, cached: run.store.find(&input, true), input }))
    })?;
    parallel::filter_map(suspects, threads, |suspect| {
        run.context.cancel.check()?;
        let step = check(run, &suspect, &delivered[suspect.position])?;
        Ok(step.map(|step| Mismatch { position: suspect.position, step }))
    })
}

fn check(run: &Run, suspect: &Suspect, delivered: &Built) -> Result<Option<WrongStep>> {
    let Suspect { input, cached, .. } = suspect;
    let (clean, can_be_cached) = match compile(run, input)? {
        Ok(clean) => (clean, true),
        Err(Failure { fault: Fault::InputsChanged, .. }) => {
            run.edits.note_edit();
            return Ok(None);
        }
        Err(failure) => (failure.into_records(input)?, false),
    };
    let built = run.assembler.assemble(input, &clean);
    let is_same = built.product == delivered.product && built.diagnostics().eq(delivered.diagnostics());
    if is_same && !delivered.is_inferred {
        return Ok(None);
    }
    let clean = clean.loosened(input);
    run.memory.forget(input.variant);
    if let Some(cached) = cached {
        run.store.remove(input, cached);
    }
    if can_be_cached {
        run.store.commit(input, &clean, Origin::Verified);
        if let Some(team) = &run.remotes.team {
            team.replace(&run.store, input, &clean);
        }
    }
    if is_same {
        return Ok(None);
    }
    Ok(Some(if can_be_cached { wrong_step(input, cached.as_ref(), &clean) } else { WrongStep::NoCleanResult }))
}

fn wrong_step(input: &Input, cached: Option<&Records>, clean: &Records) -> WrongStep {
    let Some(Records { front, back, .. }) = cached else { return WrongStep::Compiler };
    if front.agrees_with(&clean.front) {
        if *back == clean.back { WrongStep::Memory } else { WrongStep::Intermediate }
    } else if front.is_inferred {
        WrongStep::Inference
    } else if input.direct_key().is_none() {
        WrongStep::Preprocessed
    } else if front.shared_as.is_some() {
        WrongStep::Expanded
    } else {
        WrongStep::Direct
    }
}

/// It shares its parse with no other variant, and the worker keeps nothing from earlier ones.
fn compile(run: &Run, input: &Input) -> Result<Result<Records, Failure>> {
    let snapshot = run.context.snapshot;
    let task = Task { is_fresh: true, ..Task::of(input, &[input.family()]) };
    let mut reader = input.reader(snapshot);
    let result = match input.check_macros(snapshot) {
        Ok(()) => {
            run.local.with_task(task, &run.context, |compile| both_halves(run, input.clone(), compile, &mut reader))?
        }
        Err(reason) => Err(Fault::Aborted(reason)),
    };
    Ok(result.map_err(|fault| Failure { fault, reads: input.reads_after(&reader) }))
}

fn both_halves(run: &Run, mut input: Input, compile: &mut dyn Compile, reader: &mut Reader) -> Result<Records, Fault> {
    // It has no part in the result, and only says where that is to be stored.
    if input.wants_worker_fingerprint() {
        input.fingerprint = compile.fingerprint(reader)?.map(|value| Fingerprinted::new(input.family(), value, reader));
    }
    let outcome = compile.front(reader)?.value;
    let mut records = Records::parsed(&input, input.reads_after(reader), outcome).for_input(&input);
    if records.front.intermediate.is_some() {
        records.back = Some(run.store.put_blobs(compile.back(&input.family().back)?.value)?);
    }
    Ok(records)
}
