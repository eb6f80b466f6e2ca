//! Hands the groups of a run to local workers and to the farm.

use std::sync::Arc;
use std::time::Duration;

use super::collect::NeverStarted;
use super::delivery::{Ending, Run};
use super::parallel;
use super::queue::{Group, Loan, Queue};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::exec::{Compile, Context, Executor, Fault, Task};
use crate::job::{Event, Place};
use crate::project::Variant;
use crate::remotes::Farm;

/// An action costs up to a second before it does any work, and one that is lost should not cost much more than that.
const MAX_BATCH_COST: Duration = Duration::from_secs(10);

/// One thread's part in compiling.
#[derive(Clone, Copy)]
enum Lane<'a> {
    Local,
    Farm { executor: &'a dyn Executor, batch_cost: Duration },
}

impl Run<'_> {
    /// Gives each variant's result to the sink.
    pub fn deliver_all(&self, variants: &[Variant]) -> Result<Ending<()>> {
        let jobs = self.look_up_all(variants)?;
        if jobs.is_empty() {
            return Ok(Ending::Complete(()));
        }
        let queue = &Queue::new(jobs);
        let lanes = lanes(queue, self.context.parallelism, self.remotes.farm.as_ref());
        // It ends the other lanes, and abandons what the farm holds. Local compiles are left to finish.
        let stop = self.context.cancel.child();
        parallel::all_at_once(&lanes, |lane| {
            let result = match *lane {
                Lane::Local => self.feed_local(queue, &stop),
                Lane::Farm { executor, batch_cost } => self.feed_farm(queue, executor, batch_cost, &stop),
            };
            result.inspect_err(|_| stop.cancel())
        })?;
        self.context.cancel.check()?;
        Ok(if self.edits.is_outdated() { Ending::Outdated } else { Ending::Complete(()) })
    }

    fn should_stop(&self, stop: &Cancel) -> bool {
        if self.edits.is_outdated() {
            stop.cancel();
        }
        stop.is_cancelled()
    }

    fn feed_local(&self, queue: &Queue, stop: &Cancel) -> Result<()> {
        while let Some(group) = queue.next_or_any()
            && !self.should_stop(stop)
        {
            self.finish_locally(queue, group)?;
        }
        Ok(())
    }

    /// Sees each of the group's jobs to its end, unless it comes to follow another group.
    fn finish_locally<'v>(&self, queue: &Queue<'v>, mut group: Group<'v>) -> Result<()> {
        loop {
            // Another group or request may have compiled it since the look-up, and then no worker need be waited for.
            self.reuse_in(&mut group, |input| self.find(input))?;
            if group.jobs.is_empty() {
                queue.release_followers_of(&group);
                return Ok(());
            }
            // The worker that has preprocessed a variant has kept some of that for its compile.
            self.with_worker(&mut group, |group, compile| {
                self.fingerprint(queue, group, compile)?;
                group.advance(Event::Started(Place::Local));
                self.collect(group, compile, Place::Local)
            })?;
        }
    }

    fn with_worker<'v>(
        &self,
        group: &mut Group<'v>,
        mut work: impl FnMut(&mut Group<'v>, &mut dyn Compile) -> Result<()>,
    ) -> Result<()> {
        let Some(task) = group.task() else { return Ok(()) };
        match group.jobs[0].input.check_macros(self.context.snapshot) {
            Ok(()) => self.local.with_task(task, &self.context, |compile| work(group, compile))?,
            Err(reason) => work(group, &mut NeverStarted(Fault::Aborted(reason), Vec::new())),
        }
    }

    fn feed_farm(&self, queue: &Queue, farm: &dyn Executor, batch_cost: Duration, stop: &Cancel) -> Result<()> {
        while !self.should_stop(stop) && queue.len() > 0 {
            let abandoned = stop.child();
            let (loans, tasks): (Vec<_>, Vec<_>) = self.lend_batch(queue, batch_cost, &abandoned)?.into_iter().unzip();
            if !tasks.is_empty() {
                farm.execute(tasks, &Context { cancel: &abandoned, ..self.context }, &mut |index, compile| {
                    // A local worker may have taken it back meanwhile.
                    let Some(mut group) = queue.take_back(loans[index]) else { return Ok(()) };
                    self.collect(&mut group, compile, Place::Farm)?;
                    self.finish_locally(queue, group)
                })?;
            }
            // These are the groups that the farm lost or declined.
            for group in loans.into_iter().filter_map(|loan| queue.take_back(loan)) {
                if !self.should_stop(stop) {
                    self.finish_locally(queue, group)?;
                }
            }
        }
        Ok(())
    }

    /// Takes groups until they cost this much together, and lends the farm those that still need a compile. Once all have
    /// been taken back, the batch is `abandoned`.
    fn lend_batch(&self, queue: &Queue, cost: Duration, abandoned: &Cancel) -> Result<Vec<(Loan, Task)>> {
        let share = Arc::new(abandoned.on_drop());
        let mut batch = Vec::new();
        let mut taken = Duration::ZERO;
        while !self.should_stop(abandoned)
            && let Some(mut group) = queue.next()
        {
            taken += group.estimate.cost;
            self.reuse_in(&mut group, |input| self.find(input))?;
            if group.awaits_fingerprint() {
                self.with_worker(&mut group, |group, compile| self.fingerprint(queue, group, compile))?;
            }
            let task = group.task().filter(|_| group.jobs[0].input.check_macros(self.context.snapshot).is_ok());
            match task.and_then(|task| Some((queue.lend(&mut group, &share)?, task))) {
                Some(lent) => batch.push(lent),
                None => self.finish_locally(queue, group)?,
            }
            if taken >= cost {
                break;
            }
        }
        Ok(batch)
    }
}

fn lanes<'a>(queue: &Queue, parallelism: usize, farm: Option<&'a Farm>) -> Vec<Lane<'a>> {
    // What local workers can start all at once is not worth a farm's delay.
    let Some(farm) = farm.filter(|farm| !farm.shares_with_local || queue.len() > parallelism) else {
        return vec![Lane::Local; parallelism.min(queue.len())];
    };
    let mut lanes = vec![Lane::Local; if farm.shares_with_local { parallelism } else { 0 }];
    let batch_cost = MAX_BATCH_COST.min(queue.total_cost() / (lanes.len() + farm.actions_in_flight) as u32);
    lanes.extend(vec![Lane::Farm { executor: &*farm.executor, batch_cost }; farm.actions_in_flight]);
    lanes
}
