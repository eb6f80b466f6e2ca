//! What each language makes of the declarations that a variant never reaches.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeclarationDigests {
    /// A digest of all that the entry point reaches, and of all else that can leave a trace in the result.
    pub live: [u8; 32],
    /// A digest for the body of each other function, in the source's order.
    pub dead: Vec<[u8; 16]>,
}

impl DeclarationDigests {
    /// The positions in `dead` at which another text with the same live code differs.
    pub fn edited_since(&self, earlier: &Self) -> Vec<usize> {
        (0..self.dead.len()).filter(|at| earlier.dead.get(*at) != Some(&self.dead[*at])).collect()
    }
}

/// A small source, with no includes, that is made to ask a compiler whether some declarations are valid.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Excerpt {
    /// `#define` lines, which GLSL can't have before its `#version`.
    pub defines: String,
    pub code: String,
}
