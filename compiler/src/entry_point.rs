//! The functions at which stages start, and what a look for them finds.

use serde::{Deserialize, Serialize};

use crate::Stage;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct EntryPoint {
    pub name: String,
    pub stage: Stage,
}

impl EntryPoint {
    pub fn new(name: &str, stage: Stage) -> Self {
        Self { name: name.to_owned(), stage }
    }
}

/// What one variant of a source declares, once its compiler's preprocessor has been over it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Survey {
    pub declared: Vec<Declared>,
    /// It may be a shader of whatever stage it is given, rather than a header.
    pub has_main: bool,
    pub problem: Option<Problem>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Declared {
    pub entry: EntryPoint,
    /// The source does not name the stage, which only follows from an attribute such as `[numthreads]`.
    pub is_implied: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Problem {
    /// It may have entry points that were not found. A compile will say more.
    Unreadable(String),
    /// It names a stage that does not exist, or two for one function. A compile would not notice.
    Invalid(String),
}

impl Survey {
    /// A function may be declared twice, as a prototype and with its body.
    pub(crate) fn add(&mut self, entry: EntryPoint, is_implied: bool) {
        // More are refused, and looking through them all would take quadratic time.
        if self.declared.len() > Self::MAX_ENTRY_POINTS {
            return;
        }
        if self.declared.iter().all(|known| known.entry.name != entry.name) {
            self.declared.push(Declared { entry, is_implied });
        }
    }

    /// The first problem is the one to tell.
    pub(crate) fn note_unreadable(&mut self, reason: &str) {
        self.problem.get_or_insert_with(|| Problem::Unreadable(reason.to_owned()));
    }

    pub fn unreadable(reason: &str) -> Self {
        Self { problem: Some(Problem::Unreadable(reason.to_owned())), ..Self::default() }
    }

    pub const MAX_ENTRY_POINTS: usize = 4096;
}
