//! Turns what an executor compiled for a group into committed results. Local workers and the farm both end here.

use std::sync::Arc;
use std::time::{Duration, Instant};

use shaderd_cache::Digest;
use shaderd_compiler::{Artifact, BackOptions, Message, Outcome};

use super::claims::Claims;
use super::equivalence::Expanded;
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
    /// What the compiler has read so far.
    reader: Reader<'a>,
    expanded: Option<Arc<Expanded>>,
    fault_of_expansion: Option<Fault>,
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
        Self {
            store,
            claims,
            cancel,
            compile,
            reader: Reader::new(store.snapshot),
            expanded: None,
            fault_of_expansion: None,
            parsed: None,
        }
    }

    /// Finds what the group comes to, unless that is `known`. After a fault here, each job is collected with that fault.
    pub fn expand(&mut self, input: &Input, known: Option<Arc<Expanded>>) -> Option<Arc<Expanded>> {
        if let Some(known) = known {
            self.reader = Reader::after(self.store.snapshot, &known.reads);
            self.expanded = Some(known);
        } else {
            match Expanded::by(self.compile, input, &mut self.reader) {
                Ok(expanded) => self.expanded = expanded.map(Arc::new),
                Err(fault) => self.fault_of_expansion = Some(fault),
            }
        }
        self.expanded.clone()
    }

    /// Commits the result of another variant as this one's, if that saves the parse.
    pub fn take_over(&mut self, input: &Input, takes_inferred: bool) -> Option<Records> {
        let expanded = self.expanded.as_ref().filter(|_| self.parsed.is_none())?;
        let mut records = expanded.find(self.store, input).filter(|found| takes_inferred || !found.front.is_inferred);
        // A cold build leaves nothing that a compiler must yet confirm.
        if records.is_none() && takes_inferred && self.store.histories.was_built_in_any_checkout(input.variant) {
            records = expanded.infer(self.store, input, self.compile);
        }
        self.store.commit(input, records.as_ref()?, Origin::Equivalent);
        records
    }

    pub fn collect(&mut self, input: &Input) -> Collected {
        let started = Instant::now();
        let is_first = self.parsed.is_none();
        let parsed = self.parsed.take().unwrap_or_else(|| self.parse());
        self.parsed = Some(parsed.clone());
        let reads = input.known_reads().cloned().unwrap_or(parsed.reads);
        let mut effort = Effort { cost: if is_first { parsed.took } else { Duration::ZERO }, ran_back_end: false };

        let result = match parsed.front {
            Ok(front) => self.commit(input, Records::new(input, reads.clone(), front), &mut effort),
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

    fn parse(&mut self) -> Parsed {
        let parsed = match self.fault_of_expansion.take() {
            Some(fault) => Err(fault),
            None => self.compile.front(&mut self.reader),
        };
        let took = parsed.as_ref().map_or(Duration::ZERO, |parsed| parsed.took);
        Parsed { reads: self.reader.reads(), front: parsed.map(|parsed| parsed.value.into()), took }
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
        if let Some(expanded) = &self.expanded {
            expanded.share(&mut records);
        }
        records.tie_to_tokens(input);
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
        Ok(Records::new(input, self.reads, Outcome { output: None, messages }.into()))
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
