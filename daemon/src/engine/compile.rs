//! Compiles variants that have one front-end key: one parse, then a back-end run for each that needs its own.

use std::time::Instant;

use shaderd_cache::Digest;
use shaderd_compiler::{Compiler, Outcome};

use super::built::Built;
use super::lookup::{self, BackRecord, FrontRecord, Input};
use super::pass::Pass;
use crate::error::Result;
use crate::plan::Variant;
use crate::worker::{Fault, Rental, Supervision, outside};

pub struct Job<'p, 'a> {
    pass: &'p Pass<'a>,
    worker: Option<Rental<'a>>,
    /// The digest of the SPIR-V that the worker holds.
    parsed: Option<Digest>,
    /// Why parsing failed. It would fail again for the job's other variants, perhaps after as long a time.
    parse_fault: Option<Fault>,
}

/// What one variant took.
#[derive(Default)]
struct Work {
    started: Option<Instant>,
    ran_back_end: bool,
}

impl<'p, 'a> Job<'p, 'a> {
    pub fn new(pass: &'p Pass<'a>) -> Self {
        Self { pass, worker: None, parsed: None, parse_fault: None }
    }

    pub fn compile(&mut self, variant: &Variant) -> Result<Built> {
        let (mut input, mut work) = (Input::new(variant, self.pass.snapshot), Work::default());
        let (front, back) = match self.stages(&mut input, &mut work) {
            Ok(records) => records,
            Err(Fault::Request(error)) => return Err(error),
            Err(Fault::Outdated) => {
                self.pass.note_outdated();
                (Outcome::failure("its inputs kept changing while the compiler ran; build again"), None)
            }
            Err(Fault::Refused(messages)) => (Outcome { output: None, messages }, None),
            Err(Fault::Worker(reason)) => {
                (self.worker, self.parsed) = (None, None);
                (Outcome::failure(format!("{}: {reason}", variant.name())), None)
            }
        };
        if let Some(started) = work.started {
            self.pass.counts.note_compile(work.ran_back_end);
            self.pass.call.record_compile(variant, &input, started.elapsed(), work.ran_back_end);
        }
        Ok(self.pass.conclude(&input, &front, back.as_ref()))
    }

    fn stages(&mut self, input: &mut Input, work: &mut Work) -> Result<(FrontRecord, Option<BackRecord>), Fault> {
        if let Some(records) = self.pass.find(input) {
            return Ok(records);
        }
        if let Some(fault) = &self.parse_fault {
            return Err(fault.clone());
        }
        // The worker comes before the flight, so that an urgent job never waits behind a batch job that is queueing.
        self.worker()?;
        let call = self.pass.call;
        let _flight = call.engine.flights.enter(input.key, call.cancel)?;
        let cached = input.find(&call.engine.cache);
        if let Some(records) = cached.clone().and_then(|front| self.pass.with_back(input, front)) {
            return Ok(records);
        }

        let by = Supervision {
            limits: &input.family.limits,
            cancel: call.cancel,
            started: *work.started.insert(Instant::now()),
        };
        let front = match cached.filter(|front| front.output == self.parsed) {
            Some(front) => front,
            None => self.parse(input, &by)?,
        };
        let Some(spirv) = front.output else { return Ok((front, None)) };
        let key = lookup::back_key(input.family, spirv);
        let _flight = call.engine.flights.enter(key, call.cancel)?;
        if let Some(back) = lookup::find_back(&call.engine.cache, key) {
            return Ok((front, Some(back)));
        }
        work.ran_back_end = true;
        let outcome = self.worker()?.emit(&input.family.back, &by)?;
        Ok((front, Some(lookup::store_back(&call.engine.cache, key, outcome)?)))
    }

    fn parse(&mut self, input: &mut Input, by: &Supervision) -> Result<FrontRecord, Fault> {
        let record = parse_on(self.worker()?, input, by).inspect_err(|fault| self.parse_fault = Some(fault.clone()))?;
        input.store(&self.pass.call.engine.cache, &record);
        self.pass.offer_for_reuse(input, &record);
        self.parsed = record.output;
        Ok(record)
    }

    fn worker(&mut self) -> Result<&mut Rental<'a>> {
        let Pass { call, pace, .. } = self.pass;
        Ok(match &mut self.worker {
            Some(worker) => worker,
            none => none.insert(call.engine.pool.rent(pace.priority, pace.jobs, call.cancel)?),
        })
    }
}

pub fn parse_on(worker: &mut Rental, input: &mut Input, by: &Supervision) -> Result<FrontRecord, Fault> {
    let of_source = || input.snapshot.read(&input.request.source).source().map_or(0, |source| source.macro_tokens());
    let limit = input.family.limits.macro_tokens;
    if input.unit.as_ref().map_or_else(of_source, |unit| unit.text.macro_tokens()) > limit {
        return Err(Fault::Worker(format!("macros expand to more than {limit} tokens (`limits.macro_tokens`)")));
    }
    if let Some(unit) = &input.unit {
        return worker.parse_unit(&input.family.front, &unit.text, by);
    }
    input.set_reads(&[]);
    match (&input.family.front.compiler, &input.family.tool) {
        (Compiler::Outside(compiler), Some(program)) => {
            let job = outside::Job {
                program,
                compiler,
                options: &input.family.front,
                request: &input.request,
                snapshot: input.snapshot,
            };
            let (code, messages) = job.run(&mut input.reads, by)?;
            return Ok(Outcome { messages, ..worker.adopt(&input.family.front, code, by)? });
        }
        (_, Some(library)) => worker.use_slang(library, by)?,
        (_, None) => {}
    }
    worker.parse_files(&input.family.front, &input.request, &mut input.reads, by)
}
