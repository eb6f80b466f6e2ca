//! Takes over the result of a variant that comes to the same tokens, by the compiler's own preprocessor.

use std::sync::Arc;

use shaderd_cache::Key;
use shaderd_compiler::Expansion;

use crate::exec::{Compile, Fault};
use crate::input::Input;
use crate::keys;
use crate::store::{ExpandedRecord, FrontRecord, Records, Store};
use crate::vfs::{Reader, Reads};

/// What a variant comes to.
pub struct Expanded {
    /// Of step 2.
    pub key: Key,
    pub reads: Arc<Reads>,
    expansion: Expansion,
}

impl Expanded {
    /// `None` if the compiler can't tell. The files that it has read are noted in `reader` even then.
    pub fn by(compile: &mut dyn Compile, input: &Input, reader: &mut Reader) -> Result<Option<Self>, Fault> {
        if !input.family().front.can_expand() {
            return Ok(None);
        }
        let Some(expansion) = compile.expand(reader)? else { return Ok(None) };
        let key = keys::expanded(input.family(), &input.variant.request(), &expansion).key();
        Ok(Some(Self { key, reads: reader.reads(), expansion }))
    }

    /// Adds to a compile's records what lets other variants take its result. Its messages must be as it gave them.
    pub fn share(&self, records: &mut Records) {
        // A file that the compiler read besides is not in the key.
        if records.reads.len() == self.reads.len()
            && let Some(intermediate) = records.front.intermediate
            && let Some(messages) = self.expansion.share(&records.front.messages, &self.reads.sources())
        {
            let dead_code = self.expansion.dead_code.clone();
            records.front.expanded = Some(self.key);
            records.expanded = Some(ExpandedRecord { intermediate, messages, is_inferred: false, dead_code });
        }
    }

    /// The result of a variant with the same tokens.
    pub fn find(&self, store: Store, input: &Input) -> Option<Records> {
        self.adopt(store, input, store.expansions().get(self.key)?)
    }

    /// The result of one that differs only in functions that are never called, if the compiler finds those valid.
    pub fn infer(&self, store: Store, input: &Input, compile: &mut dyn Compile) -> Option<Records> {
        let relative = store.expansions().nearest_relative(input, self.expansion.dead_code.as_ref()?)?;
        let record = ExpandedRecord { is_inferred: true, dead_code: None, ..relative.record };
        let records = self.adopt(store, input, record.clone())?;
        let check = self.expansion.check(&relative.edited)?;
        let warnings = store.body_check(input.family(), &check.text, || compile.check(&check.text))?.warnings?;
        check.confirms(&warnings, &record.messages).then_some(records)
    }

    /// `None` if its messages can't be placed here, or the cache lacks its artifact.
    fn adopt(&self, store: Store, input: &Input, record: ExpandedRecord) -> Option<Records> {
        let front = FrontRecord {
            intermediate: Some(record.intermediate),
            messages: self.expansion.adopt(&record.messages, &self.reads.sources())?,
            is_inferred: record.is_inferred,
            expanded: Some(self.key),
        };
        let mut records = Records { expanded: Some(record), ..Records::new(input, self.reads.clone(), front) };
        records.tie_to_tokens(input);
        store.complete(input.family(), records)
    }
}
