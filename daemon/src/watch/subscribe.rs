//! Subscribe: sends an engine each change to the variants that it draws with.

use prost::Message;
use shaderd_proto::{Change, Diagnostic, SubscribeRequest, Update, VariantName};

use super::watcher::Watcher;
use crate::engine::{Call, Fetched, Have, Tally};
use crate::error::{Kind, Result};
use crate::files::Patience;
use crate::plan::{Plan, Variant};

/// With one more change of up to 1 MiB of code, a message stays under gRPC's usual limit of 4 MiB.
const SPLIT_AT_BYTES: usize = 1 << 20;

/// Runs until it is cancelled. Every fault of the project is sent as a diagnostic, since an edit may mend it.
pub fn subscribe(call: &Call, request: &SubscribeRequest, send: &dyn Fn(Update)) -> Result<()> {
    let unnamed = VariantName::default();
    let mut wanted: Vec<(&VariantName, Have)> = (request.subscriptions.iter())
        .map(|each| {
            (each.variant.as_ref().unwrap_or(&unnamed), [each.digest.parse().ok(), each.layout_digest.parse().ok()])
        })
        .collect();
    let (mut watcher, mut generation) = (Watcher::new(call.session.settings().poll), request.generation);
    let mut reported: Option<(Vec<u32>, Vec<Diagnostic>)> = None;
    loop {
        let (answers, snapshot) = call.fetch(&wanted, Patience::WaitForSaves);
        let (update, variants) = match answers {
            Ok((plan, answers)) => {
                let variants: Vec<Variant> = answers.iter().flatten().map(|fetched| fetched.variant.clone()).collect();
                call.record_usage(&variants);
                (update_from(&plan, answers, &mut wanted), variants)
            }
            Err(error) if error.kind == Kind::Cancelled => return Err(error),
            Err(error) => {
                let failed = (0..wanted.len() as u32).collect();
                (Update { failed, diagnostics: vec![*error.diagnostic], ..Update::default() }, Vec::new())
            }
        };
        let state = Some((update.failed.clone(), update.diagnostics.clone()));
        if !update.changes.is_empty() || state != reported {
            (generation, reported) = (generation.saturating_add(1), state);
            split(Update { generation, ..update }).for_each(send);
        }
        call.trim_cache();
        call.engine.cache.index.flush();
        variants.first().inspect(|variant| call.warm_spare_worker(variant, &snapshot));
        watcher.wait_for_change(&snapshot, call.cancel, &|notice| tracing::warn!("{notice}"))?;
    }
}

/// Notes in `wanted` what the client will have once it has the update.
fn update_from(plan: &Plan, answers: Vec<Result<Fetched>>, wanted: &mut [(&VariantName, Have)]) -> Update {
    let failing: Vec<Variant> =
        answers.iter().flatten().filter(|fetched| fetched.failed).map(|fetched| fetched.variant.clone()).collect();
    let (mut update, mut tally) = (Update::default(), Tally::default());
    for (position, answer) in answers.into_iter().enumerate() {
        let subscription = position as u32;
        let fetched = match answer {
            Ok(fetched) => fetched,
            Err(unknown) => {
                update.failed.push(subscription);
                update.diagnostics.push(*unknown.diagnostic);
                continue;
            }
        };
        tally.add(position, &fetched.variant, &fetched.diagnostics);
        update.failed.extend(fetched.failed.then_some(subscription));
        // A new vertex shader with the old fragment shader may not even link.
        let is_held_back = || failing.iter().any(|other| plan.programs.go_together(&fetched.variant, other));
        if let Some((variant, has)) = fetched.update.filter(|_| !is_held_back()) {
            let had = std::mem::replace(&mut wanted[position].1, has);
            update.changes.push(Change { subscription, variant: Some(variant), layout_changed: had[1] != has[1] });
        }
    }
    update.diagnostics.extend(tally.finish());
    update
}

/// The last message has the failures and diagnostics.
fn split(mut update: Update) -> impl Iterator<Item = Update> {
    let (mut parts, mut bytes) = (Vec::new(), 0);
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
