//! A compiled variant, and the look-up that a daemon and a pack share.

use shaderd_proto::{Diagnostic, Layout, VariantName};

use crate::Result;

/// A compiled variant.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Shader {
    /// Its full name, with every default filled in.
    pub name: VariantName,
    /// The artifact, as `shaderd build` would write it.
    pub code: Vec<u8>,
    /// The BLAKE3 digest of `code`, in hex.
    pub digest: String,
    /// What to bind, and where.
    pub layout: Layout,
    /// The compiler's warnings. A pack has none, and an update has them among its diagnostics.
    pub warnings: Vec<Diagnostic>,
}

impl Shader {
    /// SPIR-V as the aligned words that graphics APIs take.
    pub fn words(&self) -> Vec<u32> {
        self.code.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
    }
}

/// Where an engine gets its shaders: a `Reloader` in development, and a [`Pack`](crate::Pack) in release.
pub trait ShaderSource: Send + Sync {
    /// The variant. Whatever `name` leaves out takes its default.
    fn get(&self, name: &VariantName) -> Result<Shader>;
}
