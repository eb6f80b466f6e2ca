//! The worker's side. It is handed source text, and never reads a project's files.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};

use shaderd_cache::Digest;
use shaderd_compiler::{Intermediate, Outcome, Source, Sources};

use super::protocol::{self, Order, Report};
use crate::sys::{self, Channel};

/// The compilers recurse over expressions. Only what is touched takes memory.
pub const STACK_BYTES: usize = 64 << 20;

/// Compiles on a second thread, so that this one notices at once when the daemon is gone.
pub fn serve() -> io::Result<()> {
    let channel = sys::become_worker()?;
    let (orders, inbox) = mpsc::channel();
    let link = Link { channel: channel.try_clone()?, inbox, files: HashMap::new() };
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| link.work()));
        std::process::abort();
    })?;
    while let Ok(order) = protocol::receive(&channel) {
        orders.send(order).map_err(io::Error::other)?;
    }
    Ok(())
}

struct Link {
    channel: Channel,
    inbox: Receiver<Order>,
    /// The files of the current job.
    files: HashMap<String, Result<Option<Arc<Source>>, String>>,
}

impl Link {
    fn work(mut self) -> Option<()> {
        let mut parsed = None;
        loop {
            let report = match self.inbox.recv().ok()? {
                Order::ParseUnit(options, unit) => keep(shaderd_compiler::front_unit(&options, &unit), &mut parsed),
                Order::ParseFiles(options, request) => {
                    keep(shaderd_compiler::front(&options, &request, &mut self), &mut parsed)
                }
                Order::LoadSlang(path) => Report::Loaded(shaderd_compiler::load_slang(&path)),
                Order::Adopt(options, code) => keep(
                    Outcome { output: Some(shaderd_compiler::adopt(&options, code)), messages: Vec::new() },
                    &mut parsed,
                ),
                Order::Emit(options) => Report::Emitted(shaderd_compiler::back(parsed.as_ref()?, &options)),
                Order::File(_) => return None,
            };
            self.files.clear();
            protocol::send(&self.channel, &report).ok()?;
        }
    }
}

fn keep(outcome: Outcome<Intermediate>, parsed: &mut Option<Intermediate>) -> Report {
    *parsed = None;
    Report::Parsed(outcome.map(|intermediate| Digest(parsed.insert(intermediate).digest())))
}

impl Sources for Link {
    fn read(&mut self, path: &str) -> Result<Option<Arc<Source>>, String> {
        let ask = || match protocol::send(&self.channel, &Report::Read(path.to_owned())).map(|()| self.inbox.recv()) {
            Ok(Ok(Order::File(answer))) => Ok(answer?.map(|text| Source::new(text).into())),
            _ => Err("the daemon is gone".to_owned()),
        };
        self.files.entry(path.to_owned()).or_insert_with(ask).clone()
    }
}
