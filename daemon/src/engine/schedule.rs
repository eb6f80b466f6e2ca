//! Shares a pass's misses among local workers and the farm, in their order.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use super::farm::Shipment;
use super::pass::{Miss, Pass, Sink};
use super::remotes::Farm;
use crate::error::Result;
use crate::plan::Variant;

/// An action costs up to a second before it does any work, and one that is lost should not cost much more than that.
const MAX_BATCH_COST: Duration = Duration::from_secs(10);

struct Queue<'q> {
    misses: &'q [Miss],
    variants: &'q [Variant],
    sink: &'q Sink<'q>,
    /// The first miss that nobody has taken.
    next: AtomicUsize,
    /// A miss that went to the farm may be taken back. Whoever sets this delivers it.
    claimed: Vec<AtomicBool>,
    is_over: AtomicBool,
}

impl Pass<'_> {
    pub fn compile_all(&self, misses: &[Miss], variants: &[Variant], sink: &Sink) -> Result<()> {
        let claimed = misses.iter().map(|_| AtomicBool::new(false)).collect();
        let queue =
            Queue { misses, variants, sink, next: AtomicUsize::new(0), claimed, is_over: AtomicBool::new(false) };
        let (jobs, shipment) = (self.pace.jobs, Shipment::default());
        let farm = self.remotes().farm.as_ref().filter(|farm| !farm.local || misses.len() > jobs);
        let (local_lanes, farm_lanes) =
            farm.map_or((jobs.min(misses.len()), 0), |farm| (if farm.local { jobs } else { 0 }, farm.jobs));
        let batch_cost = MAX_BATCH_COST
            .min(misses.iter().map(|miss| miss.cost).sum::<Duration>() / (local_lanes + farm_lanes).max(1) as u32);
        in_parallel(local_lanes + farm_lanes, local_lanes + farm_lanes, |lane| {
            let result = match farm.filter(|_| lane >= local_lanes) {
                Some(farm) => self.feed_farm(&queue, farm, &shipment, batch_cost),
                None => self.feed_worker(&queue),
            };
            queue.is_over.fetch_or(result.is_err(), Relaxed);
            result
        })
    }

    fn feed_worker(&self, queue: &Queue) -> Result<()> {
        let untaken =
            std::iter::repeat_with(|| queue.next.fetch_add(1, Relaxed)).take_while(|index| *index < queue.misses.len());
        // The second part finds only what the farm still holds, so a slow farm never stalls a build.
        untaken.chain((0..queue.misses.len()).rev()).try_for_each(|index| self.deliver(queue, index, 0))
    }

    fn feed_farm(&self, queue: &Queue, farm: &Farm, shipment: &Shipment, batch_cost: Duration) -> Result<()> {
        loop {
            let (mut batch, mut cost) = (Vec::new(), Duration::ZERO);
            while batch.is_empty() || cost < batch_cost {
                let index = queue.next.fetch_add(1, Relaxed);
                let Some(miss) = queue.misses.get(index) else { break };
                batch.push(index);
                cost += miss.cost;
            }
            let is_wanted = || self.goes_on(queue) && batch.iter().any(|index| !queue.claimed[*index].load(Relaxed));
            if !is_wanted() {
                return self.call.cancel.check();
            }
            let group = |index: &usize| {
                queue.misses[*index].positions.iter().map(|position| &queue.variants[*position]).collect()
            };
            let compiled = self.compile_remotely(farm, shipment, &Vec::from_iter(batch.iter().map(group)), &is_wanted);
            batch.iter().zip(compiled).try_for_each(|(index, compiled)| self.deliver(queue, *index, compiled))?;
        }
    }

    fn deliver(&self, queue: &Queue, index: usize, compiled_remotely: usize) -> Result<()> {
        self.call.cancel.check()?;
        if queue.claimed[index].load(Relaxed) || !self.goes_on(queue) || queue.claimed[index].swap(true, Relaxed) {
            return Ok(());
        }
        self.counts.note_remote_compiles(compiled_remotely as u64);
        self.compile(&queue.misses[index], queue.variants, queue.sink)
    }

    fn goes_on(&self, queue: &Queue) -> bool {
        !queue.is_over.load(Relaxed) && self.call.cancel.check().is_ok() && !self.is_outdated()
    }
}

/// Runs `work` for each index in turn, on this thread and up to `threads - 1` others, until one fails.
pub fn in_parallel(count: usize, threads: usize, work: impl Fn(usize) -> Result<()> + Sync) -> Result<()> {
    let next = AtomicUsize::new(0);
    let take_turns = || loop {
        let index = next.fetch_add(1, Relaxed);
        if index >= count {
            return Ok(());
        }
        work(index).inspect_err(|_| next.store(count, Relaxed))?;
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
