//! One variant on its way to a result, and the states that it passes through.

use std::time::Duration;

use crate::input::Input;

pub struct Job<'a> {
    /// The variant's place in its request.
    pub position: usize,
    /// It is made once, and goes with the job to the cache, the team and an executor.
    pub input: Input<'a>,
    state: State,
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
/// Keyed → AwaitingTeam → AwaitingFingerprint → Queued ⇄ Running → Done | Failed
///                                                ⇅
///                                            Following
/// ```
/// A result that turns up in any state ends the job, and a lost blob sends it to `Queued`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// It has its input and key, and the local cache is being searched.
    Keyed,
    /// The local cache has nothing, and the team cache is to be asked.
    AwaitingTeam,
    /// Neither cache has its first key, and a worker is to make its fingerprint.
    AwaitingFingerprint,
    /// It must be compiled, and no executor has it.
    Queued,
    /// Another job of the run has its fingerprint, and is being compiled.
    Following,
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
    /// The local cache has nothing, and there is a team cache to ask.
    MissedLocally,
    /// No cache is left to ask.
    Missed {
        wants_fingerprint: bool,
    },
    /// A worker has made its fingerprint, or has found that it has none.
    Fingerprinted,
    Followed,
    Started(Place),
    /// What it waited for has ended, or is waited for no longer.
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

    pub fn state(&self) -> State {
        self.state
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.state, State::Done | State::Failed)
    }

    pub fn advance(&mut self, event: Event) {
        let state = self.state;
        self.state = state.after(event).unwrap_or_else(|| unreachable!("{event:?} came to a job that is {state:?}"));
    }
}

impl State {
    /// `None` if the event can't happen in this state.
    fn after(self, event: Event) -> Option<Self> {
        Some(match (self, event) {
            (Self::Done | Self::Failed, _) => return None,
            (Self::Keyed, Event::MissedLocally) => Self::AwaitingTeam,
            (Self::Keyed | Self::AwaitingTeam, Event::Missed { wants_fingerprint: true }) => Self::AwaitingFingerprint,
            (Self::Keyed | Self::AwaitingTeam, Event::Missed { wants_fingerprint: false }) => Self::Queued,
            (Self::AwaitingFingerprint | Self::Queued, Event::Fingerprinted) => Self::Queued,
            (Self::Queued, Event::Followed) => Self::Following,
            (Self::Queued, Event::Started(place)) => Self::Running(place),
            (Self::Following | Self::Running(_) | Self::Queued, Event::Returned) => Self::Queued,
            (_, Event::BlobLost) => Self::Queued,
            (_, Event::Delivered { succeeded: true }) => Self::Done,
            (_, Event::Delivered { succeeded: false }) => Self::Failed,
            _ => return None,
        })
    }
}
