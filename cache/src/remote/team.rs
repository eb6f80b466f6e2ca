//! The team cache: a tier behind the local one. An entry is the result of an action that is never run.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use tonic::{Code, Status};

use super::actions::{Messages, output_at};
use super::cas::File;
use super::connection::Connection;
use super::presence::{Knowledge, Presence};
use super::{Remote, Traffic};
use crate::reapi::action_cache_client::ActionCacheClient;
use crate::reapi::{
    self, ActionResult, Command, Directory, Function, GetActionResultRequest, OutputFile, UpdateActionResultRequest,
};
use crate::{Cache, Digest, Key, Record, lock};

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

/// An entry that is waiting to be uploaded.
struct QueuedUpload {
    key: Key,
    /// The key that the server has it under.
    server_key: Key,
    entry: EncodedEntry,
}

pub struct Team {
    pub remote: Arc<Remote>,
    pub knowledge: Knowledge,
    cache: Arc<Cache>,
    uploads: Mutex<Uploads>,
    changed: Condvar,
}

#[derive(Default)]
struct Uploads {
    queue: Vec<QueuedUpload>,
    is_running: bool,
    is_awaited: bool,
}

/// An entry that is ready to upload.
pub(super) struct LoadedEntry {
    messages: Messages,
    /// The record comes first, and then the blobs.
    outputs: Vec<Arc<File>>,
}

impl Team {
    pub fn new(remote: Arc<Remote>, cache: Arc<Cache>) -> Arc<Self> {
        Self { remote, knowledge: Knowledge::default(), cache, uploads: Mutex::default(), changed: Condvar::new() }
            .into()
    }

    /// Each key's entry, with its blobs now in the local cache. One that is not whole is a miss.
    pub fn fetch<R: Record>(&self, keys: &[Key], is_whole: impl Fn(&Entry<R>) -> bool) -> Vec<Option<Entry<R>>> {
        let checked = |(key, downloaded): (&Key, Option<EncodedEntry>)| {
            let Entry { record, blobs } = downloaded?;
            let entry = decode(*key, &record).map(|record| Entry { record, blobs }).filter(&is_whole);
            match entry {
                Some(_) => self.knowledge.note([*key], Presence::There),
                None => self.remote.warn("it has entries that are damaged"),
            }
            entry
        };
        let mut entries = Vec::with_capacity(keys.len());
        for keys in keys.chunks(ENTRIES_AT_ONCE) {
            match self.remote.attempt(Traffic::Any, async |connection| self.download::<R>(&connection, keys).await) {
                Some(downloaded) => entries.extend(keys.iter().zip(downloaded).map(checked)),
                None => entries.extend(keys.iter().map(|_| None)),
            }
        }
        entries
    }

    /// Notes in [`Self::knowledge`] which of these entries the server lacks, and downloads no blob for that. `is_whole` gets
    /// the sizes of an entry's blobs. Returns false if the server can't be asked, or would take no upload.
    pub fn audit<R: Record>(&self, keys: &[Key], is_whole: impl Fn(&R, &[u64]) -> bool) -> bool {
        let find_lacking = async |connection: Connection| match connection.may_write {
            true => lacking(&connection, keys, is_whole).await.map(Some),
            false => Ok(None),
        };
        let lacking = self.remote.attempt(Traffic::Upload, find_lacking).flatten();
        lacking.map(|lacking| self.knowledge.note(lacking, Presence::Lacking)).is_some()
    }

    /// Uploads in the background.
    pub fn publish<R: Record>(self: &Arc<Self>, key: Key, entry: Entry<R>) {
        let entry = Entry { record: crate::encode(&(key, &entry.record)), blobs: entry.blobs };
        self.knowledge.note([key], Presence::Uploading);
        let mut uploads = lock(&self.uploads);
        uploads.queue.push(QueuedUpload { key, server_key: key.for_record::<R>(), entry });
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

    async fn download<R: Record>(
        &self,
        connection: &Connection,
        keys: &[Key],
    ) -> Result<Vec<Option<EncodedEntry>>, Status> {
        let results = self.keep_what_was_found(look_up_all::<R>(connection, keys).await)?;
        let downloaded = connection.download(results.iter().flatten().filter_map(|file| file.digest.as_ref())).await?;
        Ok(results.iter().map(|files| self.store_locally(files, &downloaded)).collect())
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
    fn store_locally(&self, files: &[OutputFile], downloaded: &HashMap<String, Vec<u8>>) -> Option<EncodedEntry> {
        let parts: Option<Vec<_>> =
            parts_of(files).and_then(|parts| parts.iter().map(|part| downloaded.get(&part.hash)).collect());
        let Some(parts) = parts else {
            self.remote.warn("it has entries whose blobs are missing or damaged");
            return None;
        };
        let (record, rest) = parts.split_first()?;
        let blobs = rest.iter().map(|bytes| self.cache.blobs.put(bytes).ok()).collect::<Option<_>>()?;
        Some(Entry { record: record.to_vec(), blobs })
    }

    fn upload_queue(&self) {
        while let Some(batch) = self.next_batch() {
            let keys = Vec::from_iter(batch.iter().map(|queued| queued.key));
            let uploaded = self.remote.attempt(Traffic::Upload, async |connection| {
                if !connection.may_write {
                    return Ok(());
                }
                self.upload(&connection, batch).await
            });
            match uploaded {
                Some(()) => self.knowledge.note(keys, Presence::There),
                None => self.knowledge.forget(keys),
            }
        }
    }

    /// Takes the newest entries, one for each key. If there are none, it notes that the uploads have ended.
    fn next_batch(&self) -> Option<Vec<QueuedUpload>> {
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
        Some(uploads.queue.drain(start..).rev().filter(|queued| seen.insert(queued.server_key)).collect())
    }

    async fn upload(&self, connection: &Connection, batch: Vec<QueuedUpload>) -> Result<(), Status> {
        let load = |queued: QueuedUpload| self.load(queued.server_key, queued.entry, connection.function);
        let loaded = Vec::from_iter(batch.into_iter().filter_map(load));
        connection.upload(loaded.iter().flat_map(LoadedEntry::files)).await?;
        let updates = stream::iter(&loaded).map(|entry| entry.update_result(connection));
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
}

impl LoadedEntry {
    pub fn new(key: Key, outputs: Vec<Arc<File>>, function: Function) -> Self {
        Self { messages: messages_for(key, function), outputs }
    }

    /// Servers may refuse a result whose action and command they don't have.
    pub fn files(&self) -> impl Iterator<Item = &Arc<File>> {
        self.messages.files().chain(&self.outputs)
    }

    /// Stores the entry in the action cache. Its files must have been uploaded.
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

/// A record comes after its key, so that one which a server has put under another key is not believed.
fn decode<R: Record>(key: Key, bytes: &[u8]) -> Option<R> {
    let (own_key, record): (Key, R) = postcard::from_bytes(bytes).ok()?;
    (own_key == key).then_some(record)
}

/// The keys whose entries are missing, or would be of no use to a reader.
async fn lacking<R: Record>(
    connection: &Connection,
    keys: &[Key],
    is_whole: impl Fn(&R, &[u64]) -> bool,
) -> Result<Vec<Key>, Status> {
    let results: Vec<_> = look_up_all::<R>(connection, keys).await.into_iter().collect::<Result<_, _>>()?;
    let entries = Vec::from_iter(results.iter().map(|files| parts_of(files).unwrap_or_default()));
    let records = connection.download(entries.iter().filter_map(|parts| parts.first().copied()));
    let missing = connection.missing(entries.iter().flat_map(|parts| parts.iter().skip(1).copied()));
    let (records, missing) = futures_util::future::try_join(records, missing).await?;
    let is_usable = |key: Key, parts: &[&reapi::Digest]| {
        let Some((record, blobs)) = parts.split_first() else { return false };
        let sizes = Vec::from_iter(blobs.iter().map(|blob| blob.size_bytes as u64));
        let record = records.get(&record.hash).and_then(|bytes| decode(key, bytes));
        record.is_some_and(|record| is_whole(&record, &sizes)) && blobs.iter().all(|blob| !missing.contains(&blob.hash))
    };
    Ok(keys.iter().zip(&entries).filter(|(key, parts)| !is_usable(**key, parts)).map(|(key, _)| *key).collect())
}

/// The record comes first, and then the blobs.
fn parts_of(files: &[OutputFile]) -> Option<Vec<&reapi::Digest>> {
    (0..files.len()).map(|index| output_at(files, &index.to_string())).collect()
}

async fn look_up_all<R: Record>(connection: &Connection, keys: &[Key]) -> Vec<Result<Vec<OutputFile>, Status>> {
    stream::iter(keys).map(|key| look_up(connection, key.for_record::<R>())).buffered(ENTRIES_AT_ONCE).collect().await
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
