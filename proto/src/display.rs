//! One-line forms of the messages that people read.

use std::fmt::{self, Display, Formatter};

use crate::{Diagnostic, VariantName};

impl Display for Diagnostic {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match (self.file.as_str(), self.line) {
            ("", _) => {}
            (file, 0) => write!(f, "{file}: ")?,
            (file, line) => write!(f, "{file}:{line}: ")?,
        }
        write!(f, "{}: {}", self.severity, self.message)?;
        if let Some(hint) = &self.hint {
            write!(f, " (hint: {hint})")?;
        }
        Ok(())
    }
}

impl Display for VariantName {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.shader)?;
        if !matches!(self.entry.as_str(), "" | "main") {
            write!(f, ":{}", self.entry)?;
        }
        for (axis, value) in &self.permutation {
            write!(f, " {axis}={value}")?;
        }
        if !self.target.is_empty() {
            write!(f, " ({})", self.target)?;
        }
        Ok(())
    }
}
