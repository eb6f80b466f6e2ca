//! `watch`.

use std::time::Duration;

use shaderd_client::daemon::Connection;
use shaderd_proto::{Project, WatchReport, WatchRequest, watch_event};
use shaderd_tools::count;

use super::args::{Format, Globals, Selection};
use super::backend::with_connection;
use super::failure::{Failure, Result};
use super::files::print_json;
use super::render::{self, ProgressView};

/// More changes than this are counted rather than listed.
const MAX_LISTED: usize = 10;
const RECONNECT_DELAY: Duration = Duration::from_millis(200);

pub async fn run(globals: &Globals, selection: &Selection, format: Format, poll: bool) -> Result<()> {
    let request = WatchRequest { build: Some(selection.request(Project { poll, ..globals.project()? })?) };
    let mut generation = 0;
    let mut show = |report: WatchReport| {
        // Counted here, so that it goes on rising when the daemon restarts.
        generation += 1;
        if format.json {
            return print_json(&WatchReport { generation, ..report });
        }
        describe(globals, &report);
        Ok(())
    };
    loop {
        match with_connection(globals, async |connection| receive(connection, request.clone(), &mut show).await).await {
            Err(Failure::Disconnected(_)) => tokio::time::sleep(RECONNECT_DELAY).await,
            result => return result,
        }
    }
}

async fn receive(
    mut connection: Connection,
    request: WatchRequest,
    show: &mut impl FnMut(WatchReport) -> Result<()>,
) -> Result<()> {
    let mut events = connection.watch(request).await?.into_inner();
    let mut view = ProgressView::new();
    loop {
        match events.message().await?.ok_or_else(Failure::ended_early)?.event {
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

fn describe(globals: &Globals, report: &WatchReport) {
    render::diagnostics(globals, &report.diagnostics);
    for (verb, entries) in [("updated", &report.updated), ("removed", &report.removed)] {
        if entries.len() > MAX_LISTED {
            continue;
        }
        for entry in entries {
            let layout = if entry.layout_changed == Some(true) { " (new layout)" } else { "" };
            render::note(format!("{verb} {}{layout}", entry.artifact));
        }
    }
    let updated = count(report.updated.len() as u64, "variant");
    let removed = report.removed.len();
    render::note(format!("{updated} updated, {removed} removed, {} failing; watching for changes", report.failed));
}
