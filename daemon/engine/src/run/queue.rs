//! The jobs of a run that no cache had, and what each of them is waiting for.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use shaderd_cache::{Key, lock};
use tokio_util::sync::DropGuard;

use crate::exec::Task;
use crate::job::{Estimate, Event, Job, Place, State};

/// Jobs with one first key, which need one parse between them. Whoever takes it from the queue must end them.
#[derive(Default)]
pub struct Group<'a> {
    pub jobs: Vec<Job<'a>>,
    pub estimate: Estimate,
    /// The fingerprint that it is compiled for, while other groups with that one wait.
    leads: Option<Key>,
}

impl<'a> Group<'a> {
    fn new(jobs: Vec<Job<'a>>) -> Self {
        let estimate = Estimate {
            is_likely_to_change: jobs.iter().any(|job| job.estimate.is_likely_to_change),
            cost: jobs.iter().map(|job| job.estimate.cost).max().unwrap_or_default(),
        };
        Self { jobs, estimate, leads: None }
    }

    /// It compiles the first job's files. `None` if no job is left.
    pub fn task(&self) -> Option<Task> {
        Some(Task::of(&self.jobs.first()?.input, &Vec::from_iter(self.jobs.iter().map(|job| job.input.family()))))
    }

    pub fn awaits_fingerprint(&self) -> bool {
        self.jobs.iter().any(|job| job.state() == State::AwaitingFingerprint)
    }

    pub fn advance(&mut self, event: Event) {
        self.jobs.iter_mut().for_each(|job| job.advance(event));
    }

    fn returned(mut self) -> Self {
        self.advance(Event::Returned);
        self
    }
}

/// Stands for a group that the farm has.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Loan(usize);

pub struct Queue<'a>(Mutex<Groups<'a>>);

#[derive(Default)]
struct Groups<'a> {
    /// The groups that wait for nothing, in the order in which to start them.
    ready: VecDeque<Group<'a>>,
    /// The groups that wait for a leader, by its fingerprint.
    following: HashMap<Key, Vec<Group<'a>>>,
    /// Each holds a share in its batch, which is abandoned once none does.
    lent: BTreeMap<Loan, (Group<'a>, Arc<DropGuard>)>,
    last_loan: Loan,
    /// A local worker has found nothing to do, and will not come back for what is lent from now on.
    has_run_dry: bool,
}

impl<'a> Queue<'a> {
    pub fn new(mut jobs: Vec<Job<'a>>) -> Self {
        jobs.sort_unstable_by_key(|job| (job.input.key().0, job.position));
        let sizes: Vec<usize> = jobs.chunk_by(|a, b| a.input.key() == b.input.key()).map(<[_]>::len).collect();
        let mut jobs = jobs.into_iter();
        let mut groups = Vec::from_iter(sizes.into_iter().map(|size| Group::new(jobs.by_ref().take(size).collect())));
        groups.sort_unstable_by_key(|group| (Reverse(group.estimate), group.jobs[0].position));
        Self(Mutex::new(Groups { ready: groups.into(), ..Groups::default() }))
    }

    /// How many groups are ready.
    pub fn len(&self) -> usize {
        lock(&self.0).ready.len()
    }

    pub fn total_cost(&self) -> Duration {
        lock(&self.0).ready.iter().map(|group| group.estimate.cost).sum()
    }

    pub fn next(&self) -> Option<Group<'a>> {
        lock(&self.0).ready.pop_front()
    }

    /// With none ready, it is one that the farm holds, so that a slow farm never stalls a build. Failing that, it is a
    /// follower, whose leader may leave it nothing to take over.
    pub fn next_or_any(&self) -> Option<Group<'a>> {
        let groups = &mut *lock(&self.0);
        let next = groups.ready.pop_front().or_else(|| {
            let lent = groups.lent.pop_last().map(|(_, (group, _))| group);
            lent.or_else(|| groups.following.values_mut().find_map(Vec::pop)).map(Group::returned)
        });
        groups.has_run_dry |= next.is_none();
        next
    }

    /// Takes the jobs of a group whose fingerprint another is being compiled for. Otherwise this one leads.
    pub fn lead_or_follow(&self, group: &mut Group<'a>) {
        let Some(key) = group.jobs.first().map(|job| job.input.key()) else { return };
        let mut groups = lock(&self.0);
        match groups.following.get_mut(&key) {
            Some(followers) => {
                group.advance(Event::Followed);
                followers.push(std::mem::take(group));
            }
            None => {
                groups.following.insert(key, Vec::new());
                group.leads = Some(key);
            }
        }
    }

    /// They come next, since most then only need the cache.
    pub fn release_followers_of(&self, leader: &Group) {
        let Some(key) = leader.leads else { return };
        let mut groups = lock(&self.0);
        for follower in groups.following.remove(&key).into_iter().flatten() {
            groups.ready.push_front(follower.returned());
        }
    }

    /// Takes the group, and keeps it while the farm works on it. `None` if it is better compiled here.
    pub fn lend(&self, group: &mut Group<'a>, batch: &Arc<DropGuard>) -> Option<Loan> {
        let groups = &mut *lock(&self.0);
        if groups.has_run_dry {
            return None;
        }
        group.advance(Event::Started(Place::Farm));
        groups.last_loan.0 += 1;
        groups.lent.insert(groups.last_loan, (std::mem::take(group), batch.clone()));
        Some(groups.last_loan)
    }

    /// `None` if another has taken it.
    pub fn take_back(&self, loan: Loan) -> Option<Group<'a>> {
        lock(&self.0).lent.remove(&loan).map(|(group, _)| group.returned())
    }
}
