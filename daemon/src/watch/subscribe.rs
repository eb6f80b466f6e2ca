//! Subscribe: sends an engine each change to the variants that it draws with.

use std::collections::BTreeMap;
use std::sync::Arc;

use prost::Message;
use shaderd_engine::Result;
use shaderd_engine::project::{PerFile, Plan, Variant};
use shaderd_engine::requests::get::{self, Answer, Answers, Wanted};
use shaderd_engine::requests::supplied::{self, Given};
use shaderd_engine::requests::{Call, Tally, Watched, usage};
use shaderd_engine::vfs::{MidSave, Snapshot};
use shaderd_proto::{Change, Diagnostic, SubscribeRequest, Subscription, Update, VariantName};

use super::watcher::Watcher;

/// With one more change of up to 1 MiB of code, a message stays under gRPC's usual limit of 4 MiB.
const SPLIT_AT_BYTES: usize = 1 << 20;

/// What an update says besides its changes. It is only sent again if it differs.
#[derive(PartialEq)]
struct Problems {
    failed: Vec<u32>,
    diagnostics: Vec<Diagnostic>,
}

/// Runs until it is cancelled. Every fault of the project is sent as a diagnostic, since an edit may mend it.
pub fn subscribe(call: &Call, request: &SubscribeRequest, send: &dyn Fn(Update)) -> Result<()> {
    let unnamed = VariantName::default();
    let mut wanted = Vec::new();
    for subscription in &request.subscriptions {
        let held = PerFile { code: subscription.digest.parse().ok(), layout: subscription.layout_digest.parse().ok() };
        wanted.push(Wanted { name: subscription.variant.as_ref().unwrap_or(&unnamed), held });
    }
    let decode = |subscription: &Subscription| Some(Given::new(call, subscription.supplied.as_ref()?));
    let given: Vec<Option<Result<Given>>> = request.subscriptions.iter().map(decode).collect();
    let mut watcher = Watcher::new(call.session.preferences().poll);
    let mut generation = request.generation;
    let mut reported = None;
    loop {
        let round = Round::run(call, &wanted, &given);
        call.cancel.check()?;
        let Round { answers, plan, snapshots, first_compiled } = round;
        let update = update_from(answers, plan.as_deref(), &mut wanted);
        let problems = Some(Problems { failed: update.failed.clone(), diagnostics: update.diagnostics.clone() });
        if !update.changes.is_empty() || problems != reported {
            generation = generation.saturating_add(1);
            reported = problems;
            split(Update { generation, ..update }).for_each(send);
        }
        call.trim_cache();
        call.engine.flush();
        if let Some((variant, snapshot)) = &first_compiled {
            get::warm_spare_worker(call, variant, &snapshots[*snapshot]);
        }
        watcher.wait_for_change(&snapshots, call.cancel, &|notice| tracing::warn!("{notice}"))?;
    }
}

/// One look at every subscription.
#[derive(Default)]
struct Round {
    /// The last answer for each subscription, by its position.
    answers: BTreeMap<usize, Result<Answer>>,
    /// The plan of the subscriptions with no supplied sources.
    plan: Option<Arc<Plan>>,
    snapshots: Vec<Snapshot>,
    /// A variant, and the place of the snapshot that has its source.
    first_compiled: Option<(Variant, usize)>,
}

impl Round {
    fn run(call: &Call, wanted: &[Wanted], given: &[Option<Result<Given>>]) -> Self {
        let mut round = Self::default();
        let mut from_disk = Vec::new();
        let mut with_sources = Vec::new();
        for (position, given) in given.iter().enumerate() {
            match given {
                None => from_disk.push(position),
                Some(Ok(given)) => with_sources.push((position, (given, wanted[position]))),
                Some(Err(error)) => round.answers.extend([(position, Err(error.clone()))]),
            }
        }
        if !from_disk.is_empty() {
            let plain = Vec::from_iter(from_disk.iter().map(|position| wanted[*position]));
            let Watched { result, snapshot } = get::get(call, &plain, MidSave::Wait);
            if let Ok(Answers { plan, answers }) = &result {
                usage::record(call, answers.iter().flatten().map(|answer| &answer.variant));
                round.plan = Some(plan.clone());
            }
            round.add(&from_disk, result, vec![snapshot]);
        }
        let (positions, requests): (Vec<usize>, Vec<_>) = with_sources.into_iter().unzip();
        for (position, outcome) in positions.into_iter().zip(supplied::get_each(call, &requests, MidSave::Wait)) {
            round.add(&[position], outcome.result, outcome.snapshots);
        }
        round
    }

    fn add(&mut self, positions: &[usize], result: Result<Answers>, snapshots: Vec<Snapshot>) {
        self.snapshots.extend(snapshots);
        let answers = match result {
            Ok(answers) => answers.answers,
            Err(error) => positions.iter().map(|_| Err(error.clone())).collect(),
        };
        if self.first_compiled.is_none() {
            self.first_compiled =
                answers.iter().flatten().next().map(|first| (first.variant.clone(), self.snapshots.len() - 1));
        }
        self.answers.extend(positions.iter().copied().zip(answers));
    }
}

/// Notes in `wanted` what the client will have once it has the update.
fn update_from(answers: BTreeMap<usize, Result<Answer>>, plan: Option<&Plan>, wanted: &mut [Wanted]) -> Update {
    let failing: Vec<Variant> =
        answers.values().flatten().filter(|answer| answer.has_failed).map(|answer| answer.variant.clone()).collect();
    let mut update = Update::default();
    let mut tally = Tally::default();
    for (position, answer) in answers {
        let subscription = position as u32;
        let answer = match answer {
            Ok(answer) => answer,
            Err(unknown) => {
                update.failed.push(subscription);
                if !update.diagnostics.contains(&unknown.diagnostic) {
                    update.diagnostics.push(*unknown.diagnostic);
                }
                continue;
            }
        };
        tally.add(position, &answer.variant, &answer.diagnostics);
        if answer.has_failed {
            update.failed.push(subscription);
        }
        let Some(get::Update { variant, digests }) = answer.update else { continue };
        // A new vertex shader with the old fragment shader may not even link.
        if plan.is_some_and(|plan| failing.iter().any(|other| plan.programs.go_together(&answer.variant, other))) {
            continue;
        }
        let held = &mut wanted[position].held;
        let layout_changed = held.layout != Some(digests.layout);
        update.changes.push(Change { subscription, variant: Some(variant), layout_changed });
        *held = digests.map(Some);
    }
    update.diagnostics.extend(tally.finish());
    update
}

/// The last message has the failures and diagnostics.
fn split(mut update: Update) -> impl Iterator<Item = Update> {
    let mut parts = Vec::new();
    let mut bytes = 0;
    for change in std::mem::take(&mut update.changes) {
        if bytes > SPLIT_AT_BYTES {
            let changes = std::mem::take(&mut update.changes);
            parts.push(Update { generation: update.generation, changes, more: true, ..Update::default() });
            bytes = 0;
        }
        bytes += change.encoded_len();
        update.changes.push(change);
    }
    parts.into_iter().chain([update])
}
