//! Why a command did not succeed, and the exit code for that.

use std::io;
use std::process::ExitCode;

use shaderd_engine::Error;
use shaderd_proto::Diagnostic;

const SHADER_FAILED: u8 = 1;
pub const BAD_INPUT: u8 = 2;
/// What a shell reports for a command that SIGINT ended.
const INTERRUPTED: u8 = 130;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

pub enum Failure {
    /// Its diagnostics have been shown.
    Shader,
    /// The same, with another exit code, such as that of a drop-in's model.
    Exit(u8),
    Interrupted,
    /// Whoever reads stdout has had enough, as `head` does.
    OutputClosed,
    Disconnected(String),
    Fault(Box<Diagnostic>),
}

impl Failure {
    pub fn ended_early() -> Self {
        Self::Disconnected("it ended the call".to_owned())
    }

    pub fn exit_code(&self) -> ExitCode {
        match self {
            Self::Shader => ExitCode::from(SHADER_FAILED),
            Self::Exit(code) => ExitCode::from(*code),
            Self::Interrupted => ExitCode::from(INTERRUPTED),
            Self::OutputClosed => ExitCode::SUCCESS,
            Self::Disconnected(_) | Self::Fault(_) => ExitCode::from(BAD_INPUT),
        }
    }

    pub fn diagnostic(&self) -> Option<Diagnostic> {
        match self {
            Self::Fault(diagnostic) => Some((**diagnostic).clone()),
            Self::Disconnected(reason) => {
                let error = Error::environment(format!("lost the daemon: {reason}"));
                Some(*error.hint("run the command again; run/daemon.log in the cache folder may say more").diagnostic)
            }
            Self::Shader | Self::Exit(_) | Self::Interrupted | Self::OutputClosed => None,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Fault(error.diagnostic)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Error::from(error).into()
    }
}

impl From<shaderd_client::Error> for Failure {
    fn from(error: shaderd_client::Error) -> Self {
        match error {
            shaderd_client::Error::Connection(reason) => Self::Disconnected(reason),
            other => Self::Fault(Box::new(other.into())),
        }
    }
}

impl From<tonic::Status> for Failure {
    fn from(status: tonic::Status) -> Self {
        shaderd_client::Error::from(status).into()
    }
}
