//! A build: a run whose results go to the output folder.

use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use shaderd_cache::lock;
use shaderd_proto::{BuildRequest, BuildSummary, Diagnostic, Family, Layout, Progress};

use super::call::{Attempt, Call, Policy, Watched};
use super::catalog::{self, Made};
use super::programs::{self, StageLayout};
use super::tally::Tally;
use super::{inputs, verify};
use crate::built::Built;
use crate::error::{Error, Result};
use crate::outputs::{Contents, Folder, Owner, PdbFile, Placement, Writer};
use crate::project::{Coverage, Plan, Scope, Variant, layout_path};
use crate::run::{Counts, Delivery, Ending};
use crate::vfs::{MidSave, tidy_native};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
/// Keeps a reply small. All are counted and repaired.
const MAX_MISMATCHES_SHOWN: usize = 1000;

/// Hears how a build goes.
pub trait Observer: Sync {
    fn progress(&self, progress: Progress);

    /// For a request that asks to `describe`.
    fn family(&self, _family: Family) {}

    /// The output folder is locked and the session has read its index, and nothing is written yet.
    fn opened(&self) {}
}

pub fn build(call: &Call, request: &BuildRequest, mid_save: MidSave, observer: &dyn Observer) -> Watched<BuildSummary> {
    let parallelism = if request.jobs == 0 { call.engine.pool.cores } else { request.jobs as usize };
    let policy = Policy { takes_inferred: !request.confirm, mid_save, ..Policy::batch(parallelism) };
    let counts = Counts::default();
    let mut build = Build { call, request, observer, writer: None, mismatches: Vec::new() };
    // A cache that can't be written to can still serve a build that compiles nothing.
    let lease = call.engine.cache.lease().ok();
    let Watched { result, snapshot } = call.until_current(policy, &counts, |attempt| build.attempt(attempt));

    let finished = if result.is_ok() { Some(request) } else { None };
    let changed = build.writer.map_or(Ok(0), |writer| writer.close(finished));
    drop(lease);
    call.trim_cache();
    let result = result.and_then(|summary| {
        Ok(BuildSummary {
            compiled: counts.compiled.into_inner(),
            back_end_runs: counts.back_end_runs.into_inner(),
            remote_hits: counts.remote_hits.into_inner(),
            remote_compiles: counts.remote_compiles.into_inner(),
            changed: changed?,
            ..summary
        })
    });
    Watched { result, snapshot }
}

struct Build<'a> {
    call: &'a Call<'a>,
    request: &'a BuildRequest,
    observer: &'a dyn Observer,
    /// The output folder stays locked from one attempt to the next.
    writer: Option<Writer<'a>>,
    /// Those of all attempts, since each has repaired what it found.
    mismatches: Vec<Diagnostic>,
}

/// What one attempt has delivered so far.
struct Delivered {
    done: u64,
    failed: u64,
    tally: Tally,
    stages: Vec<StageLayout>,
    /// Only filled for a request that asks to `describe`.
    made: Vec<Made>,
    last_reported: Instant,
}

impl Build<'_> {
    fn attempt(&mut self, attempt: &Attempt) -> Result<Ending<BuildSummary>> {
        let planned = attempt.plan(match &self.request.usage {
            Some(usage) => Scope { coverage: Coverage::Defaults, names: &usage.variants },
            None => Scope::ALL,
        })?;
        let selection = planned.select(self.request)?;
        let plan = planned.plan.clone();
        let variants = &selection.variants;
        let had_to_wait = self.open_writer(&plan)?;
        // The build that we waited for may have written newer results than this snapshot would give.
        let Some(writer) = self.writer.as_ref().filter(|_| !had_to_wait) else { return Ok(Ending::Outdated) };
        writer.begin_round();

        let delivered = Mutex::new(Delivered {
            done: 0,
            failed: 0,
            tally: Tally::default(),
            stages: Vec::new(),
            made: Vec::new(),
            last_reported: Instant::now(),
        });
        let sink = |position: usize, built: &Built| {
            if place(writer, &variants[position], built)? == Placement::BlobLost {
                return Ok(Delivery::BlobLost);
            }
            self.note(&mut lock(&delivered), &plan, variants, position, built);
            Ok(Delivery::Taken)
        };
        let remotes = attempt.remotes(&plan.manifest.tables.remote)?;
        let mut mismatches = Vec::new();
        let ending = if self.request.verify {
            verify::run(attempt, &remotes, variants, &sink, &mut mismatches)?
        } else {
            attempt.run(&remotes, variants, &sink)?
        };
        self.mismatches.extend(mismatches);
        let Ending::Complete(()) = ending else { return Ok(Ending::Outdated) };
        if writer.may_replace_source() {
            let Ending::Complete(protected) = inputs::of_all_shaders(attempt, &planned)? else {
                return Ok(Ending::Outdated);
            };
            writer.settle(&protected)?;
        } else if writer.has_changes() {
            writer.settle(&inputs::seen_so_far(attempt, &planned))?;
        }
        let Delivered { mut failed, mut tally, stages, made, .. } =
            delivered.into_inner().unwrap_or_else(PoisonError::into_inner);

        // The cache may have evicted a layout, but its file is in place.
        let layout_at = |position: usize| read_layout(writer.path(), &variants[position]);
        for (position, errors) in programs::check(&self.call.session, &plan, variants, &stages, &layout_at)? {
            failed += 1;
            tally.add(position, &variants[position], &errors);
        }
        if self.request.describe {
            for family in catalog::describe(self.call.histories(), &plan, self.request, variants, made) {
                self.observer.family(family);
            }
        }
        let mut diagnostics = Vec::from_iter(attempt.remote_warning(&remotes));
        let mut unplanned = selection.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count() as u64;
        diagnostics.extend(selection.diagnostics);
        for (doubtful, spared) in selection.doubtful.iter().zip(writer.spare(self.request, &selection.doubtful)) {
            if let Some(diagnostic) = doubtful.diagnostic(spared > 0) {
                unplanned += spared;
                diagnostics.push(diagnostic);
            }
        }
        diagnostics.extend(tally.finish());
        diagnostics.extend(self.mismatches.iter().take(MAX_MISMATCHES_SHOWN).cloned());
        Ok(Ending::Complete(BuildSummary {
            variants: variants.len() as u64 + unplanned,
            failed: failed + unplanned,
            mismatched: self.request.verify.then_some(self.mismatches.len() as u64),
            diagnostics,
            ..Default::default()
        }))
    }

    /// Returns whether another build held the folder, and had to be waited for.
    fn open_writer(&mut self, plan: &Plan) -> Result<bool> {
        let out = &self.call.session.root().native(&plan.out);
        if let Some(elsewhere) = self.writer.take_if(|writer| writer.path() != out) {
            elsewhere.close(None)?;
        }
        if self.writer.is_some() {
            return Ok(false);
        }
        let announce =
            || self.observer.progress(Progress { waiting_for: Some(tidy_native(out)), ..Progress::default() });
        let folder = Folder::lock(out, self.request.umask, self.call.cancel, announce)?;
        let had_to_wait = folder.was_contended;
        let session = &self.call.session;
        let owner = Owner { manifest: session.manifest(), data: &session.overrides.data, plan };
        self.writer = Some(Writer::open(folder, &session.ledger, &self.call.engine.cache.blobs, owner)?);
        self.observer.opened();
        Ok(had_to_wait)
    }

    fn note(&self, delivered: &mut Delivered, plan: &Plan, variants: &[Variant], position: usize, built: &Built) {
        let variant = &variants[position];
        delivered.done += 1;
        delivered.tally.add(position, variant, built.diagnostics());
        match built.product {
            None => delivered.failed += 1,
            Some(product) => {
                if plan.programs.has_stage(variant) {
                    delivered.stages.push(StageLayout { position, layout: product.layout });
                }
                if self.request.describe {
                    delivered.made.push(Made { position, product, dependencies: built.dependencies.clone() });
                }
            }
        }
        if delivered.last_reported.elapsed() >= PROGRESS_INTERVAL {
            delivered.last_reported = Instant::now();
            let latest = variant.name().to_string();
            self.observer.progress(Progress {
                done: delivered.done,
                total: variants.len() as u64,
                latest,
                waiting_for: None,
            });
        }
    }
}

fn place(writer: &Writer, variant: &Variant, built: &Built) -> Result<Placement> {
    match built.product {
        Some(product) => {
            let pdb = product.pdb.map(|pdb| PdbFile { hash: pdb.hash, digest: pdb.blob }.into());
            writer.place(variant, Contents { code: product.code, layout: product.layout, pdb })
        }
        None => writer.keep_last_good(variant).map(|()| Placement::InPlace),
    }
}

fn read_layout(out: &Path, variant: &Variant) -> Result<Layout> {
    let bytes = fs_err::read(out.join(layout_path(&variant.artifact_path()))).map_err(Error::output)?;
    serde_json::from_slice(&bytes).map_err(|error| Error::output(error.into()))
}
