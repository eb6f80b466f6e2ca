//! `build` and `watch`.

use std::time::{Duration, Instant};

use shaderd_client::daemon::Connection;
use shaderd_proto::{BuildRequest, BuildSummary, Project, WatchReport, WatchRequest, build_event, watch_event};

use super::args::{Build, Globals};
use super::backend::with_connection;
use super::render::{self, ProgressView, count};
use super::{Failure, Result, print_json, usage};

/// More changes than this are counted rather than listed.
const MAX_LISTED: usize = 10;
const RECONNECT_DELAY: Duration = Duration::from_millis(200);

pub async fn build(globals: &Globals, arguments: &Build) -> Result<()> {
    let started = Instant::now();
    let run = async {
        let request = request(globals.project()?, arguments)?;
        with_connection(globals, async |connection| run_build(connection, request.clone()).await).await
    };
    let summary = match run.await {
        Ok(summary) => summary,
        Err(failure) => {
            if let Some(diagnostic) = failure.diagnostic().filter(|_| arguments.format.json) {
                print_json(&BuildSummary { diagnostics: vec![diagnostic], ..BuildSummary::default() })?;
            }
            return Err(failure);
        }
    };
    if arguments.format.json {
        print_json(&summary)?;
    } else {
        render::diagnostics(&summary.diagnostics);
        let BuildSummary { compiled, changed, failed, .. } = summary;
        let (variants, seconds) = (count(summary.variants, "variant"), started.elapsed().as_secs_f32());
        let shared = Some(summary.remote_hits)
            .filter(|hits| *hits > 0)
            .map(|hits| format!("{hits} from the team cache, "))
            .unwrap_or_default();
        render::note(format!(
            "{variants}: {shared}{compiled} compiled, {changed} changed, {failed} failed in {seconds:.2} s"
        ));
    }
    if summary.failed == 0 { Ok(()) } else { Err(Failure::Shader) }
}

pub async fn watch(globals: &Globals, arguments: &Build, poll: bool) -> Result<()> {
    let request = WatchRequest { build: Some(request(Project { poll, ..globals.project()? }, arguments)?) };
    let mut generation = 0;
    let mut show = |report: WatchReport| {
        // Counted here, so that it goes on rising when the daemon restarts.
        generation += 1;
        if arguments.format.json {
            return print_json(&WatchReport { generation, ..report });
        }
        describe(&report);
        Ok(())
    };
    loop {
        match with_connection(globals, async |connection| run_watch(connection, request.clone(), &mut show).await).await
        {
            Err(Failure::Disconnected(_)) => tokio::time::sleep(RECONNECT_DELAY).await,
            result => return result,
        }
    }
}

fn request(project: Project, arguments: &Build) -> Result<BuildRequest> {
    Ok(BuildRequest {
        project: Some(project),
        shaders: arguments.shaders.clone(),
        targets: arguments.targets.clone(),
        jobs: arguments.jobs.unwrap_or(0),
        usage: arguments.usage.as_deref().map(usage::read).transpose()?,
    })
}

async fn run_build(mut connection: Connection, request: BuildRequest) -> Result<BuildSummary> {
    let (mut events, mut view) = (connection.build(request).await?.into_inner(), ProgressView::new());
    loop {
        match events.message().await?.ok_or_else(ended_early)?.event {
            Some(build_event::Event::Progress(progress)) => view.show(progress),
            Some(build_event::Event::Summary(summary)) => return Ok(summary),
            None => {}
        }
    }
}

async fn run_watch(
    mut connection: Connection,
    request: WatchRequest,
    show: &mut impl FnMut(WatchReport) -> Result<()>,
) -> Result<()> {
    let (mut events, mut view) = (connection.watch(request).await?.into_inner(), ProgressView::new());
    loop {
        match events.message().await?.ok_or_else(ended_early)?.event {
            Some(watch_event::Event::Progress(progress)) => view.show(progress),
            Some(watch_event::Event::Report(report)) => {
                view.clear();
                show(report)?;
            }
            Some(watch_event::Event::Notice(notice)) => render::note(format!("note: {notice}")),
            None => {}
        }
    }
}

fn ended_early() -> Failure {
    Failure::Disconnected("it ended the call".to_owned())
}

fn describe(report: &WatchReport) {
    render::diagnostics(&report.diagnostics);
    for (verb, entries) in [("updated", &report.updated), ("removed", &report.removed)] {
        for entry in entries.iter().filter(|_| entries.len() <= MAX_LISTED) {
            let layout = if entry.layout_changed == Some(true) { " (new layout)" } else { "" };
            render::note(format!("{verb} {}{layout}", entry.artifact));
        }
    }
    let (updated, removed) = (count(report.updated.len() as u64, "variant"), report.removed.len());
    render::note(format!("{updated} updated, {removed} removed, {} failing; watching for changes", report.failed));
}
