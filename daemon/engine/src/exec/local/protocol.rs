//! What the daemon and a worker say to each other: postcard messages, each after its length.
//!
//! Both ends are always the same program file, so there are no versions.

use std::io::{self, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use shaderd_cache::Digest;
use shaderd_compiler::{Artifact, BackOptions, Expansion, FrontEnd, FrontOptions, Outcome, Request, SourceForm};

use crate::exec::worker::{HeldFile, SentFile, SentLibrary};
use crate::vfs::ProjectPath;

/// The hidden command that runs a worker.
pub const WORKER_COMMAND: &str = "worker";

#[derive(Serialize, Deserialize)]
pub enum Order {
    /// Comes at most once for a compiler, before the first parse that needs it.
    LoadLibrary(SentLibrary),
    /// The worker asks for each file that it needs with [`Report::Read`].
    Parse { front: Box<FrontEnd>, source: SourceForm, is_fresh: bool },
    /// It asks for files in the same way.
    Expand { front: Box<FrontEnd>, request: Request },
    /// The answer to [`Report::Read`].
    File(SentFile),
    /// The answer if the worker holds the file already.
    FileAsHeld,
    /// Takes an outside compiler's output as what was parsed.
    Adopt(FrontOptions, #[serde(with = "serde_bytes")] Vec<u8>),
    /// Runs the back end on what was parsed last, which never leaves the worker.
    Emit(BackOptions),
}

#[derive(Serialize, Deserialize)]
pub enum Report {
    Loaded(Result<(), String>),
    /// With what it has had from that path before.
    Read(ProjectPath, Option<HeldFile>),
    Expanded(Option<Expansion>),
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
