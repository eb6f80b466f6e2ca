//! Has a worker make the fingerprint that the daemon could not, so that only one group with it is compiled.

use super::collect::NeverStarted;
use super::delivery::Run;
use super::queue::{Group, Queue};
use crate::error::Result;
use crate::exec::Compile;
use crate::input::Fingerprinted;
use crate::job::{Event, Place};
use crate::vfs::Reader;

impl Run<'_> {
    /// Leaves in the group the jobs that must be compiled now.
    pub(super) fn fingerprint<'v>(
        &self,
        queue: &Queue<'v>,
        group: &mut Group<'v>,
        compile: &mut dyn Compile,
    ) -> Result<()> {
        if group.awaits_fingerprint() {
            self.make_fingerprint(group, compile)?;
            self.reuse_in(group, |input| self.find(input))?;
            queue.lead_or_follow(group);
        }
        let Some(input) = group.jobs.first().map(|job| &job.input).filter(|input| input.wants_worker_fingerprint())
        else {
            return Ok(());
        };
        // A follower that is taken before its leader has inferred their result must not compile it.
        let _claim = self.claims.claim(input.key(), self.context.cancel)?;
        self.reuse_in(group, |input| self.find(input).or_else(|| self.infer(input, |excerpt| compile.check(excerpt))))
    }

    fn make_fingerprint(&self, group: &mut Group, compile: &mut dyn Compile) -> Result<()> {
        let mut reader = Reader::new(self.context.snapshot);
        let made = compile.fingerprint(&mut reader);
        group.advance(Event::Fingerprinted);
        let fingerprint = match made {
            Ok(Some(value)) => Fingerprinted::new(group.jobs[0].input.family(), value, &reader),
            Ok(None) => return Ok(()),
            // A compile would meet the same fault, perhaps after as long a time.
            Err(fault) => return self.collect(group, &mut NeverStarted(fault, reader.reads().paths()), Place::Local),
        };
        for job in &mut group.jobs {
            job.input.fingerprint = Some(fingerprint.clone());
        }
        Ok(())
    }
}
