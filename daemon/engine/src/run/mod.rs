//! Takes the variants of one request to their results: from memory, the cache, the team cache or an executor.
//!
//! This is the only place where a job changes state.

mod claims;
mod collect;
mod edits;
mod equivalence;
mod inference;
pub(crate) mod parallel;
mod queue;
mod verify;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

pub use self::claims::Claims;
use self::collect::{Collector, NeverStarted};
pub use self::edits::{Clock, EditCheck};
use self::inference::Inference;
use self::queue::{Group, GroupId, Queue};
pub use self::verify::{Mismatch, WrongStep, verify};
use crate::built::{Assembler, Built, Memory};
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::exec::{Compile, Context, Executor, Fault, Task};
use crate::input::Preprocessor;
use crate::job::{Estimate, Event, Job, Place, State};
use crate::project::Variant;
use crate::remotes::{Farm, Remotes};
use crate::store::{Effort, Origin, Pulled, Records, Store, TeamCache};

/// Fewer look-ups than this are done before another thread could start.
const LOOKUPS_PER_THREAD: usize = 64;
/// A variant's three blobs can each turn out to be damaged, after one has been evicted. More than that is the cache's fault.
const MAX_LOST_BLOBS: u8 = 4;
/// Guesses at the cost of a variant that was never compiled.
const COST_PER_BYTE: Duration = Duration::from_micros(1);
const COST_WITHOUT_UNIT: Duration = Duration::from_millis(30);
/// An action costs up to a second before it does any work, and one that is lost should not cost much more than that.
const MAX_BATCH_COST: Duration = Duration::from_secs(10);

/// Takes the result for the variant at a position.
pub type Sink<'a> = dyn Fn(usize, &Built) -> Result<Delivery> + Sync + 'a;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Delivery {
    Taken,
    /// The cache no longer has its code or layout, or had a damaged one.
    BlobLost,
}

#[must_use]
pub enum Ending<T> {
    Complete(T),
    /// An edit made the snapshot out of date. The compiles that had started were still finished and cached.
    Outdated,
}

/// What a request's runs have done.
#[derive(Default)]
pub struct Counts {
    pub preprocessed: AtomicU64,
    pub compiled: AtomicU64,
    pub back_end_runs: AtomicU64,
    pub remote_hits: AtomicU64,
    pub remote_compiles: AtomicU64,
}

pub struct Run<'a> {
    pub memory: &'a Memory,
    pub store: Store<'a>,
    pub claims: &'a Claims,
    pub local: &'a dyn Executor,
    pub remotes: &'a Remotes,
    /// False where the source was just edited, so that nobody else can have its result.
    pub asks_team: bool,
    /// False where each result must be one that a compiler has made or confirmed.
    pub takes_inferred: bool,
    pub context: Context<'a>,
    pub edits: &'a EditCheck<'a>,
    pub assembler: Assembler<'a>,
    pub counts: &'a Counts,
    pub sink: &'a Sink<'a>,
}

/// One thread's part in compiling.
#[derive(Clone, Copy)]
enum Lane<'a> {
    Local,
    Farm { executor: &'a dyn Executor, batch_cost: Duration },
}

impl Run<'_> {
    /// Gives each variant's result to the sink.
    pub fn deliver_all(&self, variants: &[Variant]) -> Result<Ending<()>> {
        let threads = self.lookup_threads(variants.len());
        let mut jobs = parallel::filter_map(variants.iter().enumerate(), threads, |(position, variant)| {
            self.context.cancel.check()?;
            self.look_up(position, variant)
        })?;
        if let Some(team) = &self.remotes.team {
            jobs = self.ask_team(team, jobs)?;
        }
        if jobs.is_empty() {
            return Ok(Ending::Complete(()));
        }
        self.compile_all(&Queue::new(jobs))?;
        Ok(if self.edits.is_outdated() { Ending::Outdated } else { Ending::Complete(()) })
    }

    /// Returns the variant's job, unless this machine already had its result.
    fn look_up<'v>(&self, position: usize, variant: &'v Variant) -> Result<Option<Job<'v>>> {
        if let Some(built) = self.memory.get(variant)
            && (self.takes_inferred || !built.is_inferred)
            && self.context.snapshot.satisfies(&built.dependencies)
            && (self.sink)(position, &built)? == Delivery::Taken
        {
            return Ok(None);
        }
        let preprocessor = Preprocessor { snapshot: self.context.snapshot, runs: &self.counts.preprocessed };
        let mut job = Job::new(position, preprocessor.input(variant));
        let mut records = self.find(&job);
        if records.is_none() {
            let history = self.store.histories.get(variant);
            let guess = || job.input.unit().map_or(COST_WITHOUT_UNIT, |unit| COST_PER_BYTE * unit.code_len() as u32);
            job.estimate = Estimate {
                is_likely_to_change: history.as_ref().is_none_or(|history| history.ran_back_end),
                cost: history.as_ref().and_then(|history| history.cost).unwrap_or_else(guess),
            };
            // A variant that was never built has nothing to infer from, and a cold build should not pay for looking.
            if self.takes_inferred && (history.is_some() || self.store.histories.was_built_in_any_checkout(variant)) {
                records = self.infer(&job);
            }
        }
        match records {
            Some(records) => self.deliver(&mut job, &records)?,
            None => {
                advance(&mut job, Event::MissedLocally { asks_team: self.asks_team && self.remotes.team.is_some() })
            }
        }
        Ok(unless_ended(job))
    }

    fn find(&self, job: &Job) -> Option<Records> {
        self.store.find(&job.input).filter(|records| self.takes_inferred || !records.front.is_inferred)
    }

    fn infer(&self, job: &Job) -> Option<Records> {
        let inference = Inference { store: self.store, executor: self.local, context: self.context };
        let records = inference.infer(&job.input)?;
        self.store.commit(&job.input, &records, Origin::Inferred);
        Some(records)
    }

    /// Returns the jobs that must still be compiled.
    fn ask_team<'v>(&self, team: &TeamCache, mut jobs: Vec<Job<'v>>) -> Result<Vec<Job<'v>>> {
        let awaiting: Vec<Job> = jobs.extract_if(.., |job| job.state == State::AwaitingTeam).collect();
        let pulled = team.pull(&self.store, &Vec::from_iter(awaiting.iter().map(|job| &job.input)));
        let threads = self.lookup_threads(awaiting.len());
        let missed = parallel::filter_map(awaiting.into_iter().zip(pulled), threads, |(mut job, pulled)| {
            self.context.cancel.check()?;
            let Some(Pulled { records, cost }) = pulled else {
                advance(&mut job, Event::MissedAtTeam);
                return Ok(Some(job));
            };
            self.store.commit(&job.input, &records, Origin::Team { cost });
            self.deliver(&mut job, &records)?;
            if job.state.has_ended() {
                self.counts.remote_hits.fetch_add(1, Relaxed);
            }
            Ok(unless_ended(job))
        })?;
        jobs.extend(missed);
        Ok(jobs)
    }

    fn lookup_threads(&self, lookups: usize) -> usize {
        self.context.parallelism.min(lookups / LOOKUPS_PER_THREAD)
    }

    fn compile_all(&self, queue: &Queue) -> Result<()> {
        let lanes = lanes(queue, self.context.parallelism, self.remotes.farm.as_ref());
        // It ends the other lanes, and abandons what the farm holds. Local compiles are left to finish.
        let stop = self.context.cancel.child();
        parallel::filter_map(lanes.iter(), lanes.len(), |lane| {
            let result = match *lane {
                Lane::Local => self.feed_local(queue, &stop),
                Lane::Farm { executor, batch_cost } => self.feed_farm(queue, executor, batch_cost, &stop),
            };
            result.inspect_err(|_| stop.cancel()).map(|()| None::<()>)
        })?;
        self.context.cancel.check()
    }

    fn should_stop(&self, stop: &Cancel) -> bool {
        if self.edits.is_outdated() {
            stop.cancel();
        }
        stop.is_cancelled()
    }

    fn feed_local(&self, queue: &Queue, stop: &Cancel) -> Result<()> {
        // The second part finds only what the farm still holds, so a slow farm never stalls a build.
        self.take_and_compile(queue, std::iter::from_fn(|| queue.next()).chain(queue.last_to_first()), stop)
    }

    fn take_and_compile(&self, queue: &Queue, ids: impl Iterator<Item = GroupId>, stop: &Cancel) -> Result<()> {
        let mut put_off: Vec<Group> = Vec::new();
        let mut fresh = ids.filter_map(|id| queue.take(id));
        let must_wait = |group: &Group| group.expanded.as_ref().is_some_and(|its| self.claims.is_claimed(its.key));
        loop {
            let ready = put_off.iter().position(|group| !must_wait(group)).map(|index| put_off.swap_remove(index));
            let Some(mut group) = ready.or_else(|| fresh.next()).or_else(|| put_off.pop()) else { return Ok(()) };
            if self.should_stop(stop) {
                return Ok(());
            }
            self.compile_locally(&mut group)?;
            if !group.jobs.is_empty() {
                put_off.push(group);
            }
        }
    }

    fn feed_farm(&self, queue: &Queue, farm: &dyn Executor, batch_cost: Duration, stop: &Cancel) -> Result<()> {
        while !self.should_stop(stop) {
            let batch = queue.next_batch(batch_cost);
            if batch.is_empty() {
                break;
            }
            self.compile_on_farm(queue, farm, &batch, stop)?;
            // These are the groups that the farm lost or declined.
            self.take_and_compile(queue, batch.into_iter(), stop)?;
        }
        Ok(())
    }

    fn compile_on_farm(&self, queue: &Queue, farm: &dyn Executor, batch: &[GroupId], stop: &Cancel) -> Result<()> {
        let abandoned = stop.child();
        let share = Arc::new(abandoned.on_drop());
        let mut sent = Vec::new();
        let mut tasks = Vec::new();
        for &id in batch {
            let task = queue.update(id, |group| {
                let task = group.task(self.context.snapshot).filter(|task| task.check_limits().is_ok())?;
                advance_all(group, Event::Started(Place::Farm));
                group.batch = Some(share.clone());
                Some(task)
            });
            if let Some(task) = task.flatten() {
                sent.push(id);
                tasks.push(task);
            }
        }
        drop(share);
        farm.execute(tasks, &Context { cancel: &abandoned, ..self.context }, &mut |index, compile| {
            // A local worker may have taken it back meanwhile.
            let Some(mut group) = queue.take(sent[index]) else { return Ok(()) };
            self.collect(&mut group, compile, Place::Farm)?;
            while !group.jobs.is_empty() {
                self.compile_locally(&mut group)?;
            }
            Ok(())
        })
    }

    /// Sees each of the group's jobs to its end, whatever state it is in, unless the group is put off. That happens once.
    fn compile_locally(&self, group: &mut Group) -> Result<()> {
        group.batch = None;
        let was_put_off = group.expanded.is_some();
        loop {
            for job in &mut group.jobs {
                if matches!(job.state, State::Running(_)) {
                    advance(job, Event::Returned);
                }
                // Another request may have compiled it since the look-up, and then no worker need be waited for.
                self.deliver_if_cached(job)?;
            }
            group.jobs.retain(|job| !job.state.has_ended());
            let Some(task) = group.task(self.context.snapshot) else { return Ok(()) };
            advance_all(group, Event::Started(Place::Local));
            self.execute_locally(task, group)?;
            if group.expanded.is_some() && !was_put_off {
                advance_all(group, Event::Returned);
                return Ok(());
            }
        }
    }

    fn execute_locally(&self, task: Task, group: &mut Group) -> Result<()> {
        if let Err(fault) = task.check_limits() {
            return self.collect(group, &mut NeverStarted(fault), Place::Local);
        }
        self.local.execute(vec![task], &self.context, &mut |_, compile| self.collect(group, compile, Place::Local))
    }

    /// Commits and delivers what an executor has for a group, and leaves in it the jobs that have not ended.
    fn collect(&self, group: &mut Group, compile: &mut dyn Compile, place: Place) -> Result<()> {
        // The executor's worker comes before the claim, so an urgent job never waits behind one that has no worker yet.
        let _claim = self.claims.claim(group.jobs[0].input.key, self.context.cancel)?;
        let mut collector = Collector::new(self.store, self.claims, self.context.cancel, compile);
        let expanded = collector.expand(&group.jobs[0].input, group.expanded.clone());
        let key_of_tokens = expanded.as_ref().map(|expanded| expanded.key);
        let _claim_of_tokens = match key_of_tokens.map(|key| (key, self.claims.try_claim(key))) {
            None => None,
            Some((_, Some(claim))) => Some(claim),
            // The worker can do other work meanwhile.
            Some((_, None)) if group.expanded.is_none() && place == Place::Local => {
                group.expanded = expanded;
                return Ok(());
            }
            Some((key, None)) => Some(self.claims.claim(key, self.context.cancel)?),
        };
        for job in &mut group.jobs {
            self.context.cancel.check()?;
            if self.deliver_if_cached(job)? {
                continue;
            }
            if let Some(records) = collector.take_over(&job.input, self.takes_inferred) {
                self.deliver_new(job, &records)?;
                continue;
            }
            let collected = collector.collect(&job.input);
            if let Some(effort) = collected.effort {
                self.counts.note_compile(effort, place);
            }
            let records = collected.result.or_else(|failure| {
                if matches!(failure.fault, Fault::InputsChanged) {
                    self.edits.note_edit();
                }
                failure.into_records(&job.input)
            })?;
            self.deliver_new(job, &records)?;
            if collected.ends_the_compile {
                break;
            }
        }
        group.jobs.retain(|job| !job.state.has_ended());
        Ok(())
    }

    /// Returns whether the cache had a result.
    fn deliver_if_cached(&self, job: &mut Job) -> Result<bool> {
        let Some(records) = self.find(job) else { return Ok(false) };
        self.deliver(job, &records).map(|()| true)
    }

    /// For a result that was just made. Whatever the team cache has in its place was missing or of no use.
    fn deliver_new(&self, job: &mut Job, records: &Records) -> Result<()> {
        if let Some(team) = &self.remotes.team {
            team.replace(&self.store, &job.input, records);
        }
        self.deliver(job, records)
    }

    /// Ends the job, unless a blob is lost.
    fn deliver(&self, job: &mut Job, records: &Records) -> Result<()> {
        let team_entry = self.remotes.team.as_ref().and_then(|team| team.offer(&self.store, &job.input, records));
        let built = Arc::new(Built { team_entry, ..self.assembler.assemble(&job.input, records) });
        self.memory.keep(job.input.variant, &built);
        match (self.sink)(job.position, &built)? {
            Delivery::Taken => advance(job, Event::Delivered { succeeded: built.product.is_some() }),
            Delivery::BlobLost if job.lost_blobs == MAX_LOST_BLOBS => {
                return Err(Error::cache(std::io::Error::other("it loses blobs as soon as they are stored")));
            }
            Delivery::BlobLost => {
                job.lost_blobs += 1;
                advance(job, Event::BlobLost);
            }
        }
        Ok(())
    }
}

fn advance(job: &mut Job, event: Event) {
    let state = job.state;
    job.state = state.after(event).unwrap_or_else(|| unreachable!("{event:?} came to a job that is {state:?}"));
}

fn advance_all(group: &mut Group, event: Event) {
    for job in &mut group.jobs {
        advance(job, event);
    }
}

fn unless_ended(job: Job) -> Option<Job> {
    if job.state.has_ended() { None } else { Some(job) }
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

impl Counts {
    fn note_compile(&self, effort: Effort, place: Place) {
        self.compiled.fetch_add(1, Relaxed);
        if effort.ran_back_end {
            self.back_end_runs.fetch_add(1, Relaxed);
        }
        if place == Place::Farm {
            self.remote_compiles.fetch_add(1, Relaxed);
        }
    }
}
