//! The jobs of a run that must be compiled, in the order in which to start them.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use shaderd_cache::lock;
use tokio_util::sync::DropGuard;

use super::equivalence::Expanded;
use crate::exec::Task;
use crate::job::{Estimate, Job};
use crate::vfs::Snapshot;

/// Jobs with one key, which need one parse between them.
pub struct Group<'a> {
    pub jobs: Vec<Job<'a>>,
    /// While the farm has it: a share in its batch. The batch is abandoned once no group holds one.
    pub batch: Option<Arc<DropGuard>>,
    /// Once it has been put off: what it comes to. Another group with the same tokens was being compiled.
    pub expanded: Option<Arc<Expanded>>,
}

impl Group<'_> {
    /// `None` if no job is left.
    pub fn task(&self, snapshot: &Snapshot) -> Option<Task> {
        let first = &self.jobs.first()?.input;
        Some(Task::of(first, &Vec::from_iter(self.jobs.iter().map(|job| job.input.family())), snapshot))
    }
}

#[derive(Clone, Copy)]
pub struct GroupId(usize);

/// A group stays here while the farm works on it, so that a local worker can take it back. Whoever takes it out must
/// see its jobs to their end.
pub struct Queue<'a> {
    slots: Vec<Slot<'a>>,
    /// The first group that has not been handed out.
    next: AtomicUsize,
}

struct Slot<'a> {
    group: Mutex<Option<Group<'a>>>,
    estimate: Estimate,
    first_position: usize,
}

impl<'a> Queue<'a> {
    pub fn new(mut jobs: Vec<Job<'a>>) -> Self {
        jobs.sort_unstable_by_key(|job| (job.input.key.0, job.position));
        let sizes: Vec<usize> = jobs.chunk_by(|a, b| a.input.key == b.input.key).map(<[_]>::len).collect();
        let mut jobs = jobs.into_iter();
        let mut slots: Vec<Slot> =
            sizes.into_iter().map(|size| Slot::new(jobs.by_ref().take(size).collect())).collect();
        slots.sort_unstable_by_key(|slot| (Reverse(slot.estimate), slot.first_position));
        Self { slots, next: AtomicUsize::new(0) }
    }

    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn total_cost(&self) -> Duration {
        self.slots.iter().map(|slot| slot.estimate.cost).sum()
    }

    pub fn next(&self) -> Option<GroupId> {
        let index = self.next.fetch_add(1, Relaxed);
        (index < self.slots.len()).then_some(GroupId(index))
    }

    /// The next groups, until they cost this much together. Empty only if none is left.
    pub fn next_batch(&self, cost: Duration) -> Vec<GroupId> {
        let mut batch = Vec::new();
        let mut total = Duration::ZERO;
        while let Some(id) = self.next() {
            batch.push(id);
            total += self.slots[id.0].estimate.cost;
            if total >= cost {
                break;
            }
        }
        batch
    }

    pub fn last_to_first(&self) -> impl Iterator<Item = GroupId> + use<> {
        (0..self.slots.len()).rev().map(GroupId)
    }

    /// `None` if it has been taken.
    pub fn take(&self, id: GroupId) -> Option<Group<'a>> {
        lock(&self.slots[id.0].group).take()
    }

    /// Works on a group and leaves it here. `None` if it has been taken.
    pub fn update<T>(&self, id: GroupId, work: impl FnOnce(&mut Group<'a>) -> T) -> Option<T> {
        lock(&self.slots[id.0].group).as_mut().map(work)
    }
}

impl<'a> Slot<'a> {
    fn new(jobs: Vec<Job<'a>>) -> Self {
        let estimate = Estimate {
            is_likely_to_change: jobs.iter().any(|job| job.estimate.is_likely_to_change),
            cost: jobs.iter().map(|job| job.estimate.cost).max().unwrap_or_default(),
        };
        Self {
            estimate,
            first_position: jobs[0].position,
            group: Mutex::new(Some(Group { jobs, batch: None, expanded: None })),
        }
    }
}
