//! What is at a path.

use std::sync::Arc;

use shaderd_cache::Digest;
use shaderd_compiler::{Fidelity, ProjectPath, Source};

#[derive(Clone)]
pub enum Content {
    Absent,
    /// It exists but can't be a source, for this reason.
    Unusable(Arc<str>),
    Present(Arc<Source>),
}

impl Content {
    pub(super) fn unreadable(path: &ProjectPath, reason: impl std::fmt::Display) -> Self {
        Self::Unusable(format!("cannot read `{}`: {reason}", path.tidy()).into())
    }

    pub fn source(&self) -> Option<&Arc<Source>> {
        if let Self::Present(source) = self { Some(source) } else { None }
    }

    /// See [`Source::correct_path`].
    pub fn correct_path(&self) -> Option<&ProjectPath> {
        self.source()?.correct_path()
    }

    pub fn is_absent(&self) -> bool {
        matches!(self, Self::Absent)
    }

    /// As a compiler's [`Sources`](shaderd_compiler::Sources) gives it.
    pub fn for_compiler(&self) -> Result<Option<Arc<Source>>, String> {
        match self {
            Self::Absent => Ok(None),
            Self::Unusable(reason) => Err(reason.to_string()),
            Self::Present(source) => Ok(Some(source.clone())),
        }
    }

    /// `None` if the file is absent.
    pub fn digest(&self, fidelity: Fidelity) -> Option<Digest> {
        Some(match (self, fidelity) {
            (Self::Absent, _) => return None,
            (Self::Unusable(reason), _) => Digest::of(&[b"\0", reason.as_bytes()].concat()),
            (Self::Present(source), _) => Digest(fidelity.digest(source)),
        })
    }
}
