//! Which calls a token allows.

use http::HeaderMap;
use tonic::Status;

use crate::gate::{Verdict, bears};

const PUBLIC_PATHS: [&str; 4] =
    ["/healthz", "/metrics", "/grpc.health.v1.Health/Check", "/grpc.health.v1.Health/Watch"];

/// Any other call needs the right to write, so that none is left open by mistake.
const READING_PATHS: [&str; 7] = [
    "/build.bazel.remote.execution.v2.Capabilities/GetCapabilities",
    "/build.bazel.remote.execution.v2.ActionCache/GetActionResult",
    "/build.bazel.remote.execution.v2.ContentAddressableStorage/FindMissingBlobs",
    "/build.bazel.remote.execution.v2.ContentAddressableStorage/BatchReadBlobs",
    "/build.bazel.remote.execution.v2.ContentAddressableStorage/GetTree",
    "/build.bazel.remote.execution.v2.ContentAddressableStorage/SplitBlob",
    "/google.bytestream.ByteStream/Read",
];

/// The server's tokens. If either is set, every call of the API needs a token.
pub struct Tokens {
    pub read: Option<String>,
    pub write: Option<String>,
}

impl Tokens {
    pub(super) fn judge(&self, path: &str, headers: &HeaderMap) -> Verdict {
        let may_read = self.read.as_ref().is_some_and(|token| bears(headers, token));
        if PUBLIC_PATHS.contains(&path) {
            Verdict::Public
        } else if self.may_write(headers) || (may_read && READING_PATHS.contains(&path)) {
            Verdict::Admitted
        } else if may_read {
            Verdict::Refused(Status::permission_denied("this token may not write"))
        } else {
            Verdict::Refused(Status::unauthenticated("the token is missing or wrong"))
        }
    }

    pub(super) fn may_write(&self, headers: &HeaderMap) -> bool {
        match &self.write {
            Some(token) => bears(headers, token),
            None => self.read.is_none(),
        }
    }
}
