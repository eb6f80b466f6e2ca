//! Compiles on a build farm, by the Remote Execution API. Whatever goes wrong only leaves tasks unanswered.

mod batch;
mod package;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use shaderd_cache::Digest;
use shaderd_cache::remote::{Action, File, Remote};
use shaderd_compiler::{Artifact, BackOptions, Outcome};

use self::batch::{Answer, Batch, Finished, SentTask};
pub use self::batch::{BATCH_COMMAND, serve_batch};
pub use self::package::{Package, write_worker};
use super::executor::{Collect, Compile, Context, Executor, Fault, Task, Timed};
use super::worker::{SentFile, send_file};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::vfs::{Content, ProjectPath, Reader, Reads, Snapshot};

/// A variant with no fingerprint does not know its includes. Each round learns those that the last one's files name.
const MAX_ROUNDS: usize = 8;
/// Beyond this, sending the sources would take longer than compiling them.
const MAX_SOURCE_BYTES: usize = 32 << 20;
const EMPTY_BATCH_TIMEOUT: Duration = Duration::from_secs(30);

/// It holds this program and the compilers' libraries in memory, so it should last for one run only.
pub struct FarmExecutor {
    remote: Arc<Remote>,
    platform: BTreeMap<String, String>,
    package: Package,
}

impl Executor for FarmExecutor {
    fn execute(&self, mut tasks: Vec<Task>, context: &Context, collect: &mut Collect) -> Result<()> {
        let mut pending: Vec<usize> = (0..tasks.len()).filter(|index| self.package.can_run(&tasks[*index])).collect();
        for _ in 0..MAX_ROUNDS {
            let round: Vec<&Task> = pending.iter().map(|index| &tasks[*index]).collect();
            let Some(answers) = self.run_batch(&round, context) else { break };
            for (index, answer) in std::mem::take(&mut pending).into_iter().zip(answers) {
                match answer {
                    // The farm may be what has failed, for want of memory or of a file. Only a local compile can tell.
                    Answer::Done(finished) if !finished.has_succeeded() => {}
                    Answer::Done(finished) => {
                        collect(index, &mut FarmCompile { task: &tasks[index], finished: *finished })?
                    }
                    Answer::Needs(paths) => {
                        // The next round sends all that the snapshot has seen.
                        context.snapshot.reads_of(&paths);
                        tasks[index].reads = None;
                        pending.push(index);
                    }
                }
            }
        }
        Ok(())
    }
}

impl FarmExecutor {
    pub fn new(remote: Arc<Remote>, platform: BTreeMap<String, String>, package: Package) -> Self {
        Self { remote, platform, package }
    }

    /// Whether the farm can run the worker. If not, the remote has a warning.
    pub fn runs_empty_batch(&self, cancel: &Cancel) -> bool {
        let program = self.package.program().inspect_err(|reason| self.remote.warn(reason));
        program.is_ok_and(|program| self.run(Batch::default(), program, EMPTY_BATCH_TIMEOUT, cancel).is_some())
    }

    /// `None` if there are no tasks, or they could not be sent or were not answered.
    fn run_batch(&self, tasks: &[&Task], context: &Context) -> Option<Vec<Answer>> {
        let limits = tasks.first()?.family.limits;
        let (shared, libraries) = self.package.for_tasks(tasks).inspect_err(|reason| self.remote.warn(reason)).ok()?;
        let send = |Task { family, request, backs, .. }: &&Task| SentTask {
            front: family.front.clone(),
            request: request.clone(),
            backs: backs.clone(),
        };
        let batch =
            Batch { libraries, files: files_for(tasks, context.snapshot)?, tasks: tasks.iter().map(send).collect() };
        self.run(batch, shared, Duration::from_secs(2 * u64::from(limits.compile_seconds)), context.cancel)
    }

    fn run(&self, batch: Batch, shared: Vec<Arc<File>>, timeout: Duration, cancel: &Cancel) -> Option<Vec<Answer>> {
        let action = Action {
            shared,
            own: vec![File::new(batch::INPUT, shaderd_cache::encode(&batch))],
            arguments: ["./loader", "--library-path", ".", "./shaderd", BATCH_COMMAND].map(String::from).into(),
            output: batch::OUTPUT.to_owned(),
            platform: self.platform.clone(),
            timeout,
        };
        drop(batch);
        let output = self.remote.execute(&action, cancel.cancelled())?;
        postcard::from_bytes(&output).inspect_err(|_| self.remote.warn("an action's output can't be read")).ok()
    }
}

/// `None` if they are too large.
fn files_for(tasks: &[&Task], snapshot: &Snapshot) -> Option<BTreeMap<ProjectPath, SentFile>> {
    let known: Option<Vec<&Reads>> = tasks.iter().map(|task| task.reads.as_deref()).collect();
    let contents: BTreeMap<ProjectPath, Content> = match known {
        Some(known) => {
            known.into_iter().flat_map(Reads::iter).map(|(path, content)| (path.clone(), content.clone())).collect()
        }
        None => snapshot.contents().into_iter().collect(),
    };
    let bytes: usize = contents.values().filter_map(Content::source).map(|source| source.text().len()).sum();
    if bytes > MAX_SOURCE_BYTES {
        return None;
    }
    Some(contents.into_iter().map(|(path, content)| (path, send_file(&content))).collect())
}

/// Hands out what the farm has sent back for one task.
struct FarmCompile<'a> {
    task: &'a Task,
    finished: Finished,
}

impl Compile for FarmCompile<'_> {
    fn front(&mut self, reader: &mut Reader) -> Result<Timed<Outcome<Digest>>, Fault> {
        for path in &self.finished.reads {
            reader.note(path);
        }
        Ok(self.finished.front.clone())
    }

    fn back(&mut self, options: &BackOptions) -> Result<Timed<Outcome<Artifact>>, Fault> {
        let found = self.task.backs.iter().zip(&self.finished.backs).find(|(known, _)| *known == options);
        found
            .map(|(_, back)| back.clone())
            .ok_or_else(|| Fault::Aborted("the farm's answer has no artifact".to_owned()))
    }
}
