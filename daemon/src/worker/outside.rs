//! Runs an outside compiler. It reads the project's files itself, so what it read is only known afterwards.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use shaderd_build::depfile;
use shaderd_compiler::{FrontOptions, Message, OutsideCompiler, Request, Severity};

use super::{Fault, Supervision};
use crate::cancel::CHECK_INTERVAL;
use crate::error::Error;
use crate::files::{Content, Fidelity, Patience, Reads, Snapshot};
use crate::manifest::schema::mib;
use crate::plan::{project_path, split_template};
use crate::sys::{self, Stamp};
use crate::toolchain::Tool;

/// An argument with `{define}` or `{include}` is repeated for each.
pub const PLACEHOLDERS: [&str; 8] = ["source", "output", "depfile", "entry", "stage", "profile", "define", "include"];

const MAX_RUNS: usize = 3;
/// Lets the file system's clock move past a write that was only just before the run.
const RERUN_DELAY: Duration = Duration::from_millis(20);
const MAX_LOG_BYTES: u64 = 16 << 10;

pub struct Job<'a> {
    pub program: &'a Tool,
    pub compiler: &'a OutsideCompiler,
    pub options: &'a FrontOptions,
    pub request: &'a Request,
    pub snapshot: &'a Snapshot,
}

impl Job<'_> {
    /// The output and the warnings. `reads` gets the files that they hold for.
    pub fn run(&self, reads: &mut Reads, by: &Supervision) -> Result<(Vec<u8>, Vec<Message>), Fault> {
        let (root, name) = (&self.snapshot.files.root, &self.compiler.name);
        reads.note(&self.request.source);
        for _ in 0..MAX_RUNS {
            let scratch = tempfile::tempdir().map_err(Error::from)?;
            let started = Stamp::of(&scratch.path().metadata().map_err(Error::from)?);
            let (status, log) = self.execute(scratch.path(), by)?;
            let messages = parse_log(&log, root, status.success());
            for message in messages.iter().filter(|message| !message.file.is_empty()) {
                reads.note(&message.file);
            }
            match status.code() {
                Some(0) => {}
                Some(_) if !messages.is_empty() => return Err(Fault::Refused(messages)),
                _ => return Err(Fault::Worker(format!("`{name}` failed ({status})"))),
            }
            let code = self.read_output(&scratch.path().join("output"), by)?;
            let dependencies = self.note_dependencies(&scratch.path().join("depfile"), reads)?;

            // 1. The compiler reads a header. 2. The header is saved. 3. We hash it, and store old code under new text.
            // So every input must be older than the run, and still be what the snapshot has.
            let is_older =
                |path: &String| Stamp::at(&root.join(path)).is_some_and(|stamp| stamp.changed_before(&started));
            let now = Snapshot::new(self.snapshot.files.clone(), Patience::None);
            if !reads.inputs(Fidelity::Bytes).hold_in(&now) || !self.snapshot.programs_are_current() {
                break;
            }
            if dependencies.iter().all(is_older) {
                return Ok((code, messages));
            }
            std::thread::sleep(RERUN_DELAY);
        }
        Err(Fault::Outdated)
    }

    fn execute(&self, scratch: &Path, by: &Supervision) -> Result<(ExitStatus, String), Fault> {
        let cannot_run =
            |error: io::Error| Error::from(error).context(format!("cannot run `{}`", self.program.path.display()));
        let log = fs_err::File::create(scratch.join("log")).map_err(cannot_run)?.into_file();
        let mut command = Command::new(&self.program.path);
        command
            .args(self.arguments(scratch)?)
            .current_dir(&self.snapshot.files.root)
            .env_clear()
            .env("PATH", &self.program.path_variable)
            .envs(&self.compiler.env);
        command.stdin(Stdio::null()).stdout(log.try_clone().map_err(cannot_run)?).stderr(log);
        let mut child = sys::spawn_group(&mut command).map_err(cannot_run)?;
        let wait = || {
            while !sys::wait_for_exit(&child, CHECK_INTERVAL).map_err(cannot_run)? {
                by.check(Some(sys::resident_bytes_of_tree(child.id())))?;
            }
            Ok::<_, Fault>(())
        };
        let waited = wait();
        sys::kill_group(&child);
        let status = child.wait().map_err(cannot_run)?;
        waited?;
        let mut log = Vec::new();
        fs_err::File::open(scratch.join("log"))
            .and_then(|file| file.take(MAX_LOG_BYTES).read_to_end(&mut log))
            .map_err(cannot_run)?;
        Ok((status, String::from_utf8_lossy(&log).into_owned()))
    }

    /// Each is passed as it is, through no shell.
    fn arguments(&self, scratch: &Path) -> Result<Vec<String>, Error> {
        let as_path = |path: &String| {
            if path.is_empty() || path.starts_with(['-', '@']) { format!("./{path}") } else { path.clone() }
        };
        let values = |placeholder: &str| match placeholder {
            "source" => vec![as_path(&self.request.source)],
            "entry" => vec![self.options.entry.clone()],
            "stage" => vec![self.options.stage.name().to_owned()],
            "profile" => vec![self.compiler.profile.clone()],
            "define" => self.request.defines.iter().map(|(name, value)| format!("{name}={value}")).collect(),
            "include" => self.request.include.iter().map(as_path).collect(),
            file => vec![scratch.join(file).to_string_lossy().into_owned()],
        };
        let mut arguments = Vec::new();
        for template in &self.compiler.args {
            let mut forms = vec![String::new()];
            for (text, placeholder) in split_template(template)? {
                let values = placeholder.map_or_else(|| vec![String::new()], values);
                forms = forms
                    .iter()
                    .flat_map(|start| values.iter().map(move |value| [start, text, value].concat()))
                    .collect();
            }
            arguments.extend(forms);
        }
        Ok(arguments)
    }

    fn read_output(&self, path: &Path, by: &Supervision) -> Result<Vec<u8>, Fault> {
        let limit = by.limits.artifact_mib;
        match path.metadata().map_or(0, |metadata| metadata.len()) {
            0 => Err(Fault::Worker(format!("`{}` exited with 0, but wrote no output", self.compiler.name))),
            size if size > mib(limit) => {
                Err(Fault::Worker(format!("the artifact is larger than {limit} MiB (`limits.artifact_mib`)")))
            }
            _ => Ok(fs_err::read(path).map_err(Error::from)?),
        }
    }

    fn note_dependencies(&self, depfile: &Path, reads: &mut Reads) -> Result<Vec<String>, Fault> {
        let (root, name) = (&self.snapshot.files.root, &self.compiler.name);
        let text = std::fs::read_to_string(depfile).map_err(|_| Fault::Worker(format!("`{name}` wrote no depfile")))?;
        let listed = depfile::prerequisites(&text, |path| root.join(path).is_file());
        let listed = listed
            .map_err(|rest| Fault::Worker(format!("the depfile of `{name}` names `{rest}`, which is no file")))?;
        let paths: Vec<_> =
            listed.iter().map(|path| project_path(path, root)).chain([self.request.source.clone()]).collect();
        for path in &paths {
            if let Content::Unusable(reason) = reads.note(path) {
                return Err(Fault::Worker(reason.to_string()));
            }
        }
        // A depfile does not list the paths that were tried in vain. A header could have been looked for in any of these.
        let includers = paths.iter().map(|path| path.rsplit_once('/').map_or("", |(folder, _)| folder));
        let folders: BTreeSet<&str> = includers.chain(self.request.include.iter().map(String::as_str)).collect();
        let headers = paths.iter().filter(|path| **path != self.request.source);
        for header in headers.flat_map(|path| {
            self.request.include.iter().filter_map(move |folder| Path::new(path).strip_prefix(folder).ok())
        }) {
            for folder in &folders {
                reads.note(&Path::new(folder).join(header).to_string_lossy());
            }
        }
        Ok(paths)
    }
}

/// Takes `file:line: error: text`, with or without a column, and `file(line): error ...: text`. A failure with no
/// such line has its whole log as the message.
fn parse_log(log: &str, root: &Path, succeeded: bool) -> Vec<Message> {
    let parse = |line: &str| {
        let marks =
            [(": error", Severity::Error), (": fatal error", Severity::Error), (": warning", Severity::Warning)];
        let (place, rest, severity) =
            marks.into_iter().find_map(|(mark, severity)| line.split_once(mark).map(|(a, b)| (a, b, severity)))?;
        let (file, numbers) =
            place.split_at(place.trim_end_matches(|c: char| c.is_ascii_digit() || ":(,)".contains(c)).len());
        let line = numbers.split(|c: char| !c.is_ascii_digit()).find_map(|number| number.parse().ok())?;
        Some(Message {
            severity,
            file: project_path(file, root),
            line,
            column: None,
            text: rest.split_once(':')?.1.trim().to_owned(),
        })
    };
    let mut messages: Vec<Message> =
        log.lines().filter_map(parse).filter(|message| !succeeded || message.severity == Severity::Warning).collect();
    if !succeeded && !log.trim().is_empty() && messages.iter().all(|message| message.severity != Severity::Error) {
        messages.push(Message::error(log.trim()));
    }
    messages
}
