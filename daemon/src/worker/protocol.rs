//! What the daemon and a worker say to each other: postcard messages, each after its length.
//!
//! Both ends are always the same program file, so there are no versions.

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use shaderd_cache::Digest;
use shaderd_compiler::{Artifact, BackOptions, FrontOptions, Outcome, Request, UnitText};

#[derive(Serialize, Deserialize)]
pub enum Order {
    /// Comes at most once, before the first job that needs Slang.
    LoadSlang(PathBuf),
    /// Takes an outside compiler's output as what was parsed.
    Adopt(FrontOptions, #[serde(with = "serde_bytes")] Vec<u8>),
    ParseUnit(FrontOptions, UnitText),
    /// The worker asks for each file with [`Report::Read`].
    ParseFiles(FrontOptions, Request),
    /// The answer to [`Report::Read`].
    File(Result<Option<Arc<str>>, String>),
    /// Runs the back end on what was parsed last, which never leaves the worker.
    Emit(BackOptions),
}

#[derive(Serialize, Deserialize)]
pub enum Report {
    Loaded(Result<(), String>),
    Read(String),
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
