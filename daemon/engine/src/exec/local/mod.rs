//! Compiles on this machine: in a warm worker, after running the program if the compiler is an outside one.

mod child;
mod lookups;
mod pool;
mod process;
mod program;
mod protocol;
mod supervision;

use std::time::Duration;

use shaderd_cache::Digest;
use shaderd_compiler::{Artifact, BackOptions, Derivation, Excerpt, Fingerprint, Outcome};

pub use self::child::serve_worker;
pub use self::pool::Pool;
use self::pool::Rental;
use self::program::ProgramRun;
pub use self::protocol::WORKER_COMMAND;
use self::protocol::{Order, Report, SentVariant};
use self::supervision::Supervision;
use super::executor::{Collect, Compile, Context, Executor, Fault, Task, Timed};
use super::worker::HeldFile;
use crate::error::Result;
use crate::vfs::Reader;

impl Executor for Pool {
    fn execute(&self, tasks: Vec<Task>, context: &Context, collect: &mut Collect) -> Result<()> {
        for (index, task) in tasks.into_iter().enumerate() {
            let worker = self.rent(context)?;
            collect(index, &mut LocalCompile { task, worker, context, front_took: Duration::ZERO })?;
        }
        Ok(())
    }
}

struct LocalCompile<'a> {
    task: Task,
    worker: Rental<'a>,
    context: &'a Context<'a>,
    /// It counts against the time limit of each back-end run.
    front_took: Duration,
}

impl Compile for LocalCompile<'_> {
    fn fingerprint(&mut self, reader: &mut Reader) -> Result<Option<Fingerprint>, Fault> {
        let supervision = self.prepare_worker()?;
        match self.worker.call_with_files(Order::Fingerprint(send_variant(&self.task, reader)), reader, &supervision)? {
            Report::Fingerprinted(fingerprint) => Ok(fingerprint),
            _ => Err(self.worker.crash()),
        }
    }

    fn check(&mut self, excerpt: &Excerpt) -> Option<Outcome<()>> {
        let supervision = self.prepare_worker().ok()?;
        let order = Order::Check(self.task.family.front.clone().into(), excerpt.clone());
        if let Ok(Report::Checked(outcome)) = self.worker.call(&order, &supervision) { Some(outcome) } else { None }
    }

    fn derive(&mut self, derivation: &Derivation, code: &[u8]) -> Result<Outcome<Vec<u8>>, Fault> {
        let supervision = self.prepare_worker()?;
        match self.worker.call(&Order::Derive(derivation.clone(), code.to_vec()), &supervision)? {
            Report::Derived(outcome) => Ok(outcome),
            _ => Err(self.worker.crash()),
        }
    }

    fn front(&mut self, reader: &mut Reader) -> Result<Timed<Outcome<Digest>>, Fault> {
        let Timed { value, took } = Timed::measure(|| self.parse(reader));
        self.front_took = took;
        Ok(Timed { value: value?, took })
    }

    fn back(&mut self, options: &BackOptions) -> Result<Timed<Outcome<Artifact>>, Fault> {
        let supervision = self.supervision(self.front_took);
        let Timed { value, took } = Timed::measure(|| self.worker.call(&Order::Emit(options.clone()), &supervision));
        let Report::Emitted(outcome) = value? else { return Err(self.worker.crash()) };
        Ok(Timed { value: self.judge(outcome)?, took })
    }
}

impl<'a> LocalCompile<'a> {
    /// `spent` counts against the time limit.
    fn supervision(&self, spent: Duration) -> Supervision<'a> {
        Supervision::start(self.task.family.limits, self.context.cancel, spent)
    }

    /// Starts the clock for a step. An earlier one may have crashed the worker, which says nothing of this one.
    fn prepare_worker(&mut self) -> Result<Supervision<'a>, Fault> {
        let supervision = self.supervision(Duration::ZERO);
        self.worker.mend()?;
        self.worker.use_libraries(&self.task.libraries(), &supervision)?;
        Ok(supervision)
    }

    fn parse(&mut self, reader: &mut Reader) -> Result<Outcome<Digest>, Fault> {
        let supervision = self.prepare_worker()?;
        let Task { family, request, .. } = &self.task;
        let (options, snapshot) = (&family.front.options, self.context.snapshot);
        let mut warnings = None;
        let order = match family.front.compiler.program().zip(family.tool.as_ref()) {
            Some((program, tool)) => {
                let output =
                    ProgramRun { program, tool, options, request, snapshot, supervision: &supervision }.run(reader)?;
                warnings = Some(output.warnings);
                Order::Adopt(options.clone(), output.code)
            }
            None => Order::Parse { variant: send_variant(&self.task, reader), is_fresh: self.task.is_fresh },
        };
        let Report::Parsed(outcome) = self.worker.call_with_files(order, reader, &supervision)? else {
            return Err(self.worker.crash());
        };
        let Outcome { output, messages } = self.judge(outcome)?;
        Ok(Outcome { output, messages: warnings.unwrap_or(messages) })
    }

    /// An outside compiler that has exited with 0 may still have written a damaged file, and may not do so again.
    fn judge<T>(&self, outcome: Outcome<T>) -> Result<Outcome<T>, Fault> {
        if outcome.output.is_none() && self.task.family.front.compiler.program().is_some() {
            return Err(Fault::Refused(outcome.messages));
        }
        Ok(outcome)
    }
}

fn send_variant(task: &Task, reader: &Reader) -> SentVariant {
    let usable = reader.noted().filter_map(|(path, content)| Some((path, content.for_compiler().ok()?)));
    let known = usable.map(|(path, source)| (path.clone(), source.as_deref().map(HeldFile::of))).collect();
    SentVariant { front: task.family.front.clone().into(), request: task.request.clone(), known }
}
