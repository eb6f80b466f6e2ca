//! One pass over a list of variants: take what memory and the cache have, then compile the rest.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use shaderd_cache::Key;

use super::Call;
use super::built::{Assembler, Built};
use super::compile::Job;
use super::lookup::{self, BackRecord, FrontRecord, Input};
use crate::error::{Error, Result};
use crate::files::{Inputs, Patience, Snapshot};
use crate::lock;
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
/// A guess at the cost of a variant that was never compiled.
const COST_PER_BYTE: Duration = Duration::from_nanos(500);

#[derive(Clone, Copy)]
pub struct Pace {
    pub priority: Priority,
    pub jobs: usize,
}

#[derive(Default)]
pub struct Counts {
    pub compiled: AtomicU64,
    pub back_end_runs: AtomicU64,
}

impl Counts {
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
    pub assembler: Assembler<'a>,
    /// When to look for edits next; `None` if this pass must run to its end.
    next_check: Option<Mutex<Instant>>,
    outdated: AtomicBool,
    /// Whether each set of inputs still holds, by its address. Many variants share one.
    checked: Mutex<HashMap<usize, (Arc<Inputs>, bool)>>,
}

/// Variants that need the same parse.
#[derive(Default)]
struct Miss {
    positions: Vec<usize>,
    cost: Duration,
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
    pub fn run(&self, variants: &[Variant], sink: &Sink) -> Result<bool> {
        let misses = Mutex::new(HashMap::<Key, Miss>::new());
        in_parallel(variants.len(), self.pace.jobs.min(variants.len() / LOOKUPS_PER_THREAD), |position| {
            self.call.cancel.check()?;
            if let Some((key, cost)) = self.deliver_cached(&variants[position], &|built| sink(position, built))? {
                let mut misses = lock(&misses);
                let miss = misses.entry(key).or_default();
                miss.positions.push(position);
                miss.cost = miss.cost.max(cost);
            }
            Ok(ControlFlow::Continue(()))
        })?;

        let mut misses: Vec<Miss> = std::mem::take(&mut *lock(&misses)).into_values().collect();
        if misses.is_empty() {
            return Ok(true);
        }
        misses.iter_mut().for_each(|miss| miss.positions.sort_unstable());
        misses.sort_by_key(|miss| (Reverse(miss.cost), miss.positions[0]));
        in_parallel(misses.len(), self.pace.jobs, |index| {
            if self.is_outdated() {
                return Ok(ControlFlow::Break(()));
            }
            let mut job = Job::new(self);
            for &position in &misses[index].positions {
                self.deliver_compiled(&mut job, &variants[position], &|built| sink(position, built))?;
            }
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(!self.is_outdated())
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

    /// On a miss, returns the variant's front-end key and what its compile may cost.
    fn deliver_cached(
        &self,
        variant: &Variant,
        sink: &dyn Fn(&Built) -> Result<bool>,
    ) -> Result<Option<(Key, Duration)>> {
        if let Some(built) = self.call.session.remembered(variant)
            && self.holds(&built.inputs)
            && sink(&built)?
        {
            return Ok(None);
        }
        let mut input = Input::new(variant, self.snapshot);
        if let Some((front, back)) = self.find(&mut input)
            && sink(&self.remember(variant, self.assembler.assemble(&input, &front, back.as_ref())))?
        {
            return Ok(None);
        }
        let guess = || COST_PER_BYTE * input.unit.as_ref().map_or(0, |unit| unit.text.code.len() as u32);
        Ok(Some((input.key, self.call.history(variant).map_or_else(guess, |history| history.cost))))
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

    fn is_outdated(&self) -> bool {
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

/// Runs `work` for each index in turn, on this thread and up to `threads - 1` others, until one breaks or fails.
fn in_parallel(count: usize, threads: usize, work: impl Fn(usize) -> Result<ControlFlow<()>> + Sync) -> Result<()> {
    let next = AtomicUsize::new(0);
    let take_turns = || loop {
        let index = next.fetch_add(1, Relaxed);
        if index >= count {
            return Ok(());
        }
        match work(index) {
            Ok(ControlFlow::Continue(())) => {}
            stopped => {
                next.store(count, Relaxed);
                return stopped.map(drop);
            }
        }
    };
    std::thread::scope(|scope| {
        let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, take_turns).ok();
        let others: Vec<_> = (1..threads.min(count)).filter_map(spawn).collect();
        let own = take_turns();
        others
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .fold(own, Result::and)
    })
}
