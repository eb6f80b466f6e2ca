//! The daemon's side of one worker, with its time and memory limits.

use std::io::{self, Read};
use std::process::Child;
use std::time::{Duration, Instant};

use shaderd_cache::Digest;
use shaderd_compiler::{Artifact, BackOptions, FrontOptions, Message, Outcome, Request, Sources, UnitText};

use super::protocol::{self, Order, Report};
use crate::cancel::{CHECK_INTERVAL, Cancel};
use crate::error::Error;
use crate::manifest::schema::{Limits, mib};
use crate::sys::{self, Channel};
use crate::toolchain::Tool;

/// A worker that has grown past this is replaced between jobs. Slang's library of built-ins takes as much again.
const MAX_IDLE_BYTES: u64 = 256 << 20;

/// Why a job has no outcome. None of these says anything certain about the shader, so none is cached.
#[derive(Clone)]
pub enum Fault {
    /// The worker crashed or passed a limit.
    Worker(String),
    /// An outside compiler failed, and said this. What it read is not known.
    Refused(Vec<Message>),
    /// An input changed while an outside compiler ran.
    Outdated,
    /// The whole request must end.
    Request(Error),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Request(error)
    }
}

/// What ends a job early.
pub struct Supervision<'a> {
    pub limits: &'a Limits,
    pub cancel: &'a Cancel,
    pub started: Instant,
}

impl Supervision<'_> {
    /// `resident` is the job's memory, where it is known.
    pub(super) fn check(&self, resident: Option<u64>) -> Result<(), Fault> {
        self.cancel.check()?;
        let Limits { compile_seconds, compile_mib, .. } = *self.limits;
        if self.started.elapsed() > Duration::from_secs(compile_seconds.into()) {
            return Err(Fault::Worker(format!(
                "the compiler took more than {compile_seconds} s (`limits.compile_seconds`)"
            )));
        }
        if resident.is_some_and(|bytes| bytes > mib(compile_mib)) {
            return Err(Fault::Worker(format!(
                "the compiler needed more than {compile_mib} MiB (`limits.compile_mib`)"
            )));
        }
        Ok(())
    }
}

pub struct Worker {
    child: Child,
    channel: Channel,
    /// A job was left unfinished, so the process is of no more use.
    broken: bool,
    /// The digest of the Slang that it has loaded. It can never load another.
    pub(super) slang: Option<Digest>,
}

impl Worker {
    pub fn spawn() -> io::Result<Self> {
        let (child, channel) = sys::spawn_worker(super::COMMAND)?;
        let worker = Self { child, channel, broken: false, slang: None };
        worker.channel.set_read_timeout(Some(CHECK_INTERVAL))?;
        Ok(worker)
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn is_alive(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    pub fn is_reusable(&self) -> bool {
        let limit = MAX_IDLE_BYTES << u32::from(self.slang.is_some());
        !self.broken && sys::resident_bytes(self.pid()).is_none_or(|bytes| bytes <= limit)
    }

    pub fn parse_unit(
        &mut self,
        options: &FrontOptions,
        unit: &UnitText,
        by: &Supervision,
    ) -> Result<Outcome<Digest>, Fault> {
        self.parse(&Order::ParseUnit(options.clone(), unit.clone()), by)
    }

    pub fn adopt(&mut self, options: &FrontOptions, code: Vec<u8>, by: &Supervision) -> Result<Outcome<Digest>, Fault> {
        self.parse(&Order::Adopt(options.clone(), code), by)
    }

    pub(super) fn load_slang(&mut self, library: &Tool, by: &Supervision) -> Result<(), Fault> {
        let Report::Loaded(loaded) = self.call(&Order::LoadSlang(library.path.clone()), by)? else {
            return Err(self.crash());
        };
        (self.slang, self.broken) = (Some(library.digest), loaded.is_err());
        Ok(loaded.map_err(|reason| {
            Error::environment(reason).hint("`shaderd toolchain install slang` installs one that works")
        })?)
    }

    fn parse(&mut self, order: &Order, by: &Supervision) -> Result<Outcome<Digest>, Fault> {
        match self.call(order, by)? {
            Report::Parsed(outcome) => Ok(outcome),
            _ => Err(self.crash()),
        }
    }

    pub fn parse_files(
        &mut self,
        options: &FrontOptions,
        request: &Request,
        sources: &mut dyn Sources,
        by: &Supervision,
    ) -> Result<Outcome<Digest>, Fault> {
        let mut order = Order::ParseFiles(options.clone(), request.clone());
        loop {
            order = match self.call(&order, by)? {
                Report::Read(path) => {
                    Order::File(sources.read(&path).map(|found| found.map(|source| source.text().clone())))
                }
                Report::Parsed(outcome) => return Ok(outcome),
                _ => return Err(self.crash()),
            };
        }
    }

    /// Runs the back end on what this worker parsed last.
    pub fn emit(&mut self, options: &BackOptions, by: &Supervision) -> Result<Outcome<Artifact>, Fault> {
        match self.call(&Order::Emit(options.clone()), by)? {
            Report::Emitted(outcome) => Ok(outcome),
            _ => Err(self.crash()),
        }
    }

    fn call(&mut self, order: &Order, by: &Supervision) -> Result<Report, Fault> {
        self.broken = true;
        let mut reader = Supervised { worker: self, by, fault: None };
        by.check(None)?;
        let report = protocol::send(&reader.worker.channel, order).and_then(|()| protocol::receive(&mut reader));
        let fault = reader.fault;
        let report = report.map_err(|_| fault.unwrap_or_else(|| self.crash()))?;
        self.broken = false;
        Ok(report)
    }

    fn crash(&mut self) -> Fault {
        self.broken = true;
        // A process that is already dying keeps its own cause of death.
        let _ = self.child.kill();
        let cause = self.child.wait().map_or_else(|error| error.to_string(), |status| status.to_string());
        Fault::Worker(format!("the compiler crashed ({cause})"))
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
    by: &'a Supervision<'a>,
    fault: Option<Fault>,
}

impl Read for Supervised<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match (&self.worker.channel).read(buffer) {
                Err(error) if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut) => {
                    self.fault = self.by.check(sys::resident_bytes(self.worker.pid())).err();
                    if self.fault.is_some() {
                        return Err(error);
                    }
                }
                result => return result,
            }
        }
    }
}
