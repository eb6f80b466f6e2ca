//! The team cache: a tier behind the local one. An entry is the result of an action that is never run.

use std::collections::HashSet;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use tonic::{Code, Status};

use super::Remote;
use super::actions::{File, blob, encode};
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
        self.cache.index.get::<Shared>(self.mark(key.for_record::<R>())).is_some()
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
        let look_up = async |key: &Key| {
            let request = GetActionResultRequest {
                instance_name: connection.instance.clone(),
                action_digest: Some(blob(&action(*key, connection.function)[0], connection.function).0.clone()),
                digest_function: connection.function as i32,
                ..Default::default()
            };
            match ActionCacheClient::new(connection.channel.clone())
                .get_action_result(connection.request(request))
                .await
            {
                Ok(result) => Ok(result.into_inner().output_files),
                Err(status) if status.code() == Code::NotFound => Ok(Vec::new()),
                Err(status) => Err(status),
            }
        };
        let results: Vec<_> =
            connection.timed(0, stream::iter(keys).map(look_up).buffered(ENTRIES_AT_ONCE).try_collect()).await?;
        let blobs = connection.download(results.iter().flatten().filter_map(|file| file.digest.as_ref())).await?;
        let entry = |(key, files): (&Key, &Vec<OutputFile>)| {
            let parts: Option<Vec<_>> = files.iter().map(|file| blobs.get(&file.digest.as_ref()?.hash)).collect();
            let parts = parts.or_else(|| {
                self.remote.warn("it has entries whose blobs are missing or damaged".to_owned());
                None
            })?;
            let (record, rest) = parts.split_first()?;
            let blobs = rest.iter().map(|bytes| self.cache.blobs.put(bytes).ok()).collect::<Option<_>>()?;
            self.cache.index.put(self.mark(*key), &Shared);
            Some(Entry { record: record.to_vec(), blobs })
        };
        Ok(keys.iter().zip(&results).map(entry).collect())
    }

    fn upload_queue(&self) {
        loop {
            let is_filling = |uploads: &mut Uploads| !uploads.is_awaited && uploads.queue.len() < ENTRIES_AT_ONCE;
            let mut uploads = self
                .changed
                .wait_timeout_while(lock(&self.uploads), LINGER, is_filling)
                .unwrap_or_else(PoisonError::into_inner)
                .0;
            if uploads.queue.is_empty() {
                (uploads.is_running, uploads.is_awaited) = (false, false);
                return self.changed.notify_all();
            }
            let (start, mut seen) = (uploads.queue.len().saturating_sub(ENTRIES_AT_ONCE), HashSet::new());
            let batch: Vec<_> = uploads.queue.drain(start..).rev().filter(|(key, _)| seen.insert(*key)).collect();
            drop(uploads);
            self.remote.attempt(
                async |connection| if connection.may_write { self.upload(&connection, batch).await } else { Ok(()) },
            );
        }
    }

    async fn upload(&self, connection: &Connection, batch: Vec<(Key, EncodedEntry)>) -> Result<(), Status> {
        let function = connection.function;
        let load = |(key, entry): (Key, EncodedEntry)| {
            let blobs = entry.blobs.iter().map(|digest| self.cache.blobs.get(*digest).ok()?);
            let outputs = [Some(entry.record)].into_iter().chain(blobs).map(|bytes| Some(File::new("", bytes?)));
            Some((key, action(key, function), outputs.collect::<Option<Vec<_>>>()?))
        };
        let loaded: Vec<_> = batch.into_iter().filter_map(load).collect();
        // Servers may refuse a result whose action and command they don't have.
        let files = loaded.iter().flat_map(|(_, action, outputs)| action.iter().chain(outputs));
        connection.upload(&Vec::from_iter(files.map(|file| blob(file, function)))).await?;

        let update = async |(key, action, outputs): &(Key, [Arc<File>; 3], Vec<Arc<File>>)| {
            let output = |(index, file): (usize, &Arc<File>)| OutputFile {
                path: index.to_string(),
                digest: Some(blob(file, function).0.clone()),
                ..Default::default()
            };
            let request = UpdateActionResultRequest {
                instance_name: connection.instance.clone(),
                action_digest: Some(blob(&action[0], function).0.clone()),
                action_result: Some(ActionResult {
                    output_files: outputs.iter().enumerate().map(output).collect(),
                    ..Default::default()
                }),
                results_cache_policy: None,
                digest_function: function as i32,
            };
            ActionCacheClient::new(connection.channel.clone())
                .update_action_result(connection.request(request))
                .await?;
            self.cache.index.put(self.mark(*key), &Shared);
            Ok(())
        };
        connection.timed(0, stream::iter(&loaded).map(update).buffer_unordered(ENTRIES_AT_ONCE).try_collect()).await
    }

    fn mark(&self, key: Key) -> Key {
        let mut hasher = KeyHasher::new("shared");
        hasher.field(&self.remote.settings.url, self.remote.settings.instance.as_bytes());
        hasher.field("key", &key.0.0);
        hasher.finish()
    }
}

fn action(key: Key, function: Function) -> [Arc<File>; 3] {
    let command = Command {
        arguments: vec!["shaderd".to_owned(), key.0.to_string()],
        output_paths: ["0", "1", "2"].map(String::from).into(),
        ..Command::default()
    };
    encode(function, &command, &Directory::default(), Default::default())
}
