//! The team cache: a tier behind the local one. An entry is the result of an action that is never run.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use tonic::{Code, Status};

use super::Remote;
use super::actions::{self, File, Messages};
use super::cas::Connection;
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
struct LoadedEntry {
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
            match self.remote.attempt(async |connection| self.download(&connection, &keys).await) {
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
        let results: Vec<_> = connection.timed(0, lookups.try_collect()).await?;
        let downloaded = connection.download(results.iter().flatten().filter_map(|file| file.digest.as_ref())).await?;
        Ok(keys.iter().zip(&results).map(|(key, files)| self.store_locally(*key, files, &downloaded)).collect())
    }

    /// Puts an entry's blobs into the local cache. `downloaded` has them by hash.
    fn store_locally(
        &self,
        key: Key,
        files: &[OutputFile],
        downloaded: &HashMap<String, Vec<u8>>,
    ) -> Option<EncodedEntry> {
        let parts: Option<Vec<_>> = files.iter().map(|file| downloaded.get(&file.digest.as_ref()?.hash)).collect();
        let Some(parts) = parts else {
            self.remote.warn("it has entries whose blobs are missing or damaged".to_owned());
            return None;
        };
        let (record, rest) = parts.split_first()?;
        let blobs = rest.iter().map(|bytes| self.cache.blobs.put(bytes).ok()).collect::<Option<_>>()?;
        self.cache.index.put(self.shared_key(key), &Shared);
        Some(Entry { record: record.to_vec(), blobs })
    }

    fn upload_queue(&self) {
        while let Some(batch) = self.next_batch() {
            self.remote.attempt(async |connection| {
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
        // Servers may refuse a result whose action and command they don't have.
        let files = loaded.iter().flat_map(|entry| entry.messages.files().chain(&entry.outputs));
        actions::upload(connection, files).await?;
        let updates = stream::iter(&loaded).map(|entry| self.update_result(connection, entry));
        connection.timed(0, updates.buffer_unordered(ENTRIES_AT_ONCE).try_collect()).await
    }

    /// Returns `None` if the local cache can't give one of the blobs.
    fn load(&self, key: Key, entry: EncodedEntry, function: Function) -> Option<LoadedEntry> {
        let mut outputs = Vec::with_capacity(1 + entry.blobs.len());
        outputs.push(File::new("", entry.record));
        for digest in entry.blobs {
            let Ok(Some(bytes)) = self.cache.blobs.get(digest) else { return None };
            outputs.push(File::new("", bytes));
        }
        Some(LoadedEntry { key, messages: messages_for(key, function), outputs })
    }

    async fn update_result(&self, connection: &Connection, entry: &LoadedEntry) -> Result<(), Status> {
        let function = connection.function;
        let output_files = entry.outputs.iter().enumerate().map(|(index, file)| OutputFile {
            path: index.to_string(),
            digest: Some(file.digest(function).clone()),
            ..Default::default()
        });
        let request = UpdateActionResultRequest {
            instance_name: connection.instance.clone(),
            action_digest: Some(entry.messages.action.digest(function).clone()),
            action_result: Some(ActionResult { output_files: output_files.collect(), ..Default::default() }),
            results_cache_policy: None,
            digest_function: function as i32,
        };
        ActionCacheClient::new(connection.channel.clone()).update_action_result(connection.request(request)).await?;
        self.cache.index.put(self.shared_key(entry.key), &Shared);
        Ok(())
    }

    /// Where the index says that this entry is shared with this server.
    fn shared_key(&self, key: Key) -> Key {
        let mut hasher = KeyHasher::new("shared");
        hasher.field(&self.remote.settings.url, self.remote.settings.instance.as_bytes());
        hasher.field("key", &key.0.0);
        hasher.finish()
    }
}

/// Returns the entry's files, or none for a miss.
async fn look_up(connection: &Connection, key: Key) -> Result<Vec<OutputFile>, Status> {
    let function = connection.function;
    let request = GetActionResultRequest {
        instance_name: connection.instance.clone(),
        action_digest: Some(messages_for(key, function).action.digest(function).clone()),
        digest_function: function as i32,
        ..Default::default()
    };
    match ActionCacheClient::new(connection.channel.clone()).get_action_result(connection.request(request)).await {
        Ok(result) => Ok(result.into_inner().output_files),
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
