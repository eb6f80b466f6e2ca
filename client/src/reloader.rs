//! The client for a frame loop.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use shaderd_proto::{Supplied, VariantName};
use tokio::runtime::Runtime;
use tokio::sync::mpsc;

use crate::subscription::SLOWEST_RETRY;
use crate::{Client, Config, Result, Shader, ShaderSource, Subscription, SubscriptionId, Update};

/// Gets and follows variants on a thread of its own. Don't use it inside an async runtime; use [`Client`] there.
pub struct Reloader {
    client: Client,
    commands: mpsc::UnboundedSender<Command>,
    next_id: Mutex<SubscriptionId>,
    unpolled: Arc<Mutex<Option<Update>>>,
    runtime: Runtime,
}

enum Command {
    Add(Vec<VariantName>),
    AddWith(VariantName, Supplied),
    Supply(SubscriptionId, Supplied),
    Remove(SubscriptionId),
}

impl Command {
    fn apply(self, subscription: &mut Subscription) {
        match self {
            Self::Add(names) => {
                for name in names {
                    subscription.add(name);
                }
            }
            Self::AddWith(name, supplied) => {
                let id = subscription.add(name);
                subscription.supply(id, supplied);
            }
            Self::Supply(id, supplied) => subscription.supply(id, supplied),
            Self::Remove(id) => subscription.remove(id),
        }
    }
}

impl Reloader {
    /// Finds the daemon, or starts it. Blocks until it answers.
    pub fn open(config: Config) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .thread_name("shaderd")
            .enable_all()
            .build()?;
        let client = runtime.block_on(Client::connect(config))?;
        let (commands, inbox) = mpsc::unbounded_channel();
        let unpolled = Arc::default();
        runtime.spawn(follow(client.subscribe([]), inbox, Arc::clone(&unpolled)));
        Ok(Self { client, commands, next_id: Mutex::new(0), unpolled, runtime })
    }

    /// A variant as its sources are now. Blocks while it is compiled.
    pub fn get(&self, name: &VariantName) -> Result<Shader> {
        self.runtime.block_on(self.client.get(name))
    }

    /// The same, with sources from memory. The shader's name may then be the path of one of those.
    pub fn get_with(&self, name: &VariantName, supplied: &Supplied) -> Result<Shader> {
        self.runtime.block_on(self.client.get_with(name, supplied))
    }

    /// Follows these variants, and returns their ids. It does not block: their code comes by [`Reloader::poll`].
    /// Pass a program's stages in one call, so that their first code comes together too.
    pub fn subscribe(&self, names: impl IntoIterator<Item = VariantName>) -> Range<SubscriptionId> {
        let names = Vec::from_iter(names);
        self.add(names.len() as u32, Command::Add(names))
    }

    /// Follows a variant that is built with sources from memory. An edit to a header on the disk reloads it.
    pub fn subscribe_with(&self, name: VariantName, supplied: Supplied) -> SubscriptionId {
        self.add(1, Command::AddWith(name, supplied)).start
    }

    /// From now on, builds a followed variant with these sources, in place of any earlier ones. It does not block.
    /// An id that is not followed is ignored.
    pub fn supply(&self, id: SubscriptionId, supplied: Supplied) {
        let _ = self.commands.send(Command::Supply(id, supplied));
    }

    fn add(&self, count: u32, command: Command) -> Range<SubscriptionId> {
        let mut next_id = lock(&self.next_id);
        let ids = *next_id..*next_id + count;
        *next_id = ids.end;
        let _ = self.commands.send(command);
        ids
    }

    /// Stops following a variant. A change that was already on its way may still come.
    pub fn unsubscribe(&self, id: SubscriptionId) {
        let _ = self.commands.send(Command::Remove(id));
    }

    /// All that has changed since the last call, as one update. It never blocks.
    pub fn poll(&self) -> Option<Update> {
        self.unpolled.try_lock().ok()?.take()
    }
}

impl ShaderSource for Reloader {
    fn get(&self, name: &VariantName) -> Result<Shader> {
        self.get(name)
    }
}

async fn follow(
    mut subscription: Subscription,
    mut inbox: mpsc::UnboundedReceiver<Command>,
    unpolled: Arc<Mutex<Option<Update>>>,
) {
    let mut reported_failure = None;
    loop {
        let next = tokio::select! {
            biased;
            command = inbox.recv() => {
                let Some(command) = command else { return };
                command.apply(&mut subscription);
                reported_failure = None;
                continue;
            }
            next = subscription.next(), if !subscription.is_empty() => next,
        };
        let failure = next.as_ref().err().map(ToString::to_string);
        if failure.is_none() || failure != reported_failure {
            let update = next.unwrap_or_else(|error| subscription.failure(error));
            let mut slot = lock(&unpolled);
            *slot = Some(merge(slot.take(), update));
        }
        reported_failure = failure;
        if reported_failure.is_some() {
            tokio::time::sleep(SLOWEST_RETRY).await;
        }
    }
}

/// Keeps one change for each variant, so that a paused engine costs no more memory with each edit.
fn merge(older: Option<Update>, newer: Update) -> Update {
    let mut changes: BTreeMap<_, _> =
        older.into_iter().flat_map(|update| update.changes).map(|change| (change.id, change)).collect();
    for mut change in newer.changes {
        change.layout_changed |= changes.get(&change.id).is_some_and(|skipped| skipped.layout_changed);
        changes.insert(change.id, change);
    }
    Update { changes: changes.into_values().collect(), ..newer }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
