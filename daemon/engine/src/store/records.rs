//! The records of results. Each says which key leads to it; `keys` says what those hold.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use shaderd_cache::{Digest, Record};
use shaderd_compiler::{DeadCodeDigests, Message, Outcome};

use crate::vfs::{ProjectPath, Reads};

/// All that the cache has of one variant's result.
pub struct Records {
    /// The files that it is true of.
    pub reads: Arc<Reads>,
    pub front: FrontRecord,
    /// `None` if the front end failed.
    pub back: Option<BackRecord>,
}

/// Under step 2, or step 1 with its files.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FrontRecord {
    /// The digest of the unoptimised SPIR-V or final text, which is itself never stored. `None` if it failed.
    pub intermediate: Option<Digest>,
    pub messages: Vec<Message>,
}

/// Under step 3.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct BackRecord {
    /// `None` if it failed.
    pub product: Option<Product>,
    pub messages: Vec<Message>,
}

/// The blobs of a variant that compiled.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Product {
    pub code: Digest,
    pub layout: Digest,
    /// Of the code.
    pub size: u64,
}

/// Under step 1: the lists of paths that compiles have read, the latest first.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct PathLists(pub Vec<Vec<ProjectPath>>);

/// Under the live key: a clean compile of a unit that had these bodies in its uncalled functions.
#[derive(Serialize, Deserialize)]
pub struct LiveRecord {
    pub intermediate: Digest,
    pub bodies: Vec<[u8; 16]>,
}

/// Under step 2 of a small unit made around one uncalled function.
#[derive(Serialize, Deserialize)]
pub struct BodyCheck {
    /// It compiles, with no message.
    pub is_clean: bool,
}

/// Under the key of a team entry: all that the teammate's own commit needs, so that a hit takes one look-up.
#[derive(Clone, Serialize, Deserialize)]
pub struct TeamRecord {
    pub front: FrontRecord,
    pub back: BackRecord,
    pub dead_code: Option<DeadCodeDigests>,
    /// What its compile took, if that is known.
    pub cost: Option<Duration>,
}

impl FrontRecord {
    /// The intermediate, if the compiler had nothing at all to say.
    pub fn clean(&self) -> Option<Digest> {
        self.intermediate.filter(|_| self.messages.is_empty())
    }
}

impl From<Outcome<Digest>> for FrontRecord {
    fn from(outcome: Outcome<Digest>) -> Self {
        Self { intermediate: outcome.output, messages: outcome.messages }
    }
}

impl Record for FrontRecord {
    const KIND: &'static str = "front";
    const VERSION: u32 = 1;
}

impl Record for BackRecord {
    const KIND: &'static str = "back";
    const VERSION: u32 = 1;
}

impl Record for PathLists {
    const KIND: &'static str = "path lists";
    const VERSION: u32 = 1;
}

impl Record for LiveRecord {
    const KIND: &'static str = "live";
    const VERSION: u32 = 1;
}

impl Record for BodyCheck {
    const KIND: &'static str = "body check";
    const VERSION: u32 = 1;
}

impl Record for TeamRecord {
    const KIND: &'static str = "team entry";
    const VERSION: u32 = 1;
}
