//! How a [`Diagnostic`] travels with a failed call.

use prost::Message;
use tonic::metadata::MetadataValue;
use tonic::{Code, Status};

use crate::Diagnostic;

const TRAILER: &str = "shaderd-diagnostic-bin";

/// HTTP/2 peers commonly refuse 8 KiB of headers, and the text travels twice, encoded.
const MAX_TEXT_BYTES: usize = 600;

impl Diagnostic {
    /// A failed call that carries this diagnostic.
    pub fn into_status(mut self, code: Code) -> Status {
        for text in [&mut self.message, &mut self.file].into_iter().chain(&mut self.hint).chain(&mut self.source_line) {
            text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
        }
        let mut status = Status::new(code, self.to_string());
        status.metadata_mut().insert_bin(TRAILER, MetadataValue::from_bytes(&self.encode_to_vec()));
        status
    }

    /// The diagnostic that a failed call carries, if the daemon sent one.
    pub fn from_status(status: &Status) -> Option<Self> {
        Self::decode(status.metadata().get_bin(TRAILER)?.to_bytes().ok()?).ok()
    }
}
