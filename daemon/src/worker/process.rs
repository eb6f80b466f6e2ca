//! The daemon's side of one worker, with its time and memory limits.

use std::io::{self, Read};
use std::process::Child;
use std::time::{Duration, Instant};

use shaderd_cache::Digest;
use shaderd_compiler::{Artifact, BackOptions, FrontOptions, Outcome, Request, Sources, UnitText};

use super::protocol::{self, Order, Report};
use crate::cancel::{CHECK_INTERVAL, Cancel};
use crate::error::Error;
use crate::manifest::schema::{Limits, mib};
use crate::sys::{self, Channel};

/// A worker that has grown past this is replaced between jobs.
const MAX_IDLE_BYTES: u64 = 256 << 20;

/// Why a job has no outcome. None of these says anything certain about the shader, so none is cached.
#[derive(Clone)]
pub enum Fault {
    /// The worker crashed or passed a limit.
    Worker(String),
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

pub struct Worker {
    child: Child,
    channel: Channel,
    /// A job was left unfinished, so the process is of no more use.
    broken: bool,
}

impl Worker {
    pub fn spawn() -> io::Result<Self> {
        let (child, channel) = sys::spawn_worker(super::COMMAND)?;
        let worker = Self { child, channel, broken: false };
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
        !self.broken && sys::resident_bytes(self.pid()).is_none_or(|bytes| bytes <= MAX_IDLE_BYTES)
    }

    pub fn parse_unit(
        &mut self,
        options: &FrontOptions,
        unit: &UnitText,
        by: &Supervision,
    ) -> Result<Outcome<Digest>, Fault> {
        match self.call(&Order::ParseUnit(options.clone(), unit.clone()), by)? {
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
                Report::Emitted(_) => return Err(self.crash()),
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
        reader.check_time()?;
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

impl Supervised<'_> {
    fn check_time(&self) -> Result<(), Fault> {
        self.by.cancel.check()?;
        let seconds = self.by.limits.compile_seconds;
        if self.by.started.elapsed() > Duration::from_secs(seconds.into()) {
            return Err(Fault::Worker(format!("the compiler took more than {seconds} s (`limits.compile_seconds`)")));
        }
        Ok(())
    }

    fn check_memory(&self) -> Result<(), Fault> {
        let limit = self.by.limits.compile_mib;
        if sys::resident_bytes(self.worker.pid()).is_some_and(|bytes| bytes > mib(limit)) {
            return Err(Fault::Worker(format!("the compiler needed more than {limit} MiB (`limits.compile_mib`)")));
        }
        Ok(())
    }
}

impl Read for Supervised<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match (&self.worker.channel).read(buffer) {
                Err(error) if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut) => {
                    self.fault = self.check_time().and_then(|()| self.check_memory()).err();
                    if self.fault.is_some() {
                        return Err(error);
                    }
                }
                result => return result,
            }
        }
    }
}
