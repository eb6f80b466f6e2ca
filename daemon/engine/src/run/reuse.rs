//! Results that cost no compile: those in the cache, and those that can be inferred from one there.

use shaderd_compiler::{Excerpt, Outcome};

use super::delivery::Run;
use super::queue::Group;
use crate::error::Result;
use crate::input::Input;
use crate::store::{Origin, Records, SharedRecord};

impl Run<'_> {
    pub(super) fn find(&self, input: &Input) -> Option<Records> {
        self.store.find(input, self.takes_inferred)
    }

    /// Takes over and commits the result of a text that differs only in dead code. `check` asks the compiler about that.
    pub(super) fn infer(
        &self,
        input: &Input,
        mut check: impl FnMut(&Excerpt) -> Option<Outcome<()>>,
    ) -> Option<Records> {
        let fingerprint = &input.fingerprint.as_ref()?.value;
        // A cold build should not pay for looking, and leaves nothing that a compiler must yet confirm.
        if !self.takes_inferred || !self.store.histories.was_built_in_any_checkout(input.variant) {
            return None;
        }
        let family = input.family();
        let result = fingerprint.infer(
            family.limits.macro_tokens,
            |live| self.store.relatives(family, live),
            |excerpt| self.store.warnings_about(family, excerpt, || check(excerpt)),
        )?;
        let records = Records::adopted(input, SharedRecord { result, is_inferred: true })?.loosened(input);
        let records = self.store.complete(family, records)?;
        self.store.commit(input, &records, Origin::Inferred);
        Some(records)
    }

    /// Ends each of the group's jobs for which `reuse` has a result.
    pub(super) fn reuse_in(&self, group: &mut Group, mut reuse: impl FnMut(&Input) -> Option<Records>) -> Result<()> {
        for job in &mut group.jobs {
            if let Some(records) = reuse(&job.input) {
                self.deliver_new(job, &records)?;
            }
        }
        group.jobs.retain(|job| !job.has_ended());
        Ok(())
    }
}
