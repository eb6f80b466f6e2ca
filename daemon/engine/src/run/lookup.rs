//! Looks for each variant's result by its first key: in memory, in the cache, and in the team cache.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::delivery::{Delivery, Run};
use super::parallel;
use crate::error::Result;
use crate::exec::Task;
use crate::input::Input;
use crate::job::{Estimate, Event, Job, State};
use crate::project::Variant;
use crate::store::{Origin, Pulled, TeamCache};

/// Fewer look-ups than this are done before another thread could start.
const LOOKUPS_PER_THREAD: usize = 64;
/// Guesses at the cost of a variant that was never compiled.
const COST_PER_BYTE: Duration = Duration::from_micros(1);
const COST_OF_UNKNOWN_SIZE: Duration = Duration::from_millis(30);

impl Run<'_> {
    /// Delivers what is found, and returns a job for each of the other variants.
    pub(super) fn look_up_all<'v>(&self, variants: &'v [Variant]) -> Result<Vec<Job<'v>>> {
        let jobs = parallel::filter_map(0..variants.len(), self.lookup_threads(variants.len()), |position| {
            self.context.cancel.check()?;
            self.look_up(position, &variants[position])
        })?;
        match &self.remotes.team {
            Some(team) => self.ask_team(team, jobs),
            None => Ok(jobs),
        }
    }

    fn look_up<'v>(&self, position: usize, variant: &'v Variant) -> Result<Option<Job<'v>>> {
        if let Some(built) = self.memory.get(variant)
            && (self.takes_inferred || !built.is_inferred)
            && self.context.snapshot.satisfies(&built.dependencies)
            && (self.sink)(position, &built)? == Delivery::Taken
        {
            return Ok(None);
        }
        self.counts.preprocessed.fetch_add(1, Relaxed);
        let mut job = Job::new(position, Input::new(variant, self.context.snapshot));
        let input = &job.input;
        let check = |excerpt: &_| {
            self.local.with_task(Task::of(input, &[]), &self.context, |compile| compile.check(excerpt)).ok()?
        };
        match self.find(input).or_else(|| self.infer(input, check)) {
            Some(records) => self.deliver(&mut job, &records)?,
            None if self.asks_team && self.remotes.team.is_some() => job.advance(Event::MissedLocally),
            None => miss(&mut job),
        }
        if job.has_ended() {
            return Ok(None);
        }
        job.estimate = self.estimate(&job.input);
        Ok(Some(job))
    }

    fn estimate(&self, input: &Input) -> Estimate {
        let history = self.store.histories.get(input.variant);
        let size = input.fingerprint.as_ref().and_then(|known| known.value.code_len());
        let guess = size.map_or(COST_OF_UNKNOWN_SIZE, |bytes| COST_PER_BYTE * bytes as u32);
        Estimate {
            is_likely_to_change: history.as_ref().is_none_or(|history| history.ran_back_end),
            cost: history.and_then(|history| history.cost).unwrap_or(guess),
        }
    }

    fn ask_team<'v>(&self, team: &TeamCache, mut jobs: Vec<Job<'v>>) -> Result<Vec<Job<'v>>> {
        let awaiting: Vec<Job> = jobs.extract_if(.., |job| job.state() == State::AwaitingTeam).collect();
        let pulled = team.pull(&self.store, &Vec::from_iter(awaiting.iter().map(|job| &job.input)));
        let threads = self.lookup_threads(awaiting.len());
        let missed =
            parallel::filter_map(Vec::from_iter(awaiting.into_iter().zip(pulled)), threads, |(mut job, pulled)| {
                self.context.cancel.check()?;
                let Some(Pulled { records, cost }) = pulled else {
                    miss(&mut job);
                    return Ok(Some(job));
                };
                self.store.commit(&job.input, &records, Origin::Team { cost });
                self.deliver(&mut job, &records)?;
                self.counts.remote_hits.fetch_add(job.has_ended().into(), Relaxed);
                Ok(Some(job).filter(|job| !job.has_ended()))
            })?;
        jobs.extend(missed);
        Ok(jobs)
    }

    fn lookup_threads(&self, lookups: usize) -> usize {
        self.context.parallelism.min(lookups / LOOKUPS_PER_THREAD)
    }
}

fn miss(job: &mut Job) {
    job.advance(Event::Missed { wants_fingerprint: job.input.wants_worker_fingerprint() });
}
