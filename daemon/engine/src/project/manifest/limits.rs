//! The manifest's `[limits]`. The comments of its keys become the JSON Schema's descriptions.

use schemars::JsonSchema;
use serde::Deserialize;
use shaderd_compiler::Request;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// The size of one source file.
    pub source_mib: u32,
    /// How deep includes may nest.
    pub include_depth: u16,
    /// How many includes one compile may follow.
    pub includes: u32,
    /// The tokens that macros may add to one source.
    pub macro_tokens: u64,
    /// Variants built for the project.
    pub variants: u64,
    /// For one compile.
    pub compile_seconds: u32,
    /// A worker's resident memory.
    pub compile_mib: u32,
    /// The size of one artifact.
    pub artifact_mib: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            source_mib: 16,
            include_depth: 64,
            includes: 10_000,
            macro_tokens: 10_000_000,
            variants: 1_000_000,
            compile_seconds: 120,
            compile_mib: 4096,
            artifact_mib: 256,
        }
    }
}

impl Limits {
    /// Sets those that a compiler holds itself to.
    pub fn apply_to(&self, request: Request) -> Request {
        Request { max_include_depth: self.include_depth.into(), max_includes: self.includes as usize, ..request }
    }

    pub(crate) fn check_artifact(&self, bytes: u64) -> Result<(), String> {
        if bytes > mib(self.artifact_mib) {
            return Err(format!("the artifact is larger than {} MiB (`limits.artifact_mib`)", self.artifact_mib));
        }
        Ok(())
    }
}

pub fn mib(count: u32) -> u64 {
    u64::from(count) << 20
}
