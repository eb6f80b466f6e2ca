//! `shaderd watch`: builds after each change, and reports what that did to the output folder.

use std::sync::Mutex;

use shaderd_cache::lock;
use shaderd_engine::outputs::Listing;
use shaderd_engine::requests::build::{Observer, build};
use shaderd_engine::requests::{Call, Watched};
use shaderd_engine::vfs::MidSave;
use shaderd_engine::{ErrorKind, Result, Session};
use shaderd_proto::watch_event::Event;
use shaderd_proto::{BuildRequest, IndexEntry, Progress, WatchReport};

use super::watcher::Watcher;

struct Reporter<'a> {
    session: &'a Session,
    send: &'a (dyn Fn(Event) + Sync),
    /// The folder as the client knows it. Another build may write there first, and the client must still hear.
    reported: Mutex<Option<Listing>>,
}

impl Observer for Reporter<'_> {
    fn progress(&self, progress: Progress) {
        (self.send)(Event::Progress(progress));
    }

    fn opened(&self) {
        lock(&self.reported).get_or_insert_with(|| self.session.output_listing());
    }
}

/// Runs until it is cancelled. Only a fault in the first build ends it; later ones are reported, to be mended.
pub fn watch(call: &Call, request: &BuildRequest, send: &(dyn Fn(Event) + Sync)) -> Result<()> {
    let reporter = Reporter { session: &call.session, send, reported: Mutex::default() };
    let mut watcher = Watcher::new(call.session.preferences().poll);
    let mut failed = 0;
    for generation in 1.. {
        let Watched { result, snapshot } = build(call, request, MidSave::Wait, &reporter);
        let diagnostics = match result {
            Ok(summary) => {
                failed = summary.failed;
                summary.diagnostics
            }
            Err(error) if generation == 1 || error.kind == ErrorKind::Cancelled => return Err(error),
            Err(error) => vec![*error.diagnostic],
        };
        let before = lock(&reporter.reported).take().unwrap_or_default();
        let now = call.session.output_listing();
        let report = WatchReport {
            generation,
            updated: updated(&before, &now),
            removed: removed(&before, &now),
            failed,
            diagnostics,
        };
        drop(before);
        *lock(&reporter.reported) = Some(now);
        send(Event::Report(report));
        call.engine.flush();
        watcher.wait_for_change(&[snapshot], call.cancel, &|notice| send(Event::Notice(notice)))?;
    }
    Ok(())
}

fn updated(before: &Listing, now: &Listing) -> Vec<IndexEntry> {
    let mut updated = Vec::new();
    for (path, listed) in now {
        let old = before.get(path).map(|old| &old.contents);
        if old != Some(&listed.contents) {
            let layout_changed = old.is_none_or(|old| old.layout != listed.contents.layout);
            updated.push(IndexEntry { layout_changed: Some(layout_changed), ..listed.entry(path) });
        }
    }
    updated
}

fn removed(before: &Listing, now: &Listing) -> Vec<IndexEntry> {
    before.iter().filter(|(path, _)| !now.contains_key(*path)).map(|(path, listed)| listed.entry(path)).collect()
}
