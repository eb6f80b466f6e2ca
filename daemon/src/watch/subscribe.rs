//! Subscribe: sends an engine each change to the variants that it draws with.

use prost::Message;
use shaderd_engine::project::{PerFile, Variant};
use shaderd_engine::requests::get::{self, Answers, Wanted};
use shaderd_engine::requests::{Call, Tally, Watched, usage};
use shaderd_engine::vfs::MidSave;
use shaderd_engine::{ErrorKind, Result};
use shaderd_proto::{Change, Diagnostic, SubscribeRequest, Update, VariantName};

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
    let mut watcher = Watcher::new(call.session.preferences().poll);
    let mut generation = request.generation;
    let mut reported = None;
    loop {
        let Watched { result, snapshot } = get::get(call, &wanted, MidSave::Wait);
        let mut variants = Vec::new();
        let update = match result {
            Ok(answers) => {
                variants.extend(answers.answers.iter().flatten().map(|answer| answer.variant.clone()));
                usage::record(call, &variants);
                update_from(answers, &mut wanted)
            }
            Err(error) if error.kind == ErrorKind::Cancelled => return Err(error),
            Err(error) => {
                let failed = (0..wanted.len() as u32).collect();
                Update { failed, diagnostics: vec![*error.diagnostic], ..Update::default() }
            }
        };
        let problems = Some(Problems { failed: update.failed.clone(), diagnostics: update.diagnostics.clone() });
        if !update.changes.is_empty() || problems != reported {
            generation = generation.saturating_add(1);
            reported = problems;
            split(Update { generation, ..update }).for_each(send);
        }
        call.trim_cache();
        call.engine.flush();
        if let Some(variant) = variants.first() {
            get::warm_spare_worker(call, variant, &snapshot);
        }
        watcher.wait_for_change(&snapshot, call.cancel, &|notice| tracing::warn!("{notice}"))?;
    }
}

/// Notes in `wanted` what the client will have once it has the update.
fn update_from(Answers { plan, answers }: Answers, wanted: &mut [Wanted]) -> Update {
    let failing: Vec<Variant> =
        answers.iter().flatten().filter(|answer| answer.has_failed).map(|answer| answer.variant.clone()).collect();
    let mut update = Update::default();
    let mut tally = Tally::default();
    for (position, answer) in answers.into_iter().enumerate() {
        let subscription = position as u32;
        let answer = match answer {
            Ok(answer) => answer,
            Err(unknown) => {
                update.failed.push(subscription);
                update.diagnostics.push(*unknown.diagnostic);
                continue;
            }
        };
        tally.add(position, &answer.variant, &answer.diagnostics);
        if answer.has_failed {
            update.failed.push(subscription);
        }
        let Some(get::Update { variant, digests }) = answer.update else { continue };
        // A new vertex shader with the old fragment shader may not even link.
        if failing.iter().any(|other| plan.programs.go_together(&answer.variant, other)) {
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
