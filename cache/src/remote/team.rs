//! The team cache: a tier behind the local one. An entry is the result of an action that is never run.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use tonic::{Code, Status};

use super::actions::{self, File, Messages, output_at};
use super::connection::Connection;
use super::{Remote, Work};
use crate::reapi::action_cache_client::ActionCacheClient;
use crate::reapi::{
    ActionResult, Command, Directory, Function, GetActionResultRequest, OutputFile, UpdateActionResultRequest,
};
use crate::{Cache, Digest, Key, KeyHasher, Record, lock};

/// The API has no batched look-up, so they are overlapped. This also bounds the blobs held in memory.
const ENTRIES_AT_ONCE: usize = 400;
/// Gathers uploads into batches.
const LINGER: Duration = Duration::from_millis(250);

/// A small record, and blobs of the local cache.
#[derive(Clone)]
pub struct Entry<R> {
    pub record: R,
    pub blobs: Vec<Digest>,
}

type EncodedEntry = Entry<Vec<u8>>;

/// Says that an entry has gone to or come from one server.
#[derive(Serialize, Deserialize)]
struct Shared;

impl Record for Shared {
    const KIND: &'static str = "shared";
    const VERSION: u32 = 1;
}

pub struct Team {
    pub remote: Arc<Remote>,
    cache: Arc<Cache>,
    uploads: Mutex<Uploads>,
    changed: Condvar,
}

#[derive(Default)]
struct Uploads {
    queue: Vec<(Key, EncodedEntry)>,
    is_running: bool,
    is_awaited: bool,
}

/// An entry that is ready to upload.
pub(super) struct LoadedEntry {
    key: Key,
    messages: Messages,
    /// The record comes first, and then the blobs.
    outputs: Vec<Arc<File>>,
}

impl Team {
    pub fn new(remote: Arc<Remote>, cache: Arc<Cache>) -> Arc<Self> {
        Self { remote, cache, uploads: Mutex::default(), changed: Condvar::new() }.into()
    }

    /// Each key's entry, with its blobs now in the local cache.
    pub fn fetch<R: Record>(&self, keys: &[Key]) -> Vec<Option<Entry<R>>> {
        let decode =
            |Entry { record, blobs }: EncodedEntry| Some(Entry { record: postcard::from_bytes(&record).ok()?, blobs });
        let mut entries = Vec::with_capacity(keys.len());
        for keys in keys.chunks(ENTRIES_AT_ONCE) {
            let keys: Vec<Key> = keys.iter().map(|key| key.for_record::<R>()).collect();
            match self.remote.attempt(Work::Any, async |connection| self.download(&connection, &keys).await) {
                Some(downloaded) => entries.extend(downloaded.into_iter().map(|entry| entry.and_then(decode))),
                None => entries.extend(keys.iter().map(|_| None)),
            }
        }
        entries
    }

    /// Whether this entry has gone to or come from the server.
    pub fn is_shared<R: Record>(&self, key: Key) -> bool {
        self.cache.index.get::<Shared>(self.shared_key(key.for_record::<R>())).is_some()
    }

    /// Uploads in the background.
    pub fn publish<R: Record>(self: &Arc<Self>, key: Key, entry: Entry<R>) {
        let encoded = Entry { record: crate::encode(&entry.record), blobs: entry.blobs };
        let mut uploads = lock(&self.uploads);
        uploads.queue.push((key.for_record::<R>(), encoded));
        if !uploads.is_running {
            let this = self.clone();
            uploads.is_running = std::thread::Builder::new().spawn(move || this.upload_queue()).is_ok();
        }
    }

    /// Waits until every upload has ended, one way or the other.
    pub fn flush(&self) {
        let mut uploads = lock(&self.uploads);
        uploads.is_awaited = uploads.is_running;
        self.changed.notify_all();
        drop(self.changed.wait_while(uploads, |uploads| uploads.is_running));
    }

    async fn download(&self, connection: &Connection, keys: &[Key]) -> Result<Vec<Option<EncodedEntry>>, Status> {
        let lookups = stream::iter(keys).map(|key| look_up(connection, *key)).buffered(ENTRIES_AT_ONCE);
        let results = self.keep_what_was_found(lookups.collect().await)?;
        let downloaded = connection.download(results.iter().flatten().filter_map(|file| file.digest.as_ref())).await?;
        Ok(keys.iter().zip(&results).map(|(key, files)| self.store_locally(*key, files, &downloaded)).collect())
    }

    /// A look-up that has failed is a miss. Only if all have failed is the server at fault.
    fn keep_what_was_found(
        &self,
        results: Vec<Result<Vec<OutputFile>, Status>>,
    ) -> Result<Vec<Vec<OutputFile>>, Status> {
        if let Some(status) = results.iter().find_map(|result| result.as_ref().err()) {
            if results.iter().all(Result::is_err) {
                return Err(status.clone());
            }
            self.remote.warn(&format!("a look-up failed: {}", self.remote.describe(status)));
        }
        Ok(results.into_iter().map(Result::unwrap_or_default).collect())
    }

    /// Puts an entry's blobs into the local cache. `downloaded` has them by hash.
    fn store_locally(
        &self,
        key: Key,
        files: &[OutputFile],
        downloaded: &HashMap<String, Vec<u8>>,
    ) -> Option<EncodedEntry> {
        let part = |index: usize| downloaded.get(&output_at(files, &index.to_string())?.hash);
        let parts: Option<Vec<_>> = (0..files.len()).map(part).collect();
        let Some(parts) = parts else {
            self.remote.warn("it has entries whose blobs are missing or damaged");
            return None;
        };
        let (record, rest) = parts.split_first()?;
        let blobs = rest.iter().map(|bytes| self.cache.blobs.put(bytes).ok()).collect::<Option<_>>()?;
        self.cache.index.put(self.shared_key(key), &Shared);
        Some(Entry { record: record.to_vec(), blobs })
    }

    fn upload_queue(&self) {
        while let Some(batch) = self.next_batch() {
            self.remote.attempt(Work::Upload, async |connection| {
                if !connection.may_write {
                    return Ok(());
                }
                self.upload(&connection, batch).await
            });
        }
    }

    /// Takes the newest entries, one for each key. If there are none, it notes that the uploads have ended.
    fn next_batch(&self) -> Option<Vec<(Key, EncodedEntry)>> {
        let is_filling = |uploads: &mut Uploads| !uploads.is_awaited && uploads.queue.len() < ENTRIES_AT_ONCE;
        let waited = self.changed.wait_timeout_while(lock(&self.uploads), LINGER, is_filling);
        let (mut uploads, _) = waited.unwrap_or_else(PoisonError::into_inner);
        if uploads.queue.is_empty() {
            uploads.is_running = false;
            uploads.is_awaited = false;
            self.changed.notify_all();
            return None;
        }
        let start = uploads.queue.len().saturating_sub(ENTRIES_AT_ONCE);
        let mut seen = HashSet::new();
        Some(uploads.queue.drain(start..).rev().filter(|(key, _)| seen.insert(*key)).collect())
    }

    async fn upload(&self, connection: &Connection, batch: Vec<(Key, EncodedEntry)>) -> Result<(), Status> {
        let loaded: Vec<_> =
            batch.into_iter().filter_map(|(key, entry)| self.load(key, entry, connection.function)).collect();
        actions::upload(connection, loaded.iter().flat_map(LoadedEntry::files)).await?;
        let updates = stream::iter(&loaded).map(async |entry| {
            entry.update_result(connection).await?;
            self.cache.index.put(self.shared_key(entry.key), &Shared);
            Ok(())
        });
        updates.buffer_unordered(ENTRIES_AT_ONCE).try_collect().await
    }

    /// Returns `None` if the local cache can't give one of the blobs.
    fn load(&self, key: Key, entry: EncodedEntry, function: Function) -> Option<LoadedEntry> {
        let mut outputs = Vec::with_capacity(1 + entry.blobs.len());
        outputs.push(File::new("", entry.record));
        for digest in entry.blobs {
            let Ok(Some(bytes)) = self.cache.blobs.get(digest) else { return None };
            outputs.push(File::new("", bytes));
        }
        Some(LoadedEntry::new(key, outputs, function))
    }

    /// Where the index says that this entry is shared with this server.
    fn shared_key(&self, key: Key) -> Key {
        let mut hasher = KeyHasher::new("shared");
        hasher.field(&self.remote.settings.url, self.remote.settings.instance.as_bytes());
        hasher.field("key", &key.0.0);
        hasher.finish()
    }
}

impl LoadedEntry {
    pub fn new(key: Key, outputs: Vec<Arc<File>>, function: Function) -> Self {
        Self { key, messages: messages_for(key, function), outputs }
    }

    /// Servers may refuse a result whose action and command they don't have.
    pub fn files(&self) -> impl Iterator<Item = &Arc<File>> {
        self.messages.files().chain(&self.outputs)
    }

    /// Its files must be there already.
    pub async fn update_result(&self, connection: &Connection) -> Result<(), Status> {
        let Connection { server, function, .. } = connection;
        let output_files = self.outputs.iter().enumerate().map(|(index, file)| OutputFile {
            path: index.to_string(),
            digest: Some(file.digest(*function).clone()),
            ..Default::default()
        });
        let request = UpdateActionResultRequest {
            instance_name: server.instance.clone(),
            action_digest: Some(self.messages.action.digest(*function).clone()),
            action_result: Some(ActionResult { output_files: output_files.collect(), ..Default::default() }),
            results_cache_policy: None,
            digest_function: *function as i32,
        };
        let update = async || {
            ActionCacheClient::new(server.channel()).update_action_result(server.request(request.clone())).await
        };
        server.ask(update).await.map(drop)
    }
}

/// Returns the entry's files, or none for a miss.
pub(super) async fn look_up(connection: &Connection, key: Key) -> Result<Vec<OutputFile>, Status> {
    let Connection { server, function, .. } = connection;
    let request = GetActionResultRequest {
        instance_name: server.instance.clone(),
        action_digest: Some(messages_for(key, *function).action.digest(*function).clone()),
        digest_function: *function as i32,
        ..Default::default()
    };
    let ask =
        async || ActionCacheClient::new(server.channel()).get_action_result(server.request(request.clone())).await;
    match server.ask(ask).await {
        Ok(result) => Ok(result.output_files),
        Err(status) if status.code() == Code::NotFound => Ok(Vec::new()),
        Err(status) => Err(status),
    }
}

/// Describes the action that stands for a key.
fn messages_for(key: Key, function: Function) -> Messages {
    let command = Command {
        arguments: vec!["shaderd".to_owned(), key.0.to_string()],
        output_paths: ["0", "1", "2"].map(String::from).into(),
        ..Command::default()
    };
    Messages::encode(function, &command, &Directory::default(), Default::default())
}
