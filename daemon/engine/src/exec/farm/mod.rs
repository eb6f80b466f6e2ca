//! Compiles on a build farm, by the Remote Execution API. Whatever goes wrong only leaves tasks unanswered.

mod batch;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use shaderd_cache::remote::{Action, File, Remote};
use shaderd_cache::{Digest, lock};
use shaderd_compiler::{Artifact, BackOptions, Expansion, Outcome};

use self::batch::{Answer, Batch, Finished, SentTask};
pub use self::batch::{BATCH_COMMAND, serve_batch};
use super::executor::{Collect, Compile, Context, Executor, Fault, Task, Timed};
use super::worker::{SentFile, SentLibrary, send_file};
use crate::error::Result;
use crate::project::toolchain::Tool;
use crate::sys;
use crate::vfs::{Content, ProjectPath, Reader, Reads, Snapshot};

/// A first build does not know its includes. Each round learns those that the last one's files name.
const MAX_ROUNDS: usize = 8;
/// Beyond this, sending the sources would take longer than compiling them.
const MAX_SOURCE_BYTES: usize = 32 << 20;

/// It holds this program and the compilers' libraries in memory, so it should last for one run only.
pub struct FarmExecutor {
    remote: Arc<Remote>,
    platform: BTreeMap<String, String>,
    /// `None` where a file could not be read.
    program: OnceLock<Option<Vec<Arc<File>>>>,
    libraries: Mutex<HashMap<LibraryFile, Option<Arc<File>>>>,
}

/// Its path in the action, and its digest.
type LibraryFile = (String, Digest);

impl Executor for FarmExecutor {
    fn execute(&self, tasks: Vec<Task>, context: &Context, collect: &mut Collect) -> Result<()> {
        // An outside compiler is not ours to send.
        let is_sent = |index: &usize| tasks[*index].family.front.compiler.program().is_none();
        let mut pending: Vec<usize> = (0..tasks.len()).filter(is_sent).collect();
        for _ in 0..MAX_ROUNDS {
            let round: Vec<&Task> = pending.iter().map(|index| &tasks[*index]).collect();
            let Some(answers) = self.run_batch(&round, context) else { break };
            for (index, answer) in std::mem::take(&mut pending).into_iter().zip(answers) {
                match answer {
                    Answer::Done(finished) => {
                        collect(index, &mut FarmCompile { task: &tasks[index], finished: *finished })?
                    }
                    Answer::Needs(paths) => {
                        // The next round sends all that the snapshot has seen.
                        context.snapshot.reads_of(&paths);
                        pending.push(index);
                    }
                }
            }
        }
        Ok(())
    }
}

impl FarmExecutor {
    pub fn new(remote: Arc<Remote>, platform: BTreeMap<String, String>) -> Self {
        Self { remote, platform, program: OnceLock::new(), libraries: Mutex::default() }
    }

    /// `None` if there are no tasks, or they could not be sent or were not answered.
    fn run_batch(&self, tasks: &[&Task], context: &Context) -> Option<Vec<Answer>> {
        let limits = tasks.first()?.family.limits;
        let mut shared = self.program.get_or_init(own_files).clone()?;
        let mut batch = Batch { libraries: Vec::new(), files: BTreeMap::new(), tasks: Vec::new() };
        for task @ Task { family, source, backs, .. } in tasks {
            for (known, tool) in task.libraries() {
                if batch.libraries.iter().any(|sent| sent.compiler == known.name) {
                    continue;
                }
                let name = tool.path.file_name()?.to_str()?;
                batch.libraries.push(SentLibrary::new(known, tool, Path::new(".").join(name)));
                shared.push(self.library_file(name, tool.digest, tool)?);
                for (name, digest) in &tool.companions {
                    shared.push(self.library_file(name, *digest, tool)?);
                }
            }
            batch.tasks.push(SentTask { front: family.front.clone(), source: source.clone(), backs: backs.clone() });
        }
        batch.files = files_for(tasks, context.snapshot)?;
        let action = Action {
            shared,
            own: vec![File::new(batch::INPUT, shaderd_cache::encode(&batch))],
            arguments: ["./loader", "--library-path", ".", "./shaderd", BATCH_COMMAND].map(String::from).into(),
            output: batch::OUTPUT.to_owned(),
            platform: self.platform.clone(),
            timeout: Duration::from_secs(2 * u64::from(limits.compile_seconds)),
        };
        drop(batch);
        postcard::from_bytes(&self.remote.execute(&action, context.cancel.cancelled())?).ok()
    }

    /// `name` is a path from the library's folder. `None` if the file is no longer the one in the keys.
    fn library_file(&self, name: &str, digest: Digest, tool: &Tool) -> Option<Arc<File>> {
        let read = || {
            let bytes = std::fs::read(tool.path.with_file_name(name)).ok()?;
            (Digest::of(&bytes) == digest).then(|| File::new(name, bytes))
        };
        lock(&self.libraries).entry((name.to_owned(), digest)).or_insert_with(read).clone()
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

/// A sandbox may hold nothing but the action's inputs.
fn own_files() -> Option<Vec<Arc<File>>> {
    let files = sys::own_program_files().ok()?;
    files.into_iter().map(|(name, path)| Some(File::new(&name, std::fs::read(path).ok()?))).collect()
}

/// Hands out what the farm has sent back for one task.
struct FarmCompile<'a> {
    task: &'a Task,
    finished: Finished,
}

impl Compile for FarmCompile<'_> {
    fn expand(&mut self, reader: &mut Reader) -> Result<Option<Expansion>, Fault> {
        for path in self.finished.reads.iter().take(self.finished.expansion_reads) {
            reader.note(path);
        }
        Ok(self.finished.expansion.take())
    }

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
