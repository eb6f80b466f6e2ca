//! `build`, and the build that `pack`, `bindings` and `report` start with.

use std::path::{Path, PathBuf};
use std::time::Instant;

use shaderd_build::depfile;
use shaderd_cache::Cache;
use shaderd_client::daemon::{Connection, default_cache_dir};
use shaderd_engine::Error;
use shaderd_engine::vfs::generated::INDEX_NAME;
use shaderd_proto::{BuildInputs, BuildRequest, BuildSummary, Family, build_event};
use shaderd_tools::{Catalog, count};

use super::args::{Depfile, Format, Globals, Selection};
use super::backend::with_connection;
use super::destination::Guard;
use super::failure::{Failure, Result};
use super::files::print_json;
use super::render::{self, ProgressView};

#[derive(Default)]
pub struct Finished {
    pub summary: BuildSummary,
    inputs: BuildInputs,
    families: Vec<Family>,
    usage_list: Option<PathBuf>,
}

/// What to do with a result that no compiler has confirmed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Inferred {
    Take,
    /// For code that will leave this machine.
    Confirm,
}

pub async fn build(
    globals: &Globals,
    selection: &Selection,
    verify: bool,
    depfile: &Depfile,
    format: Format,
) -> Result<()> {
    let started = Instant::now();
    let result = run_with_depfile(globals, selection, verify, depfile).await;
    if format.json
        && let Err(failure) = &result
        && let Some(diagnostic) = failure.diagnostic()
    {
        print_json(&BuildSummary { diagnostics: vec![diagnostic], ..BuildSummary::default() })?;
    }
    let finished = result?;
    if format.json {
        print_json(&finished.summary)?;
    } else {
        finished.show(globals, started);
    }
    finished.succeeded()
}

async fn run_with_depfile(
    globals: &Globals,
    selection: &Selection,
    verify: bool,
    depfile: &Depfile,
) -> Result<Finished> {
    let request =
        BuildRequest { list_inputs: depfile.depfile.is_some(), verify, ..selection.request(globals.project()?)? };
    let finished = run(globals, selection, request).await?;
    finished.write_depfile(globals, depfile, &[finished.out().join(INDEX_NAME)]).await?;
    Ok(finished)
}

/// Builds and shows how that went, but leaves it to the caller what a failed variant means.
pub async fn with_catalog(globals: &Globals, selection: &Selection, inferred: Inferred) -> Result<Finished> {
    let started = Instant::now();
    let confirm = inferred == Inferred::Confirm;
    let request = BuildRequest { list_inputs: true, describe: true, confirm, ..selection.request(globals.project()?)? };
    let finished = run(globals, selection, request).await?;
    finished.show(globals, started);
    Ok(finished)
}

async fn run(globals: &Globals, selection: &Selection, request: BuildRequest) -> Result<Finished> {
    let finished = with_connection(globals, async |connection| receive(connection, request.clone()).await).await?;
    Ok(Finished { usage_list: selection.usage.clone(), ..finished })
}

async fn receive(mut connection: Connection, request: BuildRequest) -> Result<Finished> {
    let mut events = connection.build(request).await?.into_inner();
    let mut view = ProgressView::new();
    let mut finished = Finished::default();
    loop {
        match events.message().await?.ok_or_else(Failure::ended_early)?.event {
            Some(build_event::Event::Progress(progress)) => view.show(progress),
            Some(build_event::Event::Inputs(inputs)) => finished.inputs = inputs,
            Some(build_event::Event::Family(family)) => finished.families.push(family),
            Some(build_event::Event::Summary(summary)) => return Ok(Finished { summary, ..finished }),
            None => {}
        }
    }
}

impl Finished {
    pub fn succeeded(&self) -> Result<()> {
        if self.summary.failed == 0 && self.summary.mismatched() == 0 { Ok(()) } else { Err(Failure::Shader) }
    }

    pub fn out(&self) -> &Path {
        Path::new(&self.inputs.out)
    }

    pub fn catalog(&self) -> Result<Catalog<'_>> {
        Ok(Catalog { out: self.out(), blobs: Cache::blobs_in(&default_cache_dir()?), families: &self.families })
    }

    pub fn guard<'a>(&'a self, globals: &'a Globals) -> Guard<'a> {
        Guard { globals, inputs: &self.inputs.files, arguments: Vec::from_iter(self.usage_list.clone()) }
    }

    pub async fn write_depfile(&self, globals: &Globals, depfile: &Depfile, outputs: &[PathBuf]) -> Result<()> {
        let Some(path) = &depfile.depfile else { return Ok(()) };
        let mut guard = self.guard(globals);
        guard.arguments.extend_from_slice(outputs);
        let outputs: Vec<String> = outputs.iter().map(|output| render::from_here(output)).collect();
        // Another shaderd may compile differently. It is first, where Make would take `a=b` for an assignment.
        let program = std::env::current_exe()?.to_string_lossy().into_owned();
        let mut inputs = vec![program.as_str()];
        inputs.extend(self.inputs.files.iter().map(String::as_str));
        inputs.extend(self.inputs.folders.iter().map(String::as_str));
        let targets = match &depfile.depfile_target {
            Some(stamp) => {
                // The stamp is then also out of date if one of the outputs is gone.
                inputs.extend(outputs.iter().map(String::as_str));
                vec![stamp.to_string_lossy().into_owned()]
            }
            None => outputs,
        };
        let rules = depfile::rules(&targets, &inputs).map_err(|error| Error::invalid(error.to_string()))?;
        guard.save(path, rules.as_bytes()).await
    }

    fn show(&self, globals: &Globals, started: Instant) {
        render::diagnostics(globals, &self.summary.diagnostics);
        let BuildSummary { variants, compiled, changed, failed, remote_hits, mismatched, .. } = self.summary;
        let variants = count(variants, "variant");
        let seconds = started.elapsed().as_secs_f32();
        let shared = if remote_hits > 0 { format!("{remote_hits} from the team cache, ") } else { String::new() };
        let verified = mismatched.map(|count| format!(", {count} mismatched")).unwrap_or_default();
        render::note(format!(
            "{variants}: {shared}{compiled} compiled, {changed} changed, {failed} failed{verified} in {seconds:.2} s"
        ));
    }
}
