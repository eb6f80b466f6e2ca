//! What the daemon and a worker say to each other: postcard messages, each after its length.
//!
//! Both ends are always the same program file, so there are no versions.

use std::io::{self, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use shaderd_cache::Digest;
use shaderd_compiler::{
    Artifact, BackOptions, Derivation, Excerpt, Fingerprint, FrontEnd, FrontOptions, Outcome, Request,
};

use crate::exec::worker::{HeldFile, SentFile, SentLibrary};
use crate::vfs::ProjectPath;

/// The hidden command that runs a worker.
pub const WORKER_COMMAND: &str = "worker";

#[derive(Serialize, Deserialize)]
pub enum Order {
    /// Comes at most once for a compiler, before the first parse that needs it.
    LoadLibrary(SentLibrary),
    Parse {
        variant: SentVariant,
        is_fresh: bool,
    },
    Fingerprint(SentVariant),
    Check(Box<FrontEnd>, Excerpt),
    Derive(Derivation, #[serde(with = "serde_bytes")] Vec<u8>),
    /// The answer to [`Report::Read`].
    File(SentFile),
    /// The answer if the worker holds the file already.
    FileAsHeld,
    /// Takes an outside compiler's output as what was parsed.
    Adopt(FrontOptions, #[serde(with = "serde_bytes")] Vec<u8>),
    /// Runs the back end on what was parsed last, which never leaves the worker.
    Emit(BackOptions),
}

/// The worker asks for each file that it needs with [`Report::Read`], unless it holds it as `known` has it.
#[derive(Serialize, Deserialize)]
pub struct SentVariant {
    pub front: Box<FrontEnd>,
    pub request: Request,
    /// The paths that the daemon has noted as read already. One that is absent has no file.
    pub known: Vec<(ProjectPath, Option<HeldFile>)>,
}

#[derive(Serialize, Deserialize)]
pub enum Report {
    Loaded(Result<(), String>),
    /// Asks for a file, and says what the worker has had from that path before.
    Read(ProjectPath, Option<HeldFile>),
    Fingerprinted(Option<Fingerprint>),
    Checked(Outcome<()>),
    Derived(Outcome<Vec<u8>>),
    Parsed(Outcome<Digest>),
    Emitted(Outcome<Artifact>),
}

pub fn send(mut channel: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut frame = postcard::to_extend(message, vec![0; size_of::<u64>()]).map_err(io::Error::other)?;
    let length = (frame.len() - size_of::<u64>()) as u64;
    frame[..size_of::<u64>()].copy_from_slice(&length.to_le_bytes());
    channel.write_all(&frame)
}

pub fn receive<T: DeserializeOwned>(mut channel: impl Read) -> io::Result<T> {
    let mut length = [0; size_of::<u64>()];
    channel.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    // A worker with a corrupt heap could claim any length.
    let mut frame = Vec::with_capacity(length.min(1 << 20) as usize);
    channel.take(length).read_to_end(&mut frame)?;
    postcard::from_bytes(&frame).map_err(io::Error::other)
}
