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
use shaderd_compiler::{Artifact, BackOptions, Expansion, Outcome, SourceForm, UnitText};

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
    fn expand(&mut self, reader: &mut Reader) -> Result<Option<Expansion>, Fault> {
        let supervision = self.supervision(Duration::ZERO);
        self.prepare_worker(&supervision)?;
        let SourceForm::Files(request) = &self.task.source else { return Ok(None) };
        self.worker.expand(&self.task.family.front, request, reader, &supervision)
    }

    fn check(&mut self, text: &UnitText) -> Option<Outcome<Digest>> {
        let supervision = self.supervision(Duration::ZERO);
        self.prepare_worker(&supervision).ok()?;
        let mut reader = Reader::new(self.context.snapshot);
        self.worker.parse(&self.task, SourceForm::Check(text.clone()), &mut reader, &supervision).ok()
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

    /// A check may have crashed the worker, which says nothing of the variant itself.
    fn prepare_worker(&mut self, supervision: &Supervision) -> Result<(), Fault> {
        self.worker.mend()?;
        self.worker.use_libraries(&self.task.libraries(), supervision)
    }

    fn parse(&mut self, reader: &mut Reader) -> Result<Outcome<Digest>, Fault> {
        let supervision = self.supervision(Duration::ZERO);
        self.prepare_worker(&supervision)?;
        let Task { family, source, .. } = &self.task;
        let options = &family.front.options;
        if let (Some(program), Some(tool), SourceForm::Files(request)) =
            (family.front.compiler.program(), &family.tool, source)
        {
            let snapshot = self.context.snapshot;
            let output =
                ProgramRun { program, tool, options, request, snapshot, supervision: &supervision }.run(reader)?;
            let adopted = self.worker.adopt(options, output.code, &supervision)?;
            return Ok(Outcome { messages: output.warnings, ..self.judge(adopted)? });
        }
        self.worker.parse(&self.task, source.clone(), reader, &supervision)
    }

    /// An outside compiler that has exited with 0 may still have written a damaged file, and may not do so again.
    fn judge<T>(&self, outcome: Outcome<T>) -> Result<Outcome<T>, Fault> {
        if outcome.output.is_none() && self.task.family.front.compiler.program().is_some() {
            return Err(Fault::Refused(outcome.messages));
        }
        Ok(outcome)
    }
}
