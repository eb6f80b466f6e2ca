//! What can go wrong for a client.

use std::path::PathBuf;

use shaderd_proto::Diagnostic;
#[cfg(feature = "daemon")]
use tonic::{Code, Status};

/// The result of a call to the client.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The variant does not compile.
    #[error("{}", .0.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))]
    Compile(Vec<Diagnostic>),
    /// The manifest is bad, a name is unknown to the daemon or the pack, or the environment is at fault.
    #[error("{0}")]
    Refused(Box<Diagnostic>),
    /// No manifest is in this folder or above it.
    #[error("there is no shaderd.toml in `{}` or above it", .0.display())]
    NoManifest(PathBuf),
    /// No daemon is running, and none could be started.
    #[error("cannot start the daemon: {0}")]
    Start(String),
    /// The daemon could not be reached, or went away during the call. Trying again may help.
    #[error("cannot reach the daemon: {0}")]
    Connection(String),
    /// The file is no pack, or is truncated or damaged.
    #[error("cannot read the pack: {0}")]
    Pack(String),
    /// The pack has this format, which is of a later release.
    #[error("the pack was written by a newer shaderd (format {0})")]
    NewerPack(u32),
    /// A file, a thread or a setting of this process is at fault.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

#[cfg(feature = "daemon")]
impl From<Status> for Error {
    fn from(status: Status) -> Self {
        match status.code() {
            Code::InvalidArgument
            | Code::NotFound
            | Code::FailedPrecondition
            | Code::PermissionDenied
            | Code::Unauthenticated
            | Code::Unimplemented
            | Code::OutOfRange => Self::Refused(
                Diagnostic::from_status(&status).unwrap_or_else(|| Diagnostic::error(status.message())).into(),
            ),
            _ => Self::Connection(status.message().to_owned()),
        }
    }
}

#[cfg(feature = "daemon")]
impl From<tonic::transport::Error> for Error {
    fn from(error: tonic::transport::Error) -> Self {
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        Self::Connection(causes.last().map(ToString::to_string).unwrap_or_default())
    }
}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused(diagnostic) => *diagnostic,
            Error::NoManifest(_) => Self {
                hint: Some("`shaderd init` writes one; `-C DIR` or `--manifest FILE` picks another project".to_owned()),
                ..Self::error(error.to_string())
            },
            other => Self::error(other.to_string()),
        }
    }
}
