//! Following variants across edits, lost connections and daemon restarts.

use std::collections::BTreeMap;
use std::time::Duration;

use shaderd_proto::{self as proto, Diagnostic, SubscribeRequest, Supplied, VariantName};
use tonic::Streaming;

use crate::daemon::Connection;
use crate::{Client, Error, Result, Shader};

const FIRST_RETRY: Duration = Duration::from_millis(20);
pub(crate) const SLOWEST_RETRY: Duration = Duration::from_secs(2);

/// Names a followed variant. Ids count from 0, in the order that variants were added.
pub type SubscriptionId = u32;

/// What changed. Apply all of it before the next draw: the stages of a program come in one update.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Update {
    /// Higher than that of every earlier update.
    pub generation: u64,
    /// Variants with new code or a new layout, by id. A variant's first code comes this way too.
    pub changes: Vec<Change>,
    /// The variants that fail now. Go on drawing with their last good code.
    pub failed: Vec<SubscriptionId>,
    /// All errors and warnings that hold now. They replace those of earlier updates.
    pub diagnostics: Vec<Diagnostic>,
}

/// New code for one variant.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Change {
    /// Which variant.
    pub id: SubscriptionId,
    /// The variant as it is now.
    pub shader: Shader,
    /// Whether the pipeline layout must be made again. True for a variant's first code.
    pub layout_changed: bool,
}

/// A set of followed variants; see [`Client::subscribe`].
pub struct Subscription {
    client: Client,
    /// Each variant with the digests that the caller has been given, which a new call need not send again.
    followed: BTreeMap<SubscriptionId, proto::Subscription>,
    next_id: SubscriptionId,
    generation: u64,
    call: Option<Call>,
}

struct Call {
    connection: Connection,
    messages: Streaming<proto::Update>,
    /// The messages of one generation so far.
    received: Option<proto::Update>,
}

impl Client {
    /// Follows these variants. Their ids are their positions.
    pub fn subscribe(&self, names: impl IntoIterator<Item = VariantName>) -> Subscription {
        let mut subscription = Subscription::new(self.clone());
        for name in names {
            subscription.add(name);
        }
        subscription
    }
}

impl Subscription {
    pub(crate) fn new(client: Client) -> Self {
        Self { client, followed: BTreeMap::new(), next_id: 0, generation: 0, call: None }
    }

    /// Follows one more variant. Its code comes with a later update.
    pub fn add(&mut self, name: VariantName) -> SubscriptionId {
        let id = self.next_id;
        self.followed.insert(id, proto::Subscription { variant: Some(name), ..Default::default() });
        self.next_id += 1;
        self.call = None;
        id
    }

    /// From now on, builds a followed variant with these sources from memory, in place of any earlier ones.
    pub fn supply(&mut self, id: SubscriptionId, supplied: Supplied) {
        if let Some(followed) = self.followed.get_mut(&id) {
            followed.supplied = Some(supplied);
            self.call = None;
        }
    }

    /// Stops following a variant.
    pub fn remove(&mut self, id: SubscriptionId) {
        if self.followed.remove(&id).is_some() {
            self.call = None;
        }
    }

    /// Waits for the next update. While the daemon can't be reached, it keeps trying.
    ///
    /// It fails if the daemon refuses the subscription or can't be started; it may then be called again.
    /// It is cancel-safe: dropping the future loses no update.
    pub async fn next(&mut self) -> Result<Update> {
        let mut delay = FIRST_RETRY;
        loop {
            let error = match self.receive().await {
                Ok(update) => return Ok(update),
                Err(error) => error,
            };
            self.call = None;
            if !matches!(error, Error::Connection(_)) {
                return Err(error);
            }
            self.client.disconnect().await;
            tokio::time::sleep(delay).await;
            delay = SLOWEST_RETRY.min(delay * 2);
        }
    }

    /// An update that reports `error` for every variant.
    pub(crate) fn failure(&mut self, error: Error) -> Update {
        self.generation += 1;
        let failed = self.followed.keys().copied().collect();
        Update { generation: self.generation, changes: Vec::new(), failed, diagnostics: vec![error.into()] }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.followed.is_empty()
    }

    async fn receive(&mut self) -> Result<Update> {
        let call = match &mut self.call {
            Some(call) => call,
            none => {
                let request = SubscribeRequest {
                    project: Some(self.client.config.project.clone()),
                    subscriptions: self.followed.values().cloned().collect(),
                    generation: self.generation,
                };
                none.insert(Call::start(&self.client, request).await?)
            }
        };
        let received = whole_generation(&mut call.messages, &mut call.received).await?;

        let ids: Vec<SubscriptionId> = self.followed.keys().copied().collect();
        let id = |position: &u32| ids.get(*position as usize).copied();
        let mut completed = Vec::new();
        for change in &received.changes {
            let (Some(id), Some(variant)) = (id(&change.subscription), change.variant.clone()) else { continue };
            let layout_digest = variant.layout_digest.clone();
            let shader = Shader::complete(variant, Vec::new(), &mut call.connection).await?;
            completed.push((Change { id, shader, layout_changed: change.layout_changed }, layout_digest));
        }

        // Nothing waits from here on, so the update is either returned or still to come.
        let mut update = Update {
            generation: received.generation,
            changes: Vec::with_capacity(completed.len()),
            failed: received.failed.iter().filter_map(id).collect(),
            diagnostics: received.diagnostics.clone(),
        };
        self.generation = update.generation;
        call.received = None;
        for (change, layout_digest) in completed {
            if let Some(followed) = self.followed.get_mut(&change.id) {
                followed.digest = change.shader.digest.clone();
                followed.layout_digest = layout_digest;
            }
            update.changes.push(change);
        }
        Ok(update)
    }
}

impl Call {
    async fn start(client: &Client, request: SubscribeRequest) -> Result<Self> {
        let mut connection = client.connection().await?;
        let messages = connection.subscribe(request).await?.into_inner();
        Ok(Self { connection, messages, received: None })
    }
}

/// Joins messages until a generation is whole. They gather in `received`, so that cancelling this loses none.
async fn whole_generation<'a>(
    messages: &mut Streaming<proto::Update>,
    received: &'a mut Option<proto::Update>,
) -> Result<&'a proto::Update> {
    while received.as_ref().is_none_or(|update| update.more) {
        let mut message = messages.message().await?.ok_or_else(|| Error::Connection("it ended the call".to_owned()))?;
        if let Some(earlier) = received.take() {
            message.changes.splice(..0, earlier.changes);
        }
        *received = Some(message);
    }
    Ok(received.as_ref().expect("the loop ends only after a message"))
}
