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
use self::supervision::Supervision;
use super::executor::{Collect, Compile, Context, Executor, Fault, Task, Timed};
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
        self.worker.fingerprint(&self.task, reader, &supervision)
    }

    fn check(&mut self, excerpt: &Excerpt) -> Option<Outcome<()>> {
        let supervision = self.prepare_worker().ok()?;
        self.worker.check(&self.task, excerpt, &supervision).ok()
    }

    fn derive(&mut self, derivation: &Derivation, code: &[u8]) -> Result<Outcome<Vec<u8>>, Fault> {
        let supervision = self.prepare_worker()?;
        self.worker.derive(derivation, code, &supervision)
    }

    fn front(&mut self, reader: &mut Reader) -> Result<Timed<Outcome<Digest>>, Fault> {
        let Timed { value, took } = Timed::measure(|| self.parse(reader));
        self.front_took = took;
        Ok(Timed { value: value?, took })
    }

    fn back(&mut self, options: &BackOptions) -> Result<Timed<Outcome<Artifact>>, Fault> {
        let supervision = self.supervision(self.front_took);
        let Timed { value, took } = Timed::measure(|| self.worker.emit(options, &supervision));
        Ok(Timed { value: self.judge(value?)?, took })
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
        let options = &family.front.options;
        if let (Some(program), Some(tool)) = (family.front.compiler.program(), &family.tool) {
            let snapshot = self.context.snapshot;
            let output =
                ProgramRun { program, tool, options, request, snapshot, supervision: &supervision }.run(reader)?;
            let adopted = self.worker.adopt(options, output.code, &supervision)?;
            return Ok(Outcome { messages: output.warnings, ..self.judge(adopted)? });
        }
        self.worker.parse(&self.task, reader, &supervision)
    }

    /// An outside compiler that has exited with 0 may still have written a damaged file, and may not do so again.
    fn judge<T>(&self, outcome: Outcome<T>) -> Result<Outcome<T>, Fault> {
        if outcome.output.is_none() && self.task.family.front.compiler.program().is_some() {
            return Err(Fault::Refused(outcome.messages));
        }
        Ok(outcome)
    }
}
