//! `doctor`. It works in this process, so that it also works when the daemon does not.

use std::path::Path;

use shaderd_client::daemon::default_cache_dir;
use shaderd_client::{MANIFEST_NAME, find_manifest};
use shaderd_engine::data::DataFolder;
use shaderd_engine::project::toolchain::CompilerLibrary;
use shaderd_engine::requests::Call;
use shaderd_engine::requests::checkup::{self, Finding, Status};
use shaderd_engine::{Cancel, Engine, Error, ErrorKind, Lifetime};
use shaderd_proto::Project;
use tempfile::TempDir;

use super::args::{Format, Globals, tool_paths};
use super::backend::launcher;
use super::failure::{BAD_INPUT, Failure, Result};
use super::files::{print, print_json};
use super::toolchain::search_paths;
use crate::{service, watch};

/// What is compiled where there is no project: a file's name, the library that it needs, and its text.
const SAMPLES: [(&str, Option<&str>, &str); 4] = [
    ("a.comp", None, "#version 450\nvoid main() {}\n"),
    ("b.wgsl", None, "@compute @workgroup_size(1) fn main() {}\n"),
    ("c.slang", Some("slang"), "[numthreads(1, 1, 1)] void main() {}\n"),
    ("d.hlsl", Some("dxc"), "[numthreads(1, 1, 1)] void main() {}\n"),
];

const WATCHER_HINT: &str =
    "`shaderd watch --poll` needs no events; on Linux, too many folders need a higher fs.inotify.max_user_watches";

/// Prints each finding as it comes, since a later check may take a while.
struct Report {
    format: Format,
    findings: Vec<Finding>,
}

impl Report {
    fn add(&mut self, findings: impl IntoIterator<Item = Finding>) -> Result<()> {
        for finding in findings {
            if !self.format.json {
                print(line(&finding))?;
            }
            self.findings.push(finding);
        }
        Ok(())
    }
}

pub fn run(globals: &Globals, format: Format) -> Result<()> {
    let mut report = Report { format, findings: Vec::new() };
    examine(globals, &mut report)?;
    let is_sound = report.findings.iter().all(|finding| finding.status != Status::Failed);
    if format.json {
        print_json(&serde_json::json!({ "ok": is_sound, "checks": report.findings }))?;
    }
    if is_sound { Ok(()) } else { Err(Failure::Exit(BAD_INPUT)) }
}

fn line(Finding { subject, status, message, hint }: &Finding) -> String {
    let status = match status {
        Status::Ok => "ok",
        Status::Warning => "warning",
        Status::Failed => "FAILED",
    };
    let hint = hint.as_ref().map(|hint| format!("{:20}hint: {hint}\n", "")).unwrap_or_default();
    format!("{status:8}{subject:12}{}\n{hint}", message.replace(char::is_control, " "))
}

fn examine(globals: &Globals, report: &mut Report) -> Result<()> {
    report.add([daemon()?])?;
    let scratch = TempDir::new()?;
    let engine = match service::open_engine(&default_cache_dir()?, Lifetime::OneCommand) {
        Ok(engine) => {
            report.add([checkup::cache(&engine), checkup::data_folder(&engine)])?;
            engine
        }
        Err(error) => {
            report.add([Finding::failed("cache", error)])?;
            // The other checks go on with a cache of their own.
            Engine::open(scratch.path(), DataFolder(scratch.path().join("data")), Lifetime::OneCommand, None)?
        }
    };
    let start = globals.directory.as_deref().unwrap_or(Path::new("."));
    let has_no_project =
        globals.manifest.is_none() && matches!(find_manifest(start), Err(shaderd_client::Error::NoManifest(_)));
    let project = if has_no_project { sample_project(scratch.path(), report) } else { globals.project() };
    match project {
        Ok(project) => examine_project(&engine, &project, report)?,
        Err(failure) => report.add([failed("project", failure)])?,
    }
    engine.shut_down();
    Ok(())
}

fn examine_project(engine: &Engine, project: &Project, report: &mut Report) -> Result<()> {
    let call = Call { engine, session: engine.open_project(project)?, cancel: &Cancel::default() };
    let (findings, snapshot) = checkup::compilers(&call);
    report.add(findings)?;
    report.add([match watch::check_events(snapshot) {
        Ok(()) => Finding::ok("watcher", "a save gives an event"),
        Err(reason) => Finding::warning("watcher", reason, WATCHER_HINT),
    }])?;
    report.add(checkup::remotes(&call))
}

/// It has a shader for each compiler that is there.
fn sample_project(folder: &Path, report: &mut Report) -> Result<Project> {
    report.add([Finding::ok("project", "there is no shaderd.toml here, so sample shaders are compiled")])?;
    let mut manifest = String::new();
    for (name, library, text) in SAMPLES {
        let library = library.and_then(CompilerLibrary::named);
        if let Some(library) = library
            && search_paths()?.installations(library).is_empty()
        {
            let message = format!("{} was not found; only shaders that use it need it", library.title);
            report.add([Finding::warning("compiler", message, library.advice())])?;
            continue;
        }
        fs_err::write(folder.join(name), text)?;
        manifest += &format!("[[shader]]\nsource = '{name}'\n");
        manifest.extend(library.map(|library| format!("compiler = '{}'\n", library.name)));
    }
    fs_err::write(folder.join(MANIFEST_NAME), manifest)?;
    Ok(Project { tools: Some(tool_paths()?), ..shaderd_client::Config::project(folder)?.project })
}

fn daemon() -> Result<Finding> {
    let launcher = launcher()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    Ok(match runtime.block_on(launcher.connect()) {
        Ok(None) => Finding::ok("daemon", "none is running; the first build starts it"),
        Ok(Some((_, status))) => {
            Finding::ok("daemon", format!("shaderd {} answers, as process {}", status.version, status.pid))
        }
        Err(error) => failed("daemon", error.into()),
    })
}

fn failed(subject: &str, failure: Failure) -> Finding {
    let diagnostic = failure.diagnostic().unwrap_or_default().into();
    Finding::failed(subject, Error { kind: ErrorKind::Environment, diagnostic })
}
