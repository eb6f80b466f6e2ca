//! Steps that start from a finished result. They all take this one road, so a new one needs no code here.

use shaderd_cache::Digest;
use shaderd_compiler::{Derivation, Outcome};

use super::delivery::Run;
use crate::error::{Error, Result};
use crate::exec::Task;
use crate::input::Input;
use crate::keys;
use crate::project::Variant;
use crate::store::DerivedRecord;

impl Run<'_> {
    /// The blob that `derivation` makes of a variant's code, and its digest.
    pub fn derive(
        &self,
        variant: &Variant,
        derivation: &Derivation,
        code: &[u8],
    ) -> Result<Outcome<(Digest, Vec<u8>)>> {
        let cache = self.store.cache;
        let key = keys::derived(&variant.family, derivation, Digest::of(code));
        let _claim = self.claims.claim(key, self.context.cancel)?;
        if let Some(DerivedRecord(Outcome { output, messages })) = cache.index.get(key) {
            let blob = output.map(|digest| cache.blobs.get(digest)).transpose().map_err(Error::cache)?.flatten();
            if blob.is_some() == output.is_some() {
                return Ok(Outcome { output: output.zip(blob), messages });
            }
        }
        let input = Input::new(variant, self.context.snapshot);
        let task = Task::of(&input, &[&variant.family]);
        let Outcome { output, messages } =
            match self.local.with_task(task, &self.context, |compile| compile.derive(derivation, code))? {
                Ok(outcome) => outcome,
                Err(fault) => return Ok(Outcome { output: None, messages: fault.into_messages(variant)? }),
            };
        let digest = output.as_ref().map(|blob| cache.blobs.put(blob)).transpose().map_err(Error::cache)?;
        cache.index.put(key, &DerivedRecord(Outcome { output: digest, messages: messages.clone() }));
        Ok(Outcome { output: digest.zip(output), messages })
    }
}
