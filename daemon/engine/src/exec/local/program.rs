//! Runs an outside compiler. It reads the project's files itself, so what it read is only known afterwards.

use std::fs::Metadata;
use std::io::{self, Read};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use indexmap::IndexSet;
use shaderd_build::depfile;
use shaderd_compiler::{FrontOptions, Message, Program, ProgramFiles, Request};

use super::lookups::{Lookups, lookups};
use super::supervision::{MEASURE_INTERVAL, Supervision};
use crate::error::Error;
use crate::exec::executor::Fault;
use crate::project::toolchain::Tool;
use crate::sys::{self, ProcessGroup, Stamp};
use crate::vfs::{Content, Fidelity, MidSave, ProjectPath, Reader, Snapshot};

const MAX_RUNS: usize = 3;
/// Lets the file system's clock move past a write that was only just before the run.
const RERUN_DELAY: Duration = Duration::from_millis(20);
const MAX_LOG_BYTES: u64 = 16 << 10;

pub struct ProgramRun<'a> {
    pub program: &'a dyn Program,
    pub tool: &'a Tool,
    pub options: &'a FrontOptions,
    pub request: &'a Request,
    pub snapshot: &'a Snapshot,
    pub supervision: &'a Supervision<'a>,
}

pub struct Output {
    pub code: Vec<u8>,
    pub warnings: Vec<Message>,
}

impl ProgramRun<'_> {
    /// `reader` gets the files that the output holds for.
    pub fn run(&self, reader: &mut Reader) -> Result<Output, Fault> {
        let root = self.snapshot.root();
        reader.note(&self.request.source);
        for _ in 0..MAX_RUNS {
            let scratch = tempfile::tempdir().map_err(Error::from)?;
            let started = Stamp::at(scratch.path()).unwrap_or_default();
            let files =
                ProgramFiles { output: &scratch.path().join("output"), depfile: &scratch.path().join("depfile") };
            let log = scratch.path().join("log");
            let status = self.execute(&files, &log)?;
            let messages = self.program.messages(&read_log(&log).map_err(Error::from)?, root.path(), status.success());
            for message in messages.iter().filter(|message| !message.file.is_empty()) {
                reader.note(&ProjectPath::verbatim(&message.file));
            }
            match sys::exit_code(status) {
                Some(0) => {}
                Some(_) if !messages.is_empty() => return Err(Fault::Refused(messages)),
                _ => return Err(Fault::Aborted(format!("`{}` failed ({status})", self.program.name()))),
            }
            let code = self.read_output(files.output)?;
            let dependencies = self.note_dependencies(files.depfile, reader)?;

            // 1. The compiler reads a header. 2. The header is saved. 3. We hash it, and store old code under new text.
            // So every input must be older than the run, and still be what the snapshot has.
            let now = Snapshot::new(self.snapshot.files().clone(), MidSave::TakeAsIs);
            if !now.satisfies(reader.reads().dependencies(Fidelity::Bytes)) || !self.snapshot.tools_are_current() {
                break;
            }
            let is_older = |path| Stamp::at(&root.native(path)).is_some_and(|stamp| stamp.changed_before(&started));
            if dependencies.iter().all(is_older) {
                return Ok(Output { code, warnings: messages });
            }
            std::thread::sleep(RERUN_DELAY);
        }
        Err(Fault::InputsChanged)
    }

    fn execute(&self, files: &ProgramFiles, log: &Path) -> Result<ExitStatus, Fault> {
        let cannot_run =
            |error: io::Error| Error::from(error).context(format!("cannot run `{}`", self.tool.path.display()));
        let log = fs_err::File::create(log).map_err(cannot_run)?.into_file();
        let mut command = Command::new(&self.tool.path);
        command.args(self.program.arguments(self.options, self.request, files));
        command.current_dir(self.snapshot.root().folder());
        let needed = sys::SYSTEM_VARIABLES.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
        command.env_clear().envs(needed).env("PATH", &self.tool.path_variable).envs(self.program.environment());
        command.stdin(Stdio::null()).stdout(log.try_clone().map_err(cannot_run)?).stderr(log);

        let mut group = ProcessGroup::spawn(&mut command).map_err(cannot_run)?;
        let _interruption = self.supervision.cancel.interrupt_with(group.leader_killer());
        while !group.leader_exits_within(MEASURE_INTERVAL).map_err(cannot_run)? {
            self.supervision.check(Some(group.resident_bytes()))?;
        }
        self.supervision.cancel.check()?;
        Ok(group.finish().map_err(cannot_run)?)
    }

    fn read_output(&self, path: &Path) -> Result<Vec<u8>, Fault> {
        let size = path.metadata().ok().filter(Metadata::is_file).map_or(0, |metadata| metadata.len());
        if size == 0 {
            return Err(Fault::Aborted(format!("`{}` exited with 0, but wrote no output", self.program.name())));
        }
        self.supervision.limits.check_artifact(size).map_err(Fault::Aborted)?;
        Ok(fs_err::read(path).map_err(Error::from)?)
    }

    /// Returns the source, and a path to each file that the depfile lists.
    fn note_dependencies(&self, depfile: &Path, reader: &mut Reader) -> Result<Vec<ProjectPath>, Fault> {
        let root = self.snapshot.root();
        let name = self.program.name();
        let text =
            std::fs::read_to_string(depfile).map_err(|_| Fault::Aborted(format!("`{name}` wrote no depfile")))?;
        let exists = |path: &str| root.folder().join(path).is_file();
        let mut listed = IndexSet::new();
        match depfile::prerequisites(&text, exists) {
            Ok(paths) => listed.extend(paths),
            Err(rest) if rest.is_empty() => return Err(Fault::Aborted(format!("the depfile of `{name}` is empty"))),
            Err(rest) => {
                return Err(Fault::Aborted(format!("the depfile of `{name}` names `{rest}`, which is not a file")));
            }
        }
        listed.extend(depfile::unescaped_readings(&text, exists));
        let listed = Vec::from_iter(listed);
        let Lookups { found, tried } = lookups(&listed, self.program, self.request, self.snapshot);
        for path in &found {
            if let Content::Unusable(reason) = reader.note(path) {
                return Err(Fault::Aborted(reason.to_string()));
            }
        }
        for path in &tried {
            reader.note(path);
        }
        Ok(Vec::from_iter(found))
    }
}

fn read_log(path: &Path) -> io::Result<String> {
    let mut log = Vec::new();
    fs_err::File::open(path)?.take(MAX_LOG_BYTES).read_to_end(&mut log)?;
    Ok(String::from_utf8_lossy(&log).into_owned())
}
