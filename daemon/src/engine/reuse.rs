//! Takes over the result of a unit that differs only in functions that are never called.

use std::time::Instant;

use serde::{Deserialize, Serialize};
use shaderd_cache::Digest;
use shaderd_compiler::{DeadCode, Outcome, UnitText};

use super::keys;
use super::lookup::{FrontRecord, Input};
use super::pass::Pass;
use crate::worker::Supervision;

/// A clean compile of a unit with these bodies in its uncalled functions.
#[derive(Serialize, Deserialize)]
struct LiveRecord {
    spirv: Digest,
    bodies: Vec<[u8; 16]>,
}

impl Pass<'_> {
    pub fn offer_for_reuse(&self, input: &Input, front: &FrontRecord) {
        if let Some(spirv) = clean(front)
            && let Some((rest, bodies)) = dead_code(input).map(|dead| dead.digests())
        {
            self.call
                .engine
                .cache
                .index
                .put(keys::live(&input.family.front, Digest(rest)), &LiveRecord { spirv, bodies });
        }
    }

    /// Stores the input's front record, and returns true, if that takes no parse of its unit.
    pub fn reuse(&self, input: &Input) -> bool {
        let cache = &self.call.engine.cache;
        let reusable = |dead: DeadCode| {
            let (rest, bodies) = dead.digests();
            let record: LiveRecord = cache.index.get(keys::live(&input.family.front, Digest(rest)))?;
            let mut edited = (0..bodies.len()).filter(|index| record.bodies.get(*index) != Some(&bodies[*index]));
            edited.all(|index| self.is_clean(input, &dead.check(index))).then_some(record.spirv)
        };
        let spirv = dead_code(input).and_then(reusable);
        spirv.inspect(|spirv| input.store(cache, &Outcome { output: Some(*spirv), messages: Vec::new() })).is_some()
    }

    fn is_clean(&self, input: &Input, check: &UnitText) -> bool {
        let (call, family) = (self.call, input.family);
        let key = keys::preprocessed(&family.front, check).key();
        let compile = || {
            let mut worker = call.engine.pool.rent(self.pace.priority, self.pace.jobs, call.cancel).ok()?;
            let by = Supervision { limits: &family.limits, cancel: call.cancel, started: Instant::now() };
            worker.parse_unit(&family.front, check, &by).ok().inspect(|record| call.engine.cache.index.put(key, record))
        };
        call.engine.cache.index.get(key).or_else(compile).is_some_and(|record| clean(&record).is_some())
    }
}

/// A plain OpenGL source is its own artifact, uncalled functions and all.
fn dead_code<'a>(input: &'a Input) -> Option<DeadCode<'a>> {
    DeadCode::find(&input.unit.as_ref().filter(|_| input.family.front.compiler.ignores_dead_code())?.text)
}

fn clean(record: &FrontRecord) -> Option<Digest> {
    record.output.filter(|_| record.messages.is_empty())
}
