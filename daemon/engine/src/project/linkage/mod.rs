//! Whether the layouts of two stages fit together, and their union.

mod merge;
mod resources;
mod varyings;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use shaderd_cache::{Digest, lock};
use shaderd_compiler::{AnyCompiler, Format, GlslOptions, Glslang};
use shaderd_proto::Layout;

pub use self::merge::merge;
use super::Family;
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

/// Whose rules the stages must fit by.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Linker {
    pub format: Format,
    pub version: Option<u32>,
    /// A compiler may have numbered the varyings in the order that a stage declares them, and has kept no semantics.
    pub has_automatic_locations: bool,
    /// GLSL's resources may have been numbered in each stage by itself.
    pub has_automatic_bindings: bool,
}

impl Linker {
    pub fn of(earlier: &Family, later: &Family) -> Self {
        let numbers_varyings = |family: &Family| {
            matches!(
                family.front.compiler,
                AnyCompiler::Glslang(Glslang::Hlsl(_) | Glslang::Vulkan(GlslOptions { auto_locations: true, .. }))
            )
        };
        let has_automatic_locations = numbers_varyings(earlier) || numbers_varyings(later);
        let has_automatic_bindings = [earlier, later].iter().any(|family| {
            matches!(family.front.compiler, AnyCompiler::Glslang(Glslang::Vulkan(GlslOptions { auto_bind: true, .. })))
                && family.back.conventions.slots.is_none()
        });
        Self { format: later.back.format, version: later.back.version, has_automatic_locations, has_automatic_bindings }
    }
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
