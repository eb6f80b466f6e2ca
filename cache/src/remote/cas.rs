//! Moving blobs: in batches within the server's limit, and by ByteStream above that.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use futures_util::{StreamExt, TryStreamExt, stream};
use tonic::transport::Channel;
use tonic::{Code, Status};

use super::connection::Connection;
use super::retry::is_passing;
use crate::reapi::bytestream::byte_stream_client::ByteStreamClient;
use crate::reapi::bytestream::{ReadRequest, WriteRequest};
use crate::reapi::content_addressable_storage_client::ContentAddressableStorageClient as CasClient;
use crate::reapi::*;

/// A digest and its framing, which count against the limit too.
const BYTES_PER_ITEM: usize = 128;
const TRANSFERS_IN_FLIGHT: usize = 6;
const MAX_BLOB_BYTES: i64 = 2 << 30;

/// A file to upload. It is hashed once, however many actions it is in.
pub struct File {
    /// Its path from the action's folder, with `/` between the parts.
    name: String,
    bytes: Vec<u8>,
    sha256: OnceLock<Digest>,
    blake3: OnceLock<Digest>,
}

impl File {
    pub fn new(name: &str, bytes: Vec<u8>) -> Arc<Self> {
        Arc::new(Self { name: name.to_owned(), bytes, sha256: OnceLock::new(), blake3: OnceLock::new() })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn digest(&self, function: Function) -> &Digest {
        let digest = match function {
            Function::Sha256 => &self.sha256,
            Function::Blake3 => &self.blake3,
        };
        digest.get_or_init(|| function.digest(&self.bytes))
    }
}

impl Connection {
    /// The blobs by hash, each verified. Those that are missing or damaged are left out.
    pub async fn download(&self, digests: impl Iterator<Item = &Digest>) -> Result<HashMap<String, Vec<u8>>, Status> {
        let plausible = digests.filter(|digest| (0..MAX_BLOB_BYTES).contains(&digest.size_bytes));
        let wanted: HashMap<&str, &Digest> = plausible.map(|digest| (digest.hash.as_str(), digest)).collect();
        let total = wanted.values().map(|digest| digest.size_bytes as u64).sum();
        let batches = self.batches(wanted.values().copied());
        let transfers = stream::iter(&batches).map(|batch| self.store.call(async || self.read(batch).await));
        let blobs: Vec<Vec<_>> =
            self.store.timed(total, transfers.buffer_unordered(TRANSFERS_IN_FLIGHT).try_collect()).await?;
        Ok(blobs.into_iter().flatten().collect())
    }

    pub async fn download_one(&self, digest: &Digest) -> Result<Option<Vec<u8>>, Status> {
        let mut blobs = self.download(std::iter::once(digest)).await?;
        Ok(blobs.remove(&digest.hash))
    }

    /// The hashes of the blobs that the server lacks.
    pub async fn missing(&self, digests: impl Iterator<Item = &Digest>) -> Result<HashSet<String>, Status> {
        let by_hash: HashMap<&str, &Digest> = digests.map(|digest| (digest.hash.as_str(), digest)).collect();
        if by_hash.is_empty() {
            return Ok(HashSet::new());
        }
        let request = FindMissingBlobsRequest {
            instance_name: self.store.instance.clone(),
            blob_digests: by_hash.into_values().cloned().collect(),
            digest_function: self.function as i32,
        };
        let ask = async || self.cas().find_missing_blobs(self.store.request(request.clone())).await;
        Ok(self.store.ask(ask).await?.missing_blob_digests.into_iter().map(|digest| digest.hash).collect())
    }

    /// Sends the files that the server lacks.
    pub async fn upload(&self, files: impl Iterator<Item = &Arc<File>>) -> Result<(), Status> {
        let by_hash: HashMap<&str, &File> =
            files.map(|file| (file.digest(self.function).hash.as_str(), &**file)).collect();
        let missing = self.missing(by_hash.values().map(|file| file.digest(self.function))).await?;
        let missing: Vec<_> = missing.iter().filter_map(|hash| by_hash.get(hash.as_str())).collect();
        let total = missing.iter().map(|file| file.bytes.len() as u64).sum();
        let files_of = |batch: Vec<&Digest>| Vec::from_iter(batch.iter().map(|digest| by_hash[digest.hash.as_str()]));
        let batches = self.batches(missing.iter().map(|file| file.digest(self.function)));
        let batches = Vec::from_iter(batches.into_iter().map(files_of));
        let transfers = stream::iter(&batches).map(|batch| self.store.call(async || self.write(batch).await));
        self.store.timed(total, transfers.buffer_unordered(TRANSFERS_IN_FLIGHT).try_collect()).await
    }

    fn cas(&self) -> CasClient<Channel> {
        CasClient::new(self.store.channel())
    }

    /// A blob that is too large for a batch is alone in its own.
    fn batches<'d>(&self, digests: impl Iterator<Item = &'d Digest>) -> Vec<Vec<&'d Digest>> {
        let mut batches: Vec<Vec<&Digest>> = Vec::new();
        let mut room = 0;
        for digest in digests {
            if cost(digest) > room {
                batches.push(Vec::new());
                room = self.batch_bytes;
            }
            room = room.saturating_sub(cost(digest));
            batches.last_mut().expect("one was just added").push(digest);
        }
        batches
    }

    async fn read(&self, batch: &[&Digest]) -> Result<Vec<(String, Vec<u8>)>, Status> {
        if cost(batch[0]) > self.batch_bytes {
            let data = match self.read_stream(batch[0]).await {
                Err(status) if matches!(status.code(), Code::NotFound | Code::DataLoss) => return Ok(Vec::new()),
                data => data?,
            };
            return Ok(Vec::from_iter(self.verified(batch[0], data, self.streams_zstd)));
        }
        let request = BatchReadBlobsRequest {
            instance_name: self.store.instance.clone(),
            digests: batch.iter().copied().cloned().collect(),
            acceptable_compressors: if self.streams_zstd { vec![ZSTD] } else { Vec::new() },
            digest_function: self.function as i32,
        };
        let responses = self.cas().batch_read_blobs(self.store.request(request)).await?.into_inner().responses;
        // Any other fault of one blob is only that blob's.
        for response in &responses {
            if let Err(status) = succeeded(response.status.clone())
                && is_passing(status.code())
            {
                return Err(status);
            }
        }
        let asked_for = |digest: Option<Digest>| batch.iter().find(|asked| Some(**asked) == digest.as_ref());
        Ok(responses
            .into_iter()
            .filter_map(|blob| self.verified(asked_for(blob.digest)?, blob.data, blob.compressor == ZSTD))
            .collect())
    }

    /// Returns the blob's hash and contents, unless it is damaged.
    fn verified(&self, digest: &Digest, data: Vec<u8>, compressed: bool) -> Option<(String, Vec<u8>)> {
        let data = if compressed { zstd::bulk::decompress(&data, digest.size_bytes as usize).ok()? } else { data };
        if self.function.digest(&data) != *digest {
            return None;
        }
        Some((digest.hash.clone(), data))
    }

    async fn read_stream(&self, digest: &Digest) -> Result<Vec<u8>, Status> {
        let request = ReadRequest { resource_name: self.resource("", digest), read_offset: 0, read_limit: 0 };
        let mut chunks =
            ByteStreamClient::new(self.store.channel()).read(self.store.request(request)).await?.into_inner();
        let mut data = Vec::new();
        while let Some(chunk) = chunks.message().await? {
            data.extend(chunk.data);
            if data.len() > zstd::zstd_safe::compress_bound(digest.size_bytes as usize) {
                return Err(Status::data_loss("the blob is longer than its digest says"));
            }
        }
        Ok(data)
    }

    async fn write(&self, batch: &[&File]) -> Result<(), Status> {
        if cost(batch[0].digest(self.function)) > self.batch_bytes {
            return self.write_stream(batch[0]).await;
        }
        let compressor = if self.batches_zstd { ZSTD } else { UNCOMPRESSED };
        let mut requests = Vec::with_capacity(batch.len());
        for file in batch {
            let digest = Some(file.digest(self.function).clone());
            let data = encode(&file.bytes, self.batches_zstd)?;
            requests.push(batch_update_blobs_request::Request { digest, data, compressor });
        }
        let request = BatchUpdateBlobsRequest {
            instance_name: self.store.instance.clone(),
            requests,
            digest_function: self.function as i32,
        };
        let responses = self.cas().batch_update_blobs(self.store.request(request)).await?.into_inner().responses;
        responses.into_iter().try_for_each(|response| succeeded(response.status))
    }

    async fn write_stream(&self, file: &File) -> Result<(), Status> {
        let name = self.resource(&format!("uploads/{}/", uuid::Uuid::new_v4()), file.digest(self.function));
        let data = encode(&file.bytes, self.streams_zstd)?;
        let chunks = stream::iter((0..data.len()).step_by(CHUNK_BYTES)).map(move |start| {
            let end = data.len().min(start + CHUNK_BYTES);
            WriteRequest {
                resource_name: name.clone(),
                write_offset: start as i64,
                finish_write: end == data.len(),
                data: data[start..end].to_vec(),
            }
        });
        ByteStreamClient::new(self.store.channel()).write(self.store.request(chunks)).await?;
        Ok(())
    }

    fn resource(&self, middle: &str, digest: &Digest) -> String {
        let name = format!("{}/{middle}{}", self.store.instance, self.function.resource(digest, self.streams_zstd));
        name.trim_start_matches('/').to_owned()
    }
}

fn encode(data: &[u8], compress: bool) -> std::io::Result<Vec<u8>> {
    if compress { zstd::bulk::compress(data, ZSTD_LEVEL) } else { Ok(data.to_vec()) }
}

pub fn succeeded(status: Option<rpc::Status>) -> Result<(), Status> {
    match status {
        Some(status) if status.code != Code::Ok as i32 => Err(Status::new(status.code.into(), status.message)),
        _ => Ok(()),
    }
}

fn cost(digest: &Digest) -> usize {
    digest.size_bytes as usize + BYTES_PER_ITEM
}
