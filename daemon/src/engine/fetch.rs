//! Variants that someone is waiting for: a pass whose results go back to the caller.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use shaderd_cache::Digest;
use shaderd_proto::{Diagnostic, VariantName};

use super::built::Built;
use super::lookup::{Input, Product};
use super::pass::{Counts, Pace};
use super::{Call, compile};
use crate::error::{Error, Result};
use crate::files::{Patience, Snapshot};
use crate::lock;
use crate::plan::{Plan, Variant};
use crate::worker::{Priority, Supervision};

/// Larger code is left for ReadBlob, since gRPC clients usually refuse a message over 4 MiB.
const MAX_INLINE_BYTES: usize = 1 << 20;

/// The digests of the code and the layout that the caller already has.
pub type Have = [Option<Digest>; 2];

pub struct Fetched {
    pub variant: Variant,
    pub failed: bool,
    /// Absent if it failed, or is just what the caller has.
    pub update: Option<(shaderd_proto::Variant, Have)>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Call<'_> {
    pub fn fetch_one(&self, name: &VariantName) -> Result<Fetched> {
        self.fetch(&[(name, Have::default())], Patience::None).0?.1.remove(0)
    }

    /// One answer for each name, and the plan that they are from. Also returns all that was looked at.
    #[expect(clippy::type_complexity, reason = "the names are in the comment")]
    pub fn fetch(
        &self,
        wanted: &[(&VariantName, Have)],
        patience: Patience,
    ) -> (Result<(Arc<Plan>, Vec<Result<Fetched>>)>, Snapshot) {
        let shaders: Vec<&str> = wanted.iter().map(|(name, _)| name.shader.as_str()).collect();
        let pace = Pace {
            priority: Priority::Urgent,
            jobs: self.engine.pool.cores,
            waits_for_team: patience == Patience::None,
        };
        self.attempt(pace, patience, &Counts::default(), |pass| {
            let plan = self.session.plan(pass.snapshot, Some(&shaders))?;
            let unfilled = |variant| Fetched { variant, failed: true, update: None, diagnostics: Vec::new() };
            let answers: Vec<_> = wanted.iter().map(|(name, _)| plan.variant(name).map(unfilled)).collect();
            let found = answers
                .iter()
                .enumerate()
                .filter_map(|(slot, answer)| Some((slot, answer.as_ref().ok()?.variant.clone())));
            let (slots, variants): (Vec<usize>, Vec<Variant>) = found.unzip();

            let answers = Mutex::new(answers);
            let deliver = |position: usize, built: &Built| {
                let (slot, variant) = (slots[position], &variants[position]);
                let update = match built
                    .product
                    .filter(|product| digests(product) != wanted[slot].1 || plan.programs.has_stage(variant))
                {
                    Some(product) => match self.load(variant, &product)? {
                        Some(loaded) => Some((loaded, digests(&product))),
                        None => return Ok(false),
                    },
                    None => None,
                };
                let (failed, diagnostics) = (built.product.is_none(), built.diagnostics.to_vec());
                lock(&answers)[slot] = Ok(Fetched { variant: variant.clone(), failed, update, diagnostics });
                Ok(true)
            };
            if !pass.run(&plan.manifest.tables.remote, &variants, &deliver)? {
                return Ok(None);
            }
            let mut answers = std::mem::take(&mut *lock(&answers));
            self.fail_mismatched_stages(&plan, &variants, &mut answers)?;
            for (fetched, (_, have)) in
                answers.iter_mut().zip(wanted).filter_map(|(answer, wanted)| Some((answer.as_mut().ok()?, wanted)))
            {
                fetched.update.take_if(|(_, digests)| fetched.failed || digests == have);
            }
            if let Some(first) = answers.iter_mut().flatten().next().filter(|_| pace.waits_for_team) {
                first.diagnostics.extend(self.remote_warning(pass.remotes()));
            }
            Ok(Some((plan, answers)))
        })
    }

    /// `variants` are those of the answers that have one, and each stage that compiled has its layout in `update`.
    fn fail_mismatched_stages(&self, plan: &Plan, variants: &[Variant], answers: &mut [Result<Fetched>]) -> Result<()> {
        let mut found: Vec<&mut Fetched> = answers.iter_mut().flatten().collect();
        let stages = found.iter().enumerate().filter(|(_, fetched)| plan.programs.has_stage(&fetched.variant));
        let stages: Vec<_> =
            stages.filter_map(|(position, fetched)| Some((position, fetched.update.as_ref()?.1[1]?))).collect();
        let layout = |position: usize| {
            Ok(found[position].update.as_ref().and_then(|(variant, _)| variant.layout.clone()).unwrap_or_default())
        };
        for (position, errors) in self.check_programs(plan, variants, &stages, &layout)? {
            found[position].failed = true;
            found[position].diagnostics.extend(errors);
        }
        Ok(())
    }

    /// Starts the spare worker and has it parse `variant`. glslang builds its tables on first use, which takes
    /// ten times as long as a compile and would otherwise delay the first edit.
    pub fn warm_spare_worker(&self, variant: &Variant, snapshot: &Snapshot) {
        if !self.engine.pool.has_spare()
            && let Ok(mut worker) = self.engine.pool.rent(Priority::Urgent, 1, self.cancel)
        {
            let by = Supervision { limits: &variant.family.limits, cancel: self.cancel, started: Instant::now() };
            let _ = compile::parse_on(&mut worker, &mut Input::new(variant, snapshot), &by);
        }
    }

    /// `None` if a blob is lost.
    fn load(&self, variant: &Variant, product: &Product) -> Result<Option<shaderd_proto::Variant>> {
        let read = |digest| self.engine.cache.blobs.get(digest).map_err(Error::cache);
        let (Some(code), Some(layout)) = (read(product.code)?, read(product.layout)?) else { return Ok(None) };
        Ok(Some(shaderd_proto::Variant {
            name: Some(variant.name()),
            digest: product.code.to_string(),
            size: product.size,
            code: if code.len() <= MAX_INLINE_BYTES { code } else { Vec::new() },
            layout: Some(serde_json::from_slice(&layout).map_err(|error| Error::cache(error.into()))?),
            layout_digest: product.layout.to_string(),
        }))
    }
}

fn digests(product: &Product) -> Have {
    [Some(product.code), Some(product.layout)]
}
