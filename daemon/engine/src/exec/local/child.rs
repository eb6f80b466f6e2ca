//! The worker's side. It is handed source text, and never reads a project's files.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};

use shaderd_cache::Digest;
use shaderd_compiler::{Intermediate, Outcome, Source, Sources};

use super::protocol::{self, Order, Report, SentVariant};
use crate::exec::worker::{HeldFile, ReceivedFiles, STACK_BYTES};
use crate::sys::{self, Reports};
use crate::vfs::ProjectPath;

/// Compiles on a second thread, so that this one notices at once when the daemon is gone.
pub fn serve_worker() -> io::Result<()> {
    let (mut incoming, reports) = sys::become_worker()?;
    let (orders, inbox) = mpsc::channel();
    let daemon = Daemon { reports, inbox };
    let compiling = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| obey(&daemon)));
        std::process::abort();
    })?;
    // Wine ends only the thread whose stack has overflowed.
    if cfg!(windows) {
        std::thread::Builder::new().spawn(move || {
            let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| compiling.join()));
            std::process::abort();
        })?;
    }
    while let Ok(order) = protocol::receive(&mut incoming) {
        orders.send(order).map_err(io::Error::other)?;
    }
    Ok(())
}

struct Daemon {
    reports: Reports,
    inbox: Receiver<Order>,
}

/// Returns when the daemon is gone, or has sent an order out of turn.
fn obey(daemon: &Daemon) {
    let mut parsed: Option<Intermediate> = None;
    let mut received = ReceivedFiles::default();
    for order in &daemon.inbox {
        let report = match (order, &parsed) {
            (Order::LoadLibrary(library), _) => Report::Loaded(library.load()),
            (Order::Parse { variant: SentVariant { front, request, known }, is_fresh }, _) => {
                if is_fresh {
                    shaderd_compiler::forget_earlier_compiles();
                }
                keep(front.compile(&request, &mut AskedFiles::new(daemon, &mut received, known)), &mut parsed)
            }
            (Order::Fingerprint(SentVariant { front, request, known }), _) => {
                Report::Fingerprinted(front.fingerprint(&request, &mut AskedFiles::new(daemon, &mut received, known)))
            }
            (Order::Check(front, excerpt), _) => Report::Checked(front.check(&excerpt)),
            (Order::Derive(derivation, code), _) => Report::Derived(derivation.run(&code)),
            (Order::Adopt(options, code), _) => keep(Intermediate::adopt(&options, code), &mut parsed),
            (Order::Emit(options), Some(parsed)) => Report::Emitted(shaderd_compiler::back(parsed, &options)),
            (Order::Emit(_), None) | (Order::File(_) | Order::FileAsHeld, _) => return,
        };
        if protocol::send(&daemon.reports, &report).is_err() {
            return;
        }
    }
}

fn keep(outcome: Outcome<Intermediate>, parsed: &mut Option<Intermediate>) -> Report {
    *parsed = outcome.output;
    let digest = parsed.as_ref().map(|intermediate| Digest(intermediate.digest()));
    Report::Parsed(Outcome { output: digest, messages: outcome.messages })
}

/// The files of one parse. The daemon is asked for each once.
struct AskedFiles<'a> {
    daemon: &'a Daemon,
    received: &'a mut ReceivedFiles,
    files: HashMap<ProjectPath, Result<Option<Arc<Source>>, String>>,
}

impl<'a> AskedFiles<'a> {
    fn new(daemon: &'a Daemon, received: &'a mut ReceivedFiles, known: Vec<(ProjectPath, Option<HeldFile>)>) -> Self {
        let if_held = |(path, file): (ProjectPath, Option<HeldFile>)| {
            let held = file.as_ref().and_then(|_| received.last_from(&path));
            (held.as_deref().map(HeldFile::of) == file).then_some((path, Ok(held)))
        };
        Self { files: known.into_iter().filter_map(if_held).collect(), daemon, received }
    }
}

impl Sources for AskedFiles<'_> {
    fn read(&mut self, path: &ProjectPath) -> Result<Option<Arc<Source>>, String> {
        let ask = || {
            let held = self.received.last_from(path);
            let sent =
                protocol::send(&self.daemon.reports, &Report::Read(path.clone(), held.as_deref().map(HeldFile::of)));
            match sent.map(|()| self.daemon.inbox.recv()) {
                Ok(Ok(Order::File(file))) => self.received.receive(path, file),
                Ok(Ok(Order::FileAsHeld)) => Ok(held),
                _ => Err("the daemon is gone".to_owned()),
            }
        };
        self.files.entry(path.clone()).or_insert_with(ask).clone()
    }
}
