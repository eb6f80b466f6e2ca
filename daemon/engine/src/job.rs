//! One variant on its way to a result, and the states that it passes through.

use std::time::Duration;

use crate::input::Input;

pub struct Job<'a> {
    /// The variant's place in its request.
    pub position: usize,
    /// It is made once, and goes with the job to the cache, the team and an executor.
    pub input: Input<'a>,
    /// Only `run` changes it, and only by [`State::after`].
    pub state: State,
    pub estimate: Estimate,
    pub lost_blobs: u8,
}

/// What a compile is likely to take and to give. Greater ones go first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Estimate {
    pub is_likely_to_change: bool,
    pub cost: Duration,
}

/// ```text
/// Keyed → AwaitingTeam → Queued ⇄ Running → Done | Failed
/// ```
/// A result that turns up in any state ends the job, and a lost blob sends it to `Queued`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// It has its input and key, and the local cache is being searched.
    Keyed,
    /// The local cache has nothing, and the team cache is to be asked.
    AwaitingTeam,
    /// It must be compiled, and no executor has it.
    Queued,
    Running(Place),
    /// The request has its code and layout.
    Done,
    /// The request has its errors.
    Failed,
}

/// Which executor has a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Local,
    Farm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    MissedLocally {
        asks_team: bool,
    },
    MissedAtTeam,
    Started(Place),
    /// Its executor lost it or broke, or a local worker took it back from the farm.
    Returned,
    /// The request could not read its result from the cache.
    BlobLost,
    Delivered {
        succeeded: bool,
    },
}

impl<'a> Job<'a> {
    pub fn new(position: usize, input: Input<'a>) -> Self {
        Self { position, input, state: State::Keyed, estimate: Estimate::default(), lost_blobs: 0 }
    }
}

impl State {
    /// `None` if the event can't happen in this state.
    pub fn after(self, event: Event) -> Option<Self> {
        Some(match (self, event) {
            (Self::Done | Self::Failed, _) => return None,
            (Self::Keyed, Event::MissedLocally { asks_team: true }) => Self::AwaitingTeam,
            (Self::Keyed, Event::MissedLocally { asks_team: false }) => Self::Queued,
            (Self::AwaitingTeam, Event::MissedAtTeam) => Self::Queued,
            (Self::Queued, Event::Started(place)) => Self::Running(place),
            (Self::Running(_), Event::Returned) => Self::Queued,
            (_, Event::BlobLost) => Self::Queued,
            (_, Event::Delivered { succeeded: true }) => Self::Done,
            (_, Event::Delivered { succeeded: false }) => Self::Failed,
            _ => return None,
        })
    }

    pub fn has_ended(self) -> bool {
        matches!(self, Self::Done | Self::Failed)
    }
}
