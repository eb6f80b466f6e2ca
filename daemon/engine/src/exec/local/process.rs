//! The daemon's side of one worker.

use std::collections::HashMap;
use std::io::{self, Read};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use super::protocol::{self, Order, Report, WORKER_COMMAND};
use super::supervision::{MEASURE_INTERVAL, Supervision};
use crate::error::Error;
use crate::exec::executor::Fault;
use crate::exec::worker::{HeldFile, SentLibrary, send_file};
use crate::project::toolchain::{CompilerLibrary, Tool};
use crate::sys::{self, Channel};
use crate::vfs::Reader;

/// A worker that has grown past this is replaced between jobs. Each library that it has loaded gets as much again.
const MAX_IDLE_BYTES: u64 = 256 << 20;

pub struct Worker {
    child: Child,
    channel: Arc<Channel>,
    /// An order was left unfinished, so the process is of no more use.
    is_broken: bool,
    /// The identity of each compiler's library that it has loaded. It can never load another for that compiler.
    libraries: HashMap<&'static str, Vec<String>>,
}

impl Worker {
    pub fn spawn() -> io::Result<Self> {
        let mut command = Command::new(sys::own_program()?);
        sys::as_helper(&mut command).arg(WORKER_COMMAND).stdout(Stdio::null()).stderr(Stdio::null());
        // Some of Slang's own variables change its output. On Windows their case does not count.
        for (name, _) in std::env::vars_os() {
            if name.to_ascii_uppercase().as_encoded_bytes().starts_with(b"SLANG_") {
                command.env_remove(name);
            }
        }
        let (child, channel) = sys::spawn_worker(&mut command, MEASURE_INTERVAL)?;
        Ok(Self { child, channel: channel.into(), is_broken: false, libraries: HashMap::new() })
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn is_alive(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    pub fn is_broken(&self) -> bool {
        self.is_broken
    }

    pub fn is_reusable(&self) -> bool {
        let limit = MAX_IDLE_BYTES * (1 + self.libraries.len() as u64);
        !self.is_broken && sys::resident_bytes(&self.child).is_none_or(|bytes| bytes <= limit)
    }

    pub fn loaded(&self, library: CompilerLibrary) -> Option<&[String]> {
        self.libraries.get(library.name).map(Vec::as_slice)
    }

    pub fn load(&mut self, library: CompilerLibrary, tool: &Tool, supervision: &Supervision) -> Result<(), Fault> {
        let order = Order::LoadLibrary(SentLibrary::new(library, tool, tool.path.clone()));
        match self.call(&order, supervision)? {
            Report::Loaded(Ok(())) => {
                self.libraries.insert(library.name, tool.identity());
                Ok(())
            }
            Report::Loaded(Err(reason)) => {
                self.is_broken = true;
                Err(Error::environment(reason).hint(library.advice()).into())
            }
            _ => Err(self.crash()),
        }
    }

    /// Serves each file that the compiler asks for from `reader`.
    pub fn call_with_files(
        &mut self,
        order: Order,
        reader: &mut Reader,
        supervision: &Supervision,
    ) -> Result<Report, Fault> {
        let mut report = self.call(&order, supervision)?;
        while let Report::Read(path, held) = report {
            let content = reader.note(&path);
            let is_held = content.source().is_some_and(|source| Some(HeldFile::of(source)) == held);
            report =
                self.call(&if is_held { Order::FileAsHeld } else { Order::File(send_file(content)) }, supervision)?;
        }
        Ok(report)
    }

    pub fn call(&mut self, order: &Order, supervision: &Supervision) -> Result<Report, Fault> {
        supervision.check(None)?;
        self.is_broken = true;
        let channel = self.channel.clone();
        let interruption = supervision.cancel.interrupt_with(move || sys::interrupt(&channel));
        let mut reader = Supervised { worker: self, supervision, fault: None };
        let report = protocol::send(&*self.channel, order).and_then(|()| protocol::receive(&mut reader));
        drop(interruption);
        // Even if the report came, the channel may have been shut just after it.
        supervision.cancel.check()?;
        match (report, reader.fault) {
            (Ok(report), _) => {
                self.is_broken = false;
                Ok(report)
            }
            (Err(_), Some(fault)) => Err(fault),
            (Err(_), None) => Err(self.crash()),
        }
    }

    /// Also for a worker that has answered out of turn.
    pub fn crash(&mut self) -> Fault {
        self.is_broken = true;
        // A process that is already dying keeps its own cause of death.
        let _ = self.child.kill();
        let cause = self.child.wait().map_or_else(|error| error.to_string(), |status| status.to_string());
        Fault::Aborted(format!("the compiler crashed ({cause})"))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Reads from a worker, and checks the limits whenever it has been silent for a moment.
struct Supervised<'a> {
    worker: &'a Worker,
    supervision: &'a Supervision<'a>,
    fault: Option<Fault>,
}

impl Read for Supervised<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match (&*self.worker.channel).read(buffer) {
                Err(error) if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut) => {
                    if let Err(fault) = self.supervision.check(sys::resident_bytes(&self.worker.child)) {
                        self.fault = Some(fault);
                        return Err(error);
                    }
                }
                result => return result,
            }
        }
    }
}
