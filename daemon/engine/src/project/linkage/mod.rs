//! Whether the layouts of two stages fit together, and their union.

mod linker;
mod merge;
mod resources;
mod varyings;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use shaderd_cache::{Digest, lock};
use shaderd_proto::Layout;

pub use self::linker::Linker;
pub use self::merge::merge;
use crate::error::Result;

const MAX_KNOWN_PAIRS: usize = 100_000;

/// Two layouts, by their digests.
#[derive(PartialEq, Eq, Hash)]
pub struct LayoutPair {
    pub earlier: Digest,
    pub later: Digest,
    pub feeds: bool,
    pub linker: Linker,
}

/// What [`mismatches`] has said of each pair.
#[derive(Default)]
pub struct KnownMismatches(Mutex<HashMap<LayoutPair, Arc<[String]>>>);

impl KnownMismatches {
    pub fn get_or_find(&self, pair: LayoutPair, find: impl FnOnce() -> Result<Vec<String>>) -> Result<Arc<[String]>> {
        let mut known = lock(&self.0);
        if let Some(problems) = known.get(&pair) {
            return Ok(problems.clone());
        }
        if known.len() >= MAX_KNOWN_PAIRS {
            known.clear();
        }
        let problems: Arc<[String]> = find()?.into();
        known.insert(pair, problems.clone());
        Ok(problems)
    }
}

/// `feeds` if the outputs of `earlier` are the inputs of `later`.
pub fn mismatches(earlier: &Layout, later: &Layout, feeds: bool, linker: Linker) -> Vec<String> {
    let mut problems = if feeds { varyings::mismatches(earlier, later, linker) } else { Vec::new() };
    problems.extend(resources::mismatches(earlier, later, linker));
    problems
}
