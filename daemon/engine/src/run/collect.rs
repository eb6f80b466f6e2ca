//! Turns what an executor compiles for a group into committed results. Local workers and the farm both end here.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use shaderd_cache::Digest;
use shaderd_compiler::{Artifact, BackOptions, Fingerprint, Outcome};

use super::delivery::Run;
use super::queue::Group;
use crate::error::Result;
use crate::exec::{Compile, Fault, Timed};
use crate::input::Input;
use crate::job::{Event, Place};
use crate::store::{self, Effort, Origin, Records};
use crate::vfs::{ProjectPath, Reader, Reads};

pub struct Failure {
    pub fault: Fault,
    pub reads: Arc<Reads>,
}

impl Run<'_> {
    /// Parses once, for the first job that needs it, and runs the back end for each whose artifact the cache lacks. The
    /// jobs that stay in the group need another compile.
    pub(super) fn collect(&self, group: &mut Group, compile: &mut dyn Compile, place: Place) -> Result<()> {
        let Some(source) = group.jobs.first().map(|job| job.input.clone()) else { return Ok(()) };
        // The executor's worker comes before the claim, so an urgent job never waits behind one that has no worker yet.
        let _claim = self.claims.claim(source.key(), self.context.cancel)?;
        let mut reader = source.reader(self.context.snapshot);
        // A fault is kept too, since it would come again, perhaps after as long a time.
        let mut parsed: Option<Result<Records, Fault>> = None;
        for job in &mut group.jobs {
            self.context.cancel.check()?;
            if let Some(records) = self.find(&job.input) {
                self.deliver_new(job, &records)?;
                continue;
            }
            let started = Instant::now();
            let mut effort = Effort { cost: Duration::ZERO, ran_back_end: false };
            let has_failed_before = matches!(parsed, Some(Err(_)));
            let front = parsed.get_or_insert_with(|| {
                let Timed { value, took } = compile.front(&mut reader)?;
                effort.cost = took;
                Ok(Records::parsed(&source, source.reads_after(&reader), value).loosened(&source))
            });
            let input = &job.input;
            let result =
                front.clone().and_then(|front| self.commit(input, front.for_input(input), compile, &mut effort));
            let result = result.map_err(|fault| Failure { fault, reads: input.reads_after(&reader) });
            if !has_failed_before {
                self.count_compile(effort, place);
                if let Err(failure) = &result {
                    self.note_failure(input, failure, Effort { cost: started.elapsed(), ..effort });
                }
            }
            // A fault of the back end may have taken the parse with it.
            let is_spent = result.is_err() && effort.ran_back_end;
            let records = result.or_else(|failure| failure.into_records(input))?;
            self.deliver_new(job, &records)?;
            if is_spent {
                break;
            }
        }
        group.jobs.retain(|job| !job.has_ended());
        group.advance(Event::Returned);
        Ok(())
    }

    /// Adds the back end's record, from the cache if the intermediate is a known one.
    fn commit(
        &self,
        input: &Input,
        mut records: Records,
        compile: &mut dyn Compile,
        effort: &mut Effort,
    ) -> Result<Records, Fault> {
        let family = input.family();
        let back_key = records.front.intermediate.map(|intermediate| store::back_key(family, intermediate));
        // It is held until the commit, which is what lets the next claimant find the record.
        let _claim = back_key.map(|key| self.claims.claim(key, self.context.cancel)).transpose()?;
        if let Some(key) = back_key {
            records.back = self.store.find_back(key);
            if records.back.is_none() {
                effort.ran_back_end = true;
                let emitted = compile.back(&family.back)?;
                effort.cost += emitted.took;
                records.back = Some(self.store.put_blobs(emitted.value)?);
            }
        }
        self.store.commit(input, &records, Origin::Compiled(*effort));
        Ok(records)
    }

    fn count_compile(&self, effort: Effort, place: Place) {
        self.counts.compiled.fetch_add(1, Relaxed);
        self.counts.back_end_runs.fetch_add(effort.ran_back_end.into(), Relaxed);
        self.counts.remote_compiles.fetch_add((place == Place::Farm).into(), Relaxed);
    }

    /// `explain` can then say why it was tried, and one that ran into its time limit starts first next time.
    fn note_failure(&self, input: &Input, failure: &Failure, effort: Effort) {
        if matches!(failure.fault, Fault::InputsChanged) {
            self.edits.note_edit();
        }
        if !matches!(failure.fault, Fault::Request(_)) {
            self.store.histories.note_compile(input, &failure.reads, effort);
        }
    }
}

impl Failure {
    /// What the request is told. It is never committed.
    pub fn into_records(self, input: &Input) -> Result<Records> {
        let messages = self.fault.into_messages(input.variant)?;
        Ok(Records::new(input, self.reads, Outcome { output: None, messages }.into()))
    }
}

/// Stands in for a compile that must not be started, because of this fault. It has read these paths.
pub struct NeverStarted(pub Fault, pub Vec<ProjectPath>);

impl Compile for NeverStarted {
    fn fingerprint(&mut self, _: &mut Reader) -> Result<Option<Fingerprint>, Fault> {
        Err(self.0.clone())
    }

    fn front(&mut self, reader: &mut Reader) -> Result<Timed<Outcome<Digest>>, Fault> {
        for path in &self.1 {
            reader.note(path);
        }
        Err(self.0.clone())
    }

    fn back(&mut self, _: &BackOptions) -> Result<Timed<Outcome<Artifact>>, Fault> {
        Err(self.0.clone())
    }
}
