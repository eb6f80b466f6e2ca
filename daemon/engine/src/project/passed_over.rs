//! Shaders that a target can't take. They are named, and stop nothing else.

use shaderd_proto::Diagnostic;

use super::unused_settings::as_warning;
use crate::error::Error;

pub struct PassedOver {
    pub shader: String,
    pub entry: String,
    pub target: String,
    pub reason: Error,
    /// The manifest names its source outright, and gets nothing of it for a target that it lists, or for any.
    pub is_error: bool,
}

impl PassedOver {
    pub fn diagnostic(&self) -> Diagnostic {
        let entry = if self.entry == "main" { String::new() } else { format!(":{}", self.entry) };
        let error = self.reason.clone().context(format!("`{}{entry}` is not built", self.shader));
        if self.is_error { *error.diagnostic } else { as_warning(error) }
    }
}
