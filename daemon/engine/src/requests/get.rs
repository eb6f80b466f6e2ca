//! Variants that someone is waiting for: a run whose results go back to the caller.

use std::sync::{Arc, Mutex};

use shaderd_cache::{Digest, lock};
use shaderd_proto::{Diagnostic, GetLayoutResponse, VariantName};

use super::call::{Attempt, Call, Policy, Watched};
use super::programs::{self, StageLayout};
use crate::built::Built;
use crate::error::{Error, Result};
use crate::exec::{Context, Fault, Priority, Task};
use crate::input::Input;
use crate::project::{Coverage, PerFile, Plan, Scope, Variant, linkage};
use crate::run::{Counts, Delivery, Ending};
use crate::store::Product;
use crate::vfs::{MidSave, Snapshot};

/// Larger code is left for ReadBlob, since gRPC clients usually refuse a message over 4 MiB.
pub(super) const MAX_INLINE_BYTES: usize = 1 << 20;

#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub name: &'a VariantName,
    /// The digests of what the caller already has.
    pub held: PerFile<Option<Digest>>,
}

pub struct Answers {
    /// The plan that they are from.
    pub plan: Arc<Plan>,
    /// One for each name. It is an error if the plan has no such variant.
    pub answers: Vec<Result<Answer>>,
}

pub struct Answer {
    pub variant: Variant,
    pub has_failed: bool,
    /// Absent if it failed, or is just what the caller has.
    pub update: Option<Update>,
    pub diagnostics: Vec<Diagnostic>,
}

pub struct Update {
    pub variant: shaderd_proto::Variant,
    pub digests: PerFile<Digest>,
}

impl<'a> Wanted<'a> {
    /// For a caller that has nothing of it.
    pub fn new(name: &'a VariantName) -> Self {
        Self { name, held: PerFile::default() }
    }

    fn holds(&self, digests: PerFile<Digest>) -> bool {
        self.held == digests.map(Some)
    }
}

pub fn get_one(call: &Call, name: &VariantName) -> Result<Answer> {
    get(call, &[Wanted::new(name)], MidSave::TakeAsIs).result?.answers.remove(0)
}

pub fn get(call: &Call, wanted: &[Wanted], mid_save: MidSave) -> Watched<Answers> {
    let policy = policy(call, mid_save);
    call.until_current(policy, &Counts::default(), |attempt| try_get(attempt, wanted, policy.asks_team))
}

pub(super) fn policy(call: &Call, mid_save: MidSave) -> Policy {
    // A caller that waits for saves is following edits, whose results no teammate can have.
    let asks_team = mid_save == MidSave::TakeAsIs;
    Policy { priority: Priority::Urgent, asks_team, mid_save, ..Policy::batch(call.engine.pool.cores) }
}

/// A plan that is up to date about this name.
pub(super) fn plan_for(call: &Call, name: &VariantName, mid_save: MidSave) -> Watched<Arc<Plan>> {
    let scope = Scope { coverage: Coverage::Named, names: std::slice::from_ref(name) };
    let make_plan = |attempt: &Attempt| Ok(Ending::Complete(attempt.plan(scope)?.plan));
    call.until_current(policy(call, mid_save), &Counts::default(), make_plan)
}

/// A plan that has looked only at each shader's first permutation, where that is enough.
pub(super) fn plan_of_defaults(call: &Call) -> Watched<Arc<Plan>> {
    let scope = Scope { coverage: Coverage::Defaults, names: &[] };
    let make_plan = |attempt: &Attempt| Ok(Ending::Complete(attempt.plan(scope)?.plan));
    call.until_current(policy(call, MidSave::TakeAsIs), &Counts::default(), make_plan)
}

/// The merged layout, if `name` is a program's.
pub fn program_layout(call: &Call, name: &VariantName) -> Result<Option<GetLayoutResponse>> {
    let plan = plan_of_defaults(call).result?;
    let Some(names) = plan.programs.stage_names(name)? else { return Ok(None) };
    let wanted: Vec<_> = names.iter().map(Wanted::new).collect();
    let stages = get(call, &wanted, MidSave::TakeAsIs).result?.answers.into_iter().collect::<Result<Vec<_>>>()?;
    let diagnostics = stages.iter().flat_map(|stage| stage.diagnostics.clone()).collect();
    let layouts: Option<Vec<_>> = stages.into_iter().map(|stage| stage.update?.variant.layout).collect();
    Ok(Some(GetLayoutResponse { layout: layouts.map(linkage::merge), diagnostics }))
}

/// Starts the spare worker and has it parse `variant`. glslang builds its tables on first use, which takes ten times
/// as long as a compile and would otherwise delay the first edit.
pub fn warm_spare_worker(call: &Call, variant: &Variant, snapshot: &Snapshot) {
    if !call.engine.pool.has_spare() {
        // Whatever goes wrong here will be reported by the compile that matters.
        let _ = parse_only(call, variant, snapshot);
    }
}

/// Has a worker parse the variant, whatever the cache holds, and drops the result.
pub(super) fn parse_only(call: &Call, variant: &Variant, snapshot: &Snapshot) -> Result<(), Fault> {
    let input = Input::new(variant, snapshot);
    input.check_macros(snapshot).map_err(Fault::Aborted)?;
    let context = Context { snapshot, priority: Priority::Urgent, parallelism: 1, cancel: call.cancel };
    let task = Task::of(&input, &[&variant.family]);
    call.engine.local.with_task(task, &context, |compile| compile.front(&mut input.reader(snapshot)).map(drop))?
}

fn try_get(attempt: &Attempt, wanted: &[Wanted], reports_remotes: bool) -> Result<Ending<Answers>> {
    let call = attempt.call;
    let names: Vec<VariantName> = wanted.iter().map(|wanted| wanted.name.clone()).collect();
    let planned = attempt.plan(Scope { coverage: Coverage::Named, names: &names })?;
    let looked_up: Vec<Result<Variant>> = names.iter().map(|name| planned.variant(name)).collect();
    let plan = planned.plan;
    let known = wanted.iter().zip(&looked_up).filter_map(|(wanted, variant)| Some((wanted, variant.clone().ok()?)));
    let (wanted, variants): (Vec<&Wanted>, Vec<Variant>) = known.unzip();

    let answers = Mutex::new(Vec::from_iter(variants.iter().map(|_| None)));
    let sink = |position: usize, built: &Built| {
        let variant = &variants[position];
        let mut update = None;
        // The layout of a program's stage is needed to check it against the others, even if the caller has it.
        if let Some(product) = built.product
            && (!wanted[position].holds(digests(product)) || plan.programs.has_stage(variant))
        {
            update = load(call, variant, product)?;
            if update.is_none() {
                return Ok(Delivery::BlobLost);
            }
        }
        let diagnostics = built.diagnostics().cloned().collect();
        let answer = Answer { variant: variant.clone(), has_failed: built.product.is_none(), update, diagnostics };
        lock(&answers)[position] = Some(answer);
        Ok(Delivery::Taken)
    };
    let remotes = attempt.remotes(&plan.manifest.tables.remote)?;
    let Ending::Complete(()) = attempt.run(&remotes, &variants, &sink)? else { return Ok(Ending::Outdated) };
    let mut answers: Vec<Answer> = lock(&answers).drain(..).flatten().collect();

    fail_mismatched_stages(call, &plan, &variants, &mut answers)?;
    for (answer, wanted) in answers.iter_mut().zip(wanted) {
        answer.update.take_if(|update| answer.has_failed || wanted.holds(update.digests));
    }
    if reports_remotes && let Some(first) = answers.first_mut() {
        first.diagnostics.extend(attempt.remote_warning(&remotes));
    }
    let mut answers = answers.into_iter();
    let mut answer_of = |_| answers.next().expect("a complete run has delivered every variant");
    let answers = looked_up.into_iter().map(|variant| variant.map(&mut answer_of)).collect();
    Ok(Ending::Complete(Answers { plan, answers }))
}

/// There is an answer for each of the variants, and each stage that compiled has its layout in `update`.
fn fail_mismatched_stages(call: &Call, plan: &Plan, variants: &[Variant], answers: &mut [Answer]) -> Result<()> {
    let mut stages = Vec::new();
    for (position, answer) in answers.iter().enumerate() {
        if let Some(update) = &answer.update
            && plan.programs.has_stage(&answer.variant)
        {
            stages.push(StageLayout { position, layout: update.digests.layout });
        }
    }
    let layout_at = |position: usize| {
        Ok(answers[position].update.as_ref().and_then(|update| update.variant.layout.clone()).unwrap_or_default())
    };
    for (position, errors) in programs::check(&call.session, plan, variants, &stages, &layout_at)? {
        answers[position].has_failed = true;
        answers[position].diagnostics.extend(errors);
    }
    Ok(())
}

/// `None` if a blob is lost.
fn load(call: &Call, variant: &Variant, product: Product) -> Result<Option<Update>> {
    // Both are read, since reading is what removes a damaged one.
    let code = call.engine.read_blob(product.code)?;
    let layout = call.engine.read_blob(product.layout)?;
    let (Some(code), Some(layout)) = (code, layout) else { return Ok(None) };
    let variant = shaderd_proto::Variant {
        name: Some(variant.name()),
        digest: product.code.to_string(),
        size: product.size,
        code: if code.len() <= MAX_INLINE_BYTES { code } else { Vec::new() },
        layout: Some(serde_json::from_slice(&layout).map_err(|error| Error::cache(error.into()))?),
        layout_digest: product.layout.to_string(),
    };
    Ok(Some(Update { variant, digests: digests(product) }))
}

fn digests(product: Product) -> PerFile<Digest> {
    PerFile { code: product.code, layout: product.layout }
}
