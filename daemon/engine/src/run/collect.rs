//! Turns what an executor compiled for a group into committed results. Local workers and the farm both end here.

use std::sync::Arc;
use std::time::{Duration, Instant};

use shaderd_cache::Digest;
use shaderd_compiler::{Artifact, BackOptions, Message, Outcome};

use super::claims::Claims;
use crate::cancel::Cancel;
use crate::error::Result;
use crate::exec::{Compile, Fault, Timed};
use crate::input::Input;
use crate::store::{self, Effort, FrontRecord, Origin, Records, Store};
use crate::vfs::{Reader, Reads};

/// Parses once, for the first job that needs it, and runs the back end for each whose artifact the cache lacks.
pub struct Collector<'a> {
    store: Store<'a>,
    claims: &'a Claims,
    cancel: &'a Cancel,
    compile: &'a mut dyn Compile,
    parsed: Option<Parsed>,
}

struct Parsed {
    /// What the compiler asked for. It is empty for a unit.
    reads: Arc<Reads>,
    /// A fault would come again for the group's other jobs, perhaps after as long a time.
    front: Result<FrontRecord, Fault>,
}

/// What became of one job.
pub struct Collected {
    pub result: Result<Records, Failure>,
    /// `None` if the compiler did nothing for this job.
    pub effort: Option<Effort>,
}

pub struct Failure {
    pub fault: Fault,
    pub reads: Arc<Reads>,
}

impl<'a> Collector<'a> {
    pub fn new(store: Store<'a>, claims: &'a Claims, cancel: &'a Cancel, compile: &'a mut dyn Compile) -> Self {
        Self { store, claims, cancel, compile, parsed: None }
    }

    /// False after a fault of the back end, which may have taken the parse with it.
    pub fn can_go_on_after(&self, collected: &Collected) -> bool {
        collected.result.is_ok() || self.parsed.as_ref().is_some_and(|parsed| parsed.front.is_err())
    }

    pub fn collect(&mut self, input: &Input) -> Collected {
        let started = Instant::now();
        let mut effort = None;
        let parsed = match &self.parsed {
            Some(parsed) => parsed,
            None => {
                let mut reader = Reader::new(self.store.snapshot);
                let front = self.compile.front(&mut reader);
                let cost = front.as_ref().map_or(Duration::ZERO, |front| front.took);
                effort = Some(Effort { cost, ran_back_end: false });
                self.parsed.insert(Parsed { reads: reader.reads(), front: front.map(|front| front.value.into()) })
            }
        };
        let reads = input.known_reads().unwrap_or(&parsed.reads).clone();
        let result = match parsed.front.clone() {
            Ok(front) => {
                self.commit(input, Records { reads: reads.clone(), front, back: None }, effort.get_or_insert_default())
            }
            Err(fault) => Err(fault),
        };
        if let (Err(fault), Some(effort)) = (&result, &mut effort)
            && !matches!(fault, Fault::Request(_))
        {
            // A compile that ran into its time limit should be the first to start next time.
            effort.cost = started.elapsed();
            self.store.histories.note_compile(input, &reads, *effort);
        }
        Collected { result: result.map_err(|fault| Failure { fault, reads }), effort }
    }

    /// Adds the back end's record, from the cache if the intermediate is a known one.
    fn commit(&mut self, input: &Input, mut records: Records, effort: &mut Effort) -> Result<Records, Fault> {
        let family = input.family();
        let back_key = records.front.intermediate.map(|intermediate| store::back_key(family, intermediate));
        let _claim = back_key.map(|key| self.claims.claim(key, self.cancel)).transpose()?;
        if let Some(key) = back_key {
            records.back = self.store.find_back(key);
            if records.back.is_none() {
                effort.ran_back_end = true;
                let emitted = self.compile.back(&family.back)?;
                effort.cost += emitted.took;
                records.back = Some(self.store.put_blobs(emitted.value)?);
            }
        }
        self.store.commit(input, &records, Origin::Compiled(*effort));
        Ok(records)
    }
}

impl Failure {
    /// What the request is told. It is never committed. The error is the request's own end.
    pub fn into_records(self, input: &Input) -> Result<Records> {
        let messages = match self.fault {
            Fault::Request(error) => return Err(error),
            Fault::Aborted(reason) => vec![Message::error(format!("{}: {reason}", input.variant.name()))],
            Fault::Refused(messages) => messages,
            Fault::InputsChanged => {
                vec![Message::error("its inputs kept changing while the compiler ran; build again")]
            }
        };
        Ok(Records { reads: self.reads, front: FrontRecord { intermediate: None, messages }, back: None })
    }
}

/// Stands in for an executor's compile where the task must not be started.
pub struct Refusal(pub Fault);

impl Compile for Refusal {
    fn front(&mut self, _: &mut Reader) -> Result<Timed<Outcome<Digest>>, Fault> {
        Err(self.0.clone())
    }

    fn back(&mut self, _: &BackOptions) -> Result<Timed<Outcome<Artifact>>, Fault> {
        Err(self.0.clone())
    }
}
