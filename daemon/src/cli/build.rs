//! `build`, and the build that `pack`, `bindings` and `report` start with.

use std::path::{Path, PathBuf};
use std::time::Instant;

use shaderd_build::depfile;
use shaderd_client::daemon::Connection;
use shaderd_engine::Error;
use shaderd_proto::{BuildInputs, BuildRequest, BuildSummary, Family, build_event};
use shaderd_tools::{Catalog, count};

use super::args::{Depfile, Format, Globals, Selection};
use super::backend::with_connection;
use super::render::{self, ProgressView};
use super::{Failure, Result, print_json};

#[derive(Default)]
pub struct Finished {
    pub summary: BuildSummary,
    inputs: BuildInputs,
    families: Vec<Family>,
}

pub async fn build(globals: &Globals, selection: &Selection, depfile: &Depfile, format: Format) -> Result<()> {
    let started = Instant::now();
    let finished = async {
        let request = BuildRequest { list_inputs: depfile.depfile.is_some(), ..selection.request(globals.project()?)? };
        let finished = run(globals, request).await?;
        finished.write_depfile(depfile, &[finished.out().join(shaderd_engine::project::INDEX_NAME)])?;
        Ok(finished)
    };
    let finished: Finished = finished.await.or_else(|failure: Failure| {
        if let Some(diagnostic) = failure.diagnostic().filter(|_| format.json) {
            print_json(&BuildSummary { diagnostics: vec![diagnostic], ..BuildSummary::default() })?;
        }
        Err(failure)
    })?;
    if format.json {
        print_json(&finished.summary)?;
    } else {
        finished.show(globals, started);
    }
    finished.succeeded()
}

/// Builds and shows how that went, but leaves it to the caller what a failed variant means.
pub async fn described(globals: &Globals, selection: &Selection) -> Result<Finished> {
    let started = Instant::now();
    let finished =
        run(globals, BuildRequest { list_inputs: true, describe: true, ..selection.request(globals.project()?)? })
            .await?;
    finished.show(globals, started);
    Ok(finished)
}

async fn run(globals: &Globals, request: BuildRequest) -> Result<Finished> {
    with_connection(globals, async |connection| receive(connection, request.clone()).await).await
}

async fn receive(mut connection: Connection, request: BuildRequest) -> Result<Finished> {
    let (mut events, mut view) = (connection.build(request).await?.into_inner(), ProgressView::new());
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
        if self.summary.failed == 0 { Ok(()) } else { Err(Failure::Shader) }
    }

    pub fn out(&self) -> &Path {
        Path::new(&self.inputs.out)
    }

    pub fn catalog(&self) -> Catalog<'_> {
        Catalog { out: self.out(), families: &self.families }
    }

    pub fn write_depfile(&self, depfile: &Depfile, outputs: &[PathBuf]) -> Result<()> {
        let Some(path) = &depfile.depfile else { return Ok(()) };
        let outputs: Vec<String> = outputs.iter().map(|output| render::from_here(output)).collect();
        // A stamp is then also out of date if one of the outputs is gone.
        let (targets, also) = match &depfile.depfile_target {
            Some(stamp) => (vec![stamp.to_string_lossy().into_owned()], outputs),
            None => (outputs, Vec::new()),
        };
        // Another shaderd may compile differently. It is first, where Make would take `a=b` for an assignment.
        let program = [std::env::current_exe()?.to_string_lossy().into_owned()];
        let inputs = [&program[..], &self.inputs.files, &self.inputs.folders, &also];
        let inputs = Vec::from_iter(inputs.into_iter().flatten().map(String::as_str));
        let rules = depfile::rules(&targets, &inputs).map_err(|error| Error::invalid(error.to_string()))?;
        super::save(path, rules.as_bytes())
    }

    fn show(&self, globals: &Globals, started: Instant) {
        render::diagnostics(globals, &self.summary.diagnostics);
        let BuildSummary { variants, compiled, changed, failed, remote_hits, .. } = self.summary;
        let (variants, seconds) = (count(variants, "variant"), started.elapsed().as_secs_f32());
        let shared = if remote_hits > 0 { format!("{remote_hits} from the team cache, ") } else { String::new() };
        render::note(format!(
            "{variants}: {shared}{compiled} compiled, {changed} changed, {failed} failed in {seconds:.2} s"
        ));
    }
}
