//! Takes over the result of a unit that differs only in functions that are never called.

use shaderd_cache::Digest;
use shaderd_compiler::{Outcome, UnitText, unit_macro_tokens};

use crate::exec::{Compile, Context, Executor, Task};
use crate::input::Input;
use crate::store::{FrontRecord, Records, Store};
use crate::vfs::Reader;

pub struct Inference<'a> {
    pub store: Store<'a>,
    pub executor: &'a dyn Executor,
    pub context: Context<'a>,
}

impl Inference<'_> {
    /// The input's result, if that takes no parse of its whole unit.
    pub fn infer(&self, input: &Input) -> Option<Records> {
        let front = FrontRecord { is_inferred: true, ..Outcome::success(self.intermediate(input)?).into() };
        self.store.complete(input.family(), Records::new(input, input.known_reads()?.clone(), front))
    }

    fn intermediate(&self, input: &Input) -> Option<Digest> {
        input.with_dead_code(|dead_code, digests| {
            let (intermediate, edited) = self.store.find_live(input.family(), digests)?;
            let share = input.macro_tokens_to_spare() / edited.len().max(1) as u64;
            edited.into_iter().all(|body| self.is_clean(input, dead_code.check(body), share)).then_some(intermediate)
        })?
    }

    fn is_clean(&self, input: &Input, check: UnitText, max_macro_tokens: u64) -> bool {
        if unit_macro_tokens(&check) > max_macro_tokens {
            return false;
        }
        let parse = || self.parse(Task::check_of(input.family(), check.clone()));
        let record = self.store.body_check(input.family(), &check, parse);
        record.and_then(|record| record.warnings).is_some_and(|warnings| warnings.is_empty())
    }

    /// `None` after any fault. The whole unit is then compiled, and meets that fault itself if it lasts.
    fn parse(&self, task: Task) -> Option<Outcome<Digest>> {
        let mut outcome = None;
        let mut collect = |_, compile: &mut dyn Compile| {
            outcome = compile.front(&mut Reader::new(self.context.snapshot)).ok().map(|parsed| parsed.value);
            Ok(())
        };
        self.executor.execute(vec![task], &self.context, &mut collect).ok()?;
        outcome
    }
}
