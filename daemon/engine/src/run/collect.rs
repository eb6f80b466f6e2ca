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
use crate::vfs::{Reader, Reads, Snapshot};

/// Parses once, for the first job that needs it, and runs the back end for each whose artifact the cache lacks.
pub struct Collector<'a> {
    store: Store<'a>,
    claims: &'a Claims,
    cancel: &'a Cancel,
    compile: &'a mut dyn Compile,
    parsed: Option<Parsed>,
}

#[derive(Clone)]
struct Parsed {
    /// What the compiler asked for. A unit knows that already.
    reads: Arc<Reads>,
    /// A fault would come again for the group's other jobs, perhaps after as long a time.
    front: Result<FrontRecord, Fault>,
    took: Duration,
}

/// What became of one job.
pub struct Collected {
    pub result: Result<Records, Failure>,
    /// `None` if the compiler did nothing for this job.
    pub effort: Option<Effort>,
    /// A fault of the back end may have taken the parse with it, so the group's other jobs need a new compile.
    pub ends_the_compile: bool,
}

pub struct Failure {
    pub fault: Fault,
    pub reads: Arc<Reads>,
}

impl<'a> Collector<'a> {
    pub fn new(store: Store<'a>, claims: &'a Claims, cancel: &'a Cancel, compile: &'a mut dyn Compile) -> Self {
        Self { store, claims, cancel, compile, parsed: None }
    }

    pub fn collect(&mut self, input: &Input) -> Collected {
        let started = Instant::now();
        let is_first = self.parsed.is_none();
        let parsed = self.parsed.get_or_insert_with(|| Parsed::by(self.compile, self.store.snapshot)).clone();
        let reads = input.known_reads().cloned().unwrap_or(parsed.reads);
        let mut effort = Effort { cost: if is_first { parsed.took } else { Duration::ZERO }, ran_back_end: false };

        let result = match parsed.front {
            Ok(front) => self.commit(input, Records { reads: reads.clone(), front, back: None }, &mut effort),
            Err(fault) if !is_first => {
                return Collected { result: Err(Failure { fault, reads }), effort: None, ends_the_compile: false };
            }
            Err(fault) => Err(fault),
        };
        if matches!(result, Err(Fault::Aborted(_) | Fault::Refused(_) | Fault::InputsChanged)) {
            // `explain` can then say why it was tried, and one that ran into its time limit starts first next time.
            effort.cost = started.elapsed();
            self.store.histories.note_compile(input, &reads, effort);
        }
        Collected {
            ends_the_compile: result.is_err() && effort.ran_back_end,
            result: result.map_err(|fault| Failure { fault, reads }),
            effort: Some(effort),
        }
    }

    /// Adds the back end's record, from the cache if the intermediate is a known one.
    fn commit(&mut self, input: &Input, mut records: Records, effort: &mut Effort) -> Result<Records, Fault> {
        let family = input.family();
        let back_key = records.front.intermediate.map(|intermediate| store::back_key(family, intermediate));
        // It is held until the commit, which is what lets the next claimant find the record.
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

impl Parsed {
    fn by(compile: &mut dyn Compile, snapshot: &Snapshot) -> Self {
        let mut reader = Reader::new(snapshot);
        match compile.front(&mut reader) {
            Ok(Timed { value, took }) => Self { reads: reader.reads(), front: Ok(value.into()), took },
            Err(fault) => Self { reads: reader.reads(), front: Err(fault), took: Duration::ZERO },
        }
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
        Ok(Records {
            reads: self.reads,
            front: FrontRecord { intermediate: None, messages, is_inferred: false },
            back: None,
        })
    }
}

/// Stands in for an executor's compile where the task must not be started.
pub struct NeverStarted(pub Fault);

impl Compile for NeverStarted {
    fn front(&mut self, _: &mut Reader) -> Result<Timed<Outcome<Digest>>, Fault> {
        Err(self.0.clone())
    }

    fn back(&mut self, _: &BackOptions) -> Result<Timed<Outcome<Artifact>>, Fault> {
        Err(self.0.clone())
    }
}
