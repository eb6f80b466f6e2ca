//! `shaderd watch`: builds after each change, and reports what that did to the output folder.

use std::sync::Mutex;

use shaderd_proto::watch_event::Event;
use shaderd_proto::{BuildRequest, IndexEntry, Progress, WatchReport};

use super::watcher::Watcher;
use crate::engine::{Call, Observer};
use crate::error::{Kind, Result};
use crate::files::Patience;
use crate::lock;
use crate::outputs::Listing;

struct Reporter<'a> {
    send: &'a (dyn Fn(Event) + Sync),
    /// The folder as the client knows it. Another build may write there first, and the client must still hear.
    reported: Mutex<Option<Listing>>,
}

impl Observer for Reporter<'_> {
    fn progress(&self, progress: Progress) {
        (self.send)(Event::Progress(progress));
    }

    fn opened(&self, listing: &dyn Fn() -> Listing) {
        lock(&self.reported).get_or_insert_with(listing);
    }
}

/// Runs until it is cancelled. Only a fault in the first build ends it; later ones are reported, to be mended.
pub fn watch(call: &Call, request: &BuildRequest, send: &(dyn Fn(Event) + Sync)) -> Result<()> {
    let (reporter, mut watcher) =
        (Reporter { send, reported: Mutex::default() }, Watcher::new(call.session.settings().poll));
    let mut failed = 0;
    for generation in 1.. {
        let (summary, snapshot) = call.build(request, Patience::WaitForSaves, &reporter);
        let diagnostics = match summary {
            Ok(summary) => {
                failed = summary.failed;
                summary.diagnostics
            }
            Err(error) if generation == 1 || error.kind == Kind::Cancelled => return Err(error),
            Err(error) => vec![*error.diagnostic],
        };
        let now = lock(&call.session.ledger).listing();
        let (updated, removed) = differences(&lock(&reporter.reported).take().unwrap_or_default(), &now);
        *lock(&reporter.reported) = Some(now);
        send(Event::Report(WatchReport { generation, updated, removed, failed, diagnostics }));
        call.engine.cache.index.flush();
        watcher.wait_for_change(&snapshot, call.cancel, &|notice| send(Event::Notice(notice)))?;
    }
    Ok(())
}

fn differences(before: &Listing, now: &Listing) -> (Vec<IndexEntry>, Vec<IndexEntry>) {
    let mut updated = Vec::new();
    for (path, listed) in now {
        let old = before.get(path).map(|old| old.digests);
        if old != Some(listed.digests) {
            let layout_changed = old.is_none_or(|[_, layout]| layout != listed.digests[1]);
            updated.push(IndexEntry { layout_changed: Some(layout_changed), ..listed.entry(path) });
        }
    }
    let removed = before.iter().filter(|(path, _)| !now.contains_key(*path));
    (updated, removed.map(|(path, listed)| listed.entry(path)).collect())
}
