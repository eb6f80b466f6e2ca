//! One pass over a list of variants: take what memory and the cache have, then compile the rest.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use shaderd_cache::Key;

use super::Call;
use super::built::{Assembler, Built};
use super::compile::Job;
use super::lookup::{self, BackRecord, FrontRecord, Input};
use super::remotes::Remotes;
use super::schedule::in_parallel;
use crate::error::{Error, Result};
use crate::files::{Inputs, Patience, Snapshot};
use crate::lock;
use crate::manifest::schema::Remote;
use crate::plan::Variant;
use crate::worker::Priority;

/// After this many edits in a row a pass runs to its end, so that constant saving can't starve it.
const MAX_RESTARTS: usize = 4;
const EDIT_CHECK_INTERVAL: Duration = Duration::from_millis(50);
/// Looking for edits may take one part in this many of one thread's time.
const EDIT_CHECK_SHARE: u32 = 50;
/// Fewer look-ups than this are done before another thread could start.
const LOOKUPS_PER_THREAD: usize = 64;
/// A variant has two blobs that can each turn out to be damaged.
const MAX_DELIVERIES: usize = 3;
/// Guesses at the cost of a variant that was never compiled.
const COST_PER_BYTE: Duration = Duration::from_micros(1);
const COST_WITHOUT_UNIT: Duration = Duration::from_millis(30);

#[derive(Clone, Copy)]
pub struct Pace {
    pub priority: Priority,
    pub jobs: usize,
    /// False where the source was just edited, so that nobody else can have its result.
    pub waits_for_team: bool,
}

#[derive(Default)]
pub struct Counts {
    pub compiled: AtomicU64,
    pub back_end_runs: AtomicU64,
    pub remote_hits: AtomicU64,
    pub remote_compiles: AtomicU64,
}

impl Counts {
    pub fn note_remote_compiles(&self, count: u64) {
        for counter in [&self.compiled, &self.back_end_runs, &self.remote_compiles] {
            counter.fetch_add(count, Relaxed);
        }
    }

    pub fn note_compile(&self, ran_back_end: bool) {
        self.compiled.fetch_add(1, Relaxed);
        self.back_end_runs.fetch_add(ran_back_end.into(), Relaxed);
    }
}

/// Takes the result for the variant at a position. Returns false if a blob of it is lost.
pub type Sink<'s> = dyn Fn(usize, &Built) -> Result<bool> + Sync + 's;

pub struct Pass<'a> {
    pub call: &'a Call<'a>,
    pub snapshot: &'a Snapshot,
    pub pace: Pace,
    pub counts: &'a Counts,
    assembler: Assembler<'a>,
    /// When to look for edits next; `None` if this pass must run to its end.
    next_check: Option<Mutex<Instant>>,
    outdated: AtomicBool,
    remotes: OnceLock<Remotes>,
    /// Whether each set of inputs still holds, by its address. Many variants share one.
    checked: Mutex<HashMap<usize, (Arc<Inputs>, bool)>>,
}

/// Variants that need the same parse.
#[derive(Default)]
pub struct Miss {
    is_likely_to_change: bool,
    pub positions: Vec<usize>,
    pub cost: Duration,
}

impl Call<'_> {
    /// Runs `attempt` on a new snapshot until it gives a value, which it should not if [`Pass::run`] was outdated.
    /// Also returns all that the last attempt looked at.
    pub(super) fn attempt<T>(
        &self,
        pace: Pace,
        mut patience: Patience,
        counts: &Counts,
        mut attempt: impl FnMut(&Pass) -> Result<Option<T>>,
    ) -> (Result<T>, Snapshot) {
        let mut restarts = 0;
        loop {
            let snapshot = self.session.snapshot(patience);
            let pass = Pass {
                call: self,
                snapshot: &snapshot,
                pace,
                counts,
                assembler: Assembler::new(&snapshot),
                next_check: (restarts < MAX_RESTARTS).then(|| Mutex::new(Instant::now() + EDIT_CHECK_INTERVAL)),
                outdated: AtomicBool::new(false),
                remotes: OnceLock::new(),
                checked: Mutex::default(),
            };
            if let Some(result) = attempt(&pass).transpose() {
                drop(pass);
                return (result, snapshot);
            }
            (restarts, patience) = (restarts + 1, Patience::WaitForSaves);
        }
    }
}

impl Pass<'_> {
    /// Gives each variant's result to `sink`. Returns false if an edit outdated the pass before its end; the
    /// compiles that had started are then still finished and cached.
    pub fn run(&self, remote: &Remote, variants: &[Variant], sink: &Sink) -> Result<bool> {
        let mut remotes = self.call.remotes(remote)?;
        remotes.farm.take_if(|_| self.pace.priority == Priority::Urgent);
        let remotes = self.remotes.get_or_init(|| remotes);

        let mut misses = self.deliver_all_cached(&Vec::from_iter(0..variants.len()), variants, sink)?;
        let missing = |misses: &[Miss]| Vec::from_iter(misses.iter().flat_map(|miss| miss.positions.iter().copied()));
        if let Some(team) = remotes.team.as_ref().filter(|_| self.pace.waits_for_team && !misses.is_empty()) {
            let positions = missing(&misses);
            self.pull(team, &Vec::from_iter(positions.iter().map(|position| &variants[*position])));
            misses = self.deliver_all_cached(&positions, variants, sink)?;
            self.counts.remote_hits.fetch_add((positions.len() - missing(&misses).len()) as u64, Relaxed);
        }
        if misses.is_empty() {
            return Ok(true);
        }
        self.compile_all(&misses, variants, sink)?;
        Ok(!self.is_outdated())
    }

    pub fn remotes(&self) -> &Remotes {
        self.remotes.get_or_init(Remotes::default)
    }

    pub fn compile(&self, miss: &Miss, variants: &[Variant], sink: &Sink) -> Result<()> {
        let mut job = Job::new(self);
        miss.positions.iter().try_for_each(|&position| {
            self.deliver_compiled(&mut job, &variants[position], &|built| sink(position, built))
        })
    }

    /// Makes a variant's result from its records, and offers those to the team.
    pub fn conclude(&self, input: &Input, front: &FrontRecord, back: Option<&BackRecord>) -> Built {
        if let (Remotes { team: Some(team), read_only: false, .. }, Some(back)) = (self.remotes(), back) {
            self.push(team, input, front, back);
        }
        self.assembler.assemble(input, front, back)
    }

    /// Returns the others, in the order to compile them.
    fn deliver_all_cached(&self, positions: &[usize], variants: &[Variant], sink: &Sink) -> Result<Vec<Miss>> {
        let misses = Mutex::new(HashMap::<Key, Miss>::new());
        in_parallel(positions.len(), self.pace.jobs.min(positions.len() / LOOKUPS_PER_THREAD), |index| {
            self.call.cancel.check()?;
            let position = positions[index];
            if let Some((key, cost, is_likely_to_change)) =
                self.deliver_cached(&variants[position], &|built| sink(position, built))?
            {
                let mut misses = lock(&misses);
                let miss = misses.entry(key).or_default();
                miss.positions.push(position);
                miss.cost = miss.cost.max(cost);
                miss.is_likely_to_change |= is_likely_to_change;
            }
            Ok(())
        })?;
        let mut misses: Vec<Miss> = std::mem::take(&mut *lock(&misses)).into_values().collect();
        misses.iter_mut().for_each(|miss| miss.positions.sort_unstable());
        misses.sort_by_key(|miss| (Reverse((miss.is_likely_to_change, miss.cost)), miss.positions[0]));
        Ok(misses)
    }

    /// Both records, if the cache has all that the variant needs.
    pub fn find(&self, input: &mut Input) -> Option<(FrontRecord, Option<BackRecord>)> {
        let front = input.find(&self.call.engine.cache)?;
        self.with_back(input, front)
    }

    pub fn with_back(&self, input: &Input, front: FrontRecord) -> Option<(FrontRecord, Option<BackRecord>)> {
        let Some(spirv) = front.output else { return Some((front, None)) };
        let back = lookup::find_back(&self.call.engine.cache, lookup::back_key(input.family, spirv))?;
        Some((front, Some(back)))
    }

    /// On a miss, returns the variant's front-end key, what its compile may cost, and whether its output may change.
    fn deliver_cached(
        &self,
        variant: &Variant,
        sink: &dyn Fn(&Built) -> Result<bool>,
    ) -> Result<Option<(Key, Duration, bool)>> {
        if let Some(built) = self.call.session.remembered(variant)
            && self.holds(&built.inputs)
            && sink(&built)?
        {
            return Ok(None);
        }
        let mut input = Input::new(variant, self.snapshot);
        let mut records = self.find(&mut input);
        let history = if records.is_none() { self.call.history(variant) } else { None };
        // A variant that was never compiled has nothing to reuse, and a cold build should not pay for looking.
        if history.is_some() && self.reuse(&input) {
            records = self.find(&mut input);
        }
        if let Some((front, back)) = records
            && sink(&self.remember(variant, self.conclude(&input, &front, back.as_ref())))?
        {
            return Ok(None);
        }
        let guess =
            || input.unit.as_ref().map_or(COST_WITHOUT_UNIT, |unit| COST_PER_BYTE * unit.text.code.len() as u32);
        Ok(Some(
            history.map_or_else(|| (input.key, guess(), true), |history| (input.key, history.cost, history.changed)),
        ))
    }

    fn deliver_compiled(&self, job: &mut Job, variant: &Variant, sink: &dyn Fn(&Built) -> Result<bool>) -> Result<()> {
        for _ in 0..MAX_DELIVERIES {
            self.call.cancel.check()?;
            if sink(&self.remember(variant, job.compile(variant)?))? {
                return Ok(());
            }
        }
        Err(Error::cache(std::io::Error::other("it loses blobs as soon as they are stored")))
    }

    /// A failure is not remembered. It may be a crash, and its hints depend on more than its inputs.
    fn remember(&self, variant: &Variant, built: Built) -> Arc<Built> {
        let built = Arc::new(built);
        if built.product.is_some() {
            self.call.session.remember(variant, built.clone());
        }
        built
    }

    fn holds(&self, inputs: &Arc<Inputs>) -> bool {
        let address = Arc::as_ptr(inputs).addr();
        if let Some((_, holds)) = lock(&self.checked).get(&address) {
            return *holds;
        }
        let holds = inputs.hold_in(self.snapshot);
        lock(&self.checked).insert(address, (inputs.clone(), holds));
        holds
    }

    pub fn note_outdated(&self) {
        self.outdated.fetch_or(self.next_check.is_some(), Relaxed);
    }

    pub fn is_outdated(&self) -> bool {
        let started = Instant::now();
        if let Some(mut due) =
            self.next_check.as_ref().and_then(|due| due.try_lock().ok()).filter(|due| **due <= started)
        {
            self.outdated.fetch_or(!self.snapshot.is_current(), Relaxed);
            *due = started + EDIT_CHECK_INTERVAL.max(started.elapsed() * EDIT_CHECK_SHARE);
        }
        self.outdated.load(Relaxed)
    }
}
