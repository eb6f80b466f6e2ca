//! A build: a pass whose results go to the output folder.

use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::time::{Duration, Instant};

use shaderd_cache::Digest;
use shaderd_proto::{BuildRequest, BuildSummary, Family, Progress};

use super::built::Built;
use super::catalog::Made;
use super::pass::{Counts, Pace, Pass};
use super::{Call, Tally};
use crate::error::{Error, Result};
use crate::files::{Patience, Snapshot};
use crate::lock;
use crate::outputs::{Listing, Writer, layout_path};
use crate::worker::Priority;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

/// Hears how a build goes.
pub trait Observer: Sync {
    fn progress(&self, progress: Progress);

    /// For a request that asks to `describe`.
    fn family(&self, _family: Family) {}

    /// The output folder is locked, and nothing is written yet.
    fn opened(&self, _listing: &dyn Fn() -> Listing) {}
}

struct Status {
    done: u64,
    failed: u64,
    tally: Tally,
    /// The positions and layouts of the variants that are stages of a program.
    stages: Vec<(usize, Digest)>,
    /// Only filled for a request that asks to `describe`.
    made: Vec<Made>,
    reported: Instant,
}

impl<'a> Call<'a> {
    /// Also returns all that the build looked at, even if it failed.
    pub fn build(
        &self,
        request: &BuildRequest,
        patience: Patience,
        observer: &dyn Observer,
    ) -> (Result<BuildSummary>, Snapshot) {
        let jobs = if request.jobs == 0 { self.engine.pool.cores } else { request.jobs as usize };
        let (counts, mut writer) = (Counts::default(), None);
        // A cache that can't be written to can still serve a build that compiles nothing.
        let lease = self.engine.cache.lease().ok();
        let pace = Pace { priority: Priority::Batch, jobs, waits_for_team: true };
        let (summary, snapshot) =
            self.attempt(pace, patience, &counts, |pass| self.try_build(pass, request, &mut writer, observer));

        let changed = writer.map_or(Ok(0), |writer| writer.close(summary.is_ok().then_some(request)));
        drop(lease);
        self.trim_cache();
        let [compiled, back_end_runs, remote_hits, remote_compiles] =
            [counts.compiled, counts.back_end_runs, counts.remote_hits, counts.remote_compiles]
                .map(AtomicU64::into_inner);
        (
            summary.and_then(|summary| {
                Ok(BuildSummary { compiled, back_end_runs, remote_hits, remote_compiles, changed: changed?, ..summary })
            }),
            snapshot,
        )
    }

    fn try_build<'w>(
        &'w self,
        pass: &Pass,
        request: &BuildRequest,
        writer: &mut Option<Writer<'w>>,
        observer: &dyn Observer,
    ) -> Result<Option<BuildSummary>> {
        let plan = self.session.plan(pass.snapshot, None)?;
        let selection = plan.select(request)?;
        if let Some(elsewhere) = writer.take_if(|writer| writer.path() != plan.out) {
            elsewhere.close(None)?;
        }
        let writer = match writer {
            Some(writer) => writer,
            none => {
                let (opened, waited) =
                    Writer::open(&plan.out, &self.session.ledger, &self.engine.cache.blobs, self.cancel)?;
                observer.opened(&|| lock(&self.session.ledger).listing());
                let writer = none.insert(opened);
                // The build that we waited for may have written newer results than this snapshot would give.
                if waited {
                    return Ok(None);
                }
                writer
            }
        };
        writer.begin_round();

        let total = selection.variants.len() as u64;
        let status = Mutex::new(Status {
            done: 0,
            failed: 0,
            tally: Tally::default(),
            stages: Vec::new(),
            made: Vec::new(),
            reported: Instant::now(),
        });
        let deliver = |position: usize, built: &Built| {
            let variant = &selection.variants[position];
            match built.product {
                Some(product) if !writer.place(variant, [product.code, product.layout])? => return Ok(false),
                Some(_) => {}
                None => writer.keep_last_good(variant)?,
            }
            let mut status = lock(&status);
            status.done += 1;
            status.failed += u64::from(built.product.is_none());
            status.tally.add(position, variant, &built.diagnostics);
            status.stages.extend(
                built.product.filter(|_| plan.programs.has_stage(variant)).map(|product| (position, product.layout)),
            );
            status.made.extend(
                built.product.filter(|_| request.describe).map(|product| (position, product, built.inputs.clone())),
            );
            if status.reported.elapsed() >= PROGRESS_INTERVAL {
                status.reported = Instant::now();
                observer.progress(Progress { done: status.done, total, latest: variant.name().to_string() });
            }
            Ok::<_, Error>(true)
        };
        if !pass.run(&plan.manifest.tables.remote, &selection.variants, &deliver)? {
            return Ok(None);
        }
        let mut status = lock(&status);
        // The cache may have evicted a layout, but its file is in place.
        let read_layout = |position: usize| {
            let bytes = fs_err::read(writer.path().join(layout_path(&selection.variants[position].artifact_path())))
                .map_err(Error::output)?;
            serde_json::from_slice(&bytes).map_err(|error| Error::output(error.into()))
        };
        for (position, errors) in self.check_programs(&plan, &selection.variants, &status.stages, &read_layout)? {
            status.failed += 1;
            status.tally.add(position, &selection.variants[position], &errors);
        }
        if request.describe {
            self.describe(&plan, request, &selection.variants, std::mem::take(&mut status.made))
                .for_each(|family| observer.family(family));
        }
        let remote = Vec::from_iter(self.remote_warning(pass.remotes()));
        let diagnostics = [remote, selection.warnings, std::mem::take(&mut status.tally).finish()].concat();
        Ok(Some(BuildSummary { variants: total, failed: status.failed, diagnostics, ..BuildSummary::default() }))
    }
}
