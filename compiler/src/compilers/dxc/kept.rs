//! What a worker keeps of DXC's earlier runs, each under all that it was made from.

use std::collections::VecDeque;

use super::run::Command;
use crate::Sources;
use crate::compilers::lookups::Lookups;

/// The one used last is at the front.
pub struct Kept<T, const CAPACITY: usize>(VecDeque<Entry<T>>);

struct Entry<T> {
    command: Command,
    files: Lookups,
    value: T,
}

impl<T: Clone, const CAPACITY: usize> Kept<T, CAPACITY> {
    pub const fn new() -> Self {
        Self(VecDeque::new())
    }

    /// That of a run whose command and files `fit`, if those files are as they were.
    pub fn find(&mut self, fit: impl Fn(&Command, &Lookups) -> bool, sources: &mut dyn Sources) -> Option<T> {
        let holds = |entry: &Entry<T>| fit(&entry.command, &entry.files) && entry.files.are_current(sources);
        let index = self.0.iter().position(holds)?;
        let entry = self.0.remove(index)?;
        let value = entry.value.clone();
        self.0.push_front(entry);
        Some(value)
    }

    pub fn add(&mut self, command: Command, files: Lookups, value: T) {
        self.0.push_front(Entry { command, files, value });
        self.0.truncate(CAPACITY);
    }
}
