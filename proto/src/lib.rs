//! The vocabulary that shaderd's parts and clients share, generated from `shaderd/v1/*.proto`.
//!
//! Messages also serialise with serde, to the JSON that the command line prints. The `grpc` feature adds
//! the client and the server.

mod binding_kind;
mod display;
#[cfg(feature = "grpc")]
mod status;

mod generated {
    include!(concat!(env!("OUT_DIR"), "/shaderd.v1.rs"));
}

pub use binding_kind::BindingKind;
pub use generated::*;

/// The protos as an encoded `FileDescriptorSet`, for gRPC reflection.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));

/// The text of `layout.proto`, which decides what a layout file looks like.
pub const LAYOUT_SCHEMA: &str = include_str!("../shaderd/v1/layout.proto");

/// The value of [`Layout::version`].
pub const LAYOUT_VERSION: u32 = 1;

impl Diagnostic {
    /// An error that concerns no file.
    pub fn error(message: impl Into<String>) -> Self {
        Self { severity: "error".to_owned(), message: message.into(), ..Self::default() }
    }

    /// A warning that concerns no file.
    pub fn warning(message: impl Into<String>) -> Self {
        Self { severity: "warning".to_owned(), ..Self::error(message) }
    }

    /// Whether it is an error rather than a warning.
    pub fn is_error(&self) -> bool {
        self.severity == "error"
    }
}

/// It holds secrets, even in its addresses, and an engine may well log its settings.
impl std::fmt::Debug for RemoteOverrides {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("RemoteOverrides").field("read_only", &self.read_only).finish_non_exhaustive()
    }
}

impl VariantName {
    /// The shader's default variant.
    pub fn new(shader: impl Into<String>) -> Self {
        Self { shader: shader.into(), ..Self::default() }
    }

    /// Sets the value of one axis.
    pub fn with(mut self, axis: impl Into<String>, value: impl ToString) -> Self {
        self.permutation.insert(axis.into(), value.to_string());
        self
    }

    /// Sets the value of several axes, such as those of a generated key.
    pub fn with_all<A: Into<String>, V: ToString>(self, settings: impl IntoIterator<Item = (A, V)>) -> Self {
        settings.into_iter().fold(self, |name, (axis, value)| name.with(axis, value))
    }

    /// Picks the target.
    pub fn for_target(self, target: impl Into<String>) -> Self {
        Self { target: target.into(), ..self }
    }

    /// Picks the entry point.
    pub fn for_entry(self, entry: impl Into<String>) -> Self {
        Self { entry: entry.into(), ..self }
    }
}

impl Supplied {
    /// Adds a source or a header, by its path from the project's root.
    pub fn file(mut self, path: impl Into<String>, text: impl Into<Vec<u8>>) -> Self {
        self.files.push(SuppliedFile { path: path.into(), text: text.into() });
        self
    }

    /// Adds a define.
    pub fn define(mut self, name: &str, value: impl ToString) -> Self {
        self.defines.push(format!("{name}={}", value.to_string()));
        self
    }

    /// Sets the stage, such as `"fragment"`.
    pub fn for_stage(self, stage: impl Into<String>) -> Self {
        Self { stage: stage.into(), ..self }
    }
}
