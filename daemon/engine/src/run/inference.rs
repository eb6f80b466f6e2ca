//! Takes over the result of a unit that differs only in functions that are never called.

use shaderd_cache::Digest;
use shaderd_compiler::{UnitText, unit_macro_tokens};

use crate::exec::{Compile, Context, Executor, Task};
use crate::input::Input;
use crate::keys;
use crate::store::{BodyCheck, FoundFront, FrontRecord, Records, Store};
use crate::vfs::Reader;

pub struct Inference<'a> {
    pub store: Store<'a>,
    pub executor: &'a dyn Executor,
    pub context: Context<'a>,
}

impl Inference<'_> {
    /// The input's result, if that takes no parse of its whole unit.
    pub fn infer(&self, input: &Input) -> Option<Records> {
        let record =
            FrontRecord { intermediate: Some(self.intermediate(input)?), messages: Vec::new(), is_inferred: true };
        self.store.complete(input.family(), FoundFront { record, reads: input.known_reads()?.clone() })
    }

    fn intermediate(&self, input: &Input) -> Option<Digest> {
        input.with_dead_code(|dead_code, digests| {
            let (intermediate, edited) = self.store.find_live(input.family(), digests)?;
            let share = input.macro_tokens_to_spare() / edited.len().max(1) as u64;
            edited.into_iter().all(|body| self.is_clean(input, dead_code.check(body), share)).then_some(intermediate)
        })?
    }

    /// Many variants give a function the same surroundings, so the answer is cached.
    fn is_clean(&self, input: &Input, check: UnitText, max_macro_tokens: u64) -> bool {
        if unit_macro_tokens(&check) > max_macro_tokens {
            return false;
        }
        let index = &self.store.cache.index;
        let key = keys::preprocessed(input.family(), &check).key();
        if let Some(BodyCheck { is_clean }) = index.get(key) {
            return is_clean;
        }
        let Some(record) = self.parse(Task::check_of(input.family(), check)) else { return false };
        let is_clean = record.clean().is_some();
        index.put(key, &BodyCheck { is_clean });
        is_clean
    }

    /// `None` after any fault. The whole unit is then compiled, and meets that fault itself if it lasts.
    fn parse(&self, task: Task) -> Option<FrontRecord> {
        let mut record = None;
        let mut collect = |_, compile: &mut dyn Compile| {
            record = compile.front(&mut Reader::new(self.context.snapshot)).ok().map(|parsed| parsed.value.into());
            Ok(())
        };
        self.executor.execute(vec![task], &self.context, &mut collect).ok()?;
        record
    }
}
