//! A connection, and moving blobs over it: in batches within the server's limit, and by ByteStream above that.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use tonic::metadata::AsciiMetadataValue;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint};
use tonic::{Code, Request, Status};

use super::Settings;
use crate::reapi::bytestream::byte_stream_client::ByteStreamClient;
use crate::reapi::bytestream::{ReadRequest, WriteRequest};
use crate::reapi::capabilities_client::CapabilitiesClient;
use crate::reapi::content_addressable_storage_client::ContentAddressableStorageClient as CasClient;
use crate::reapi::*;

/// Several smaller batches in flight are as fast as one full one, and cost the server less memory.
const PREFERRED_BATCH_BYTES: usize = 1 << 20;
/// A digest and its framing, which count against the limit too.
const BYTES_PER_ITEM: usize = 128;
const TRANSFERS_IN_FLIGHT: usize = 6;
/// A link slower than this is slower than compiling.
const MIN_BYTES_PER_SECOND: u64 = 1 << 20;
/// The default window would hold a link with 30 ms of delay to 2 MB/s.
const WINDOW_BYTES: u32 = 16 << 20;
const MAX_BLOB_BYTES: i64 = 2 << 30;

#[derive(Clone)]
pub struct Connection {
    pub channel: Channel,
    pub instance: String,
    pub function: Function,
    pub may_write: bool,
    token: Option<AsciiMetadataValue>,
    timeout: Duration,
    batch_bytes: usize,
    streams_zstd: bool,
    batches_zstd: bool,
}

#[derive(Clone, Copy)]
pub struct Blob<'a> {
    pub digest: &'a Digest,
    pub data: &'a [u8],
}

impl Connection {
    pub async fn open(settings: &Settings) -> Result<Self, Status> {
        let endpoint = endpoint(settings)?;
        let token = settings.token.as_ref().map(|token| format!("Bearer {token}").parse()).transpose();
        let mut connection = Self {
            channel: within(settings.timeout, async { endpoint.connect().await.map_err(unusable) }).await?,
            instance: settings.instance.clone(),
            function: Function::Sha256,
            may_write: true,
            token: token.map_err(|_| Status::invalid_argument("the token must be printable ASCII"))?,
            timeout: settings.timeout,
            batch_bytes: PREFERRED_BATCH_BYTES,
            streams_zstd: false,
            batches_zstd: false,
        };

        connection.negotiate().await?;
        Ok(connection)
    }

    /// Asks the server what it offers, and adapts to that.
    async fn negotiate(&mut self) -> Result<(), Status> {
        let request = self.request(GetCapabilitiesRequest { instance_name: self.instance.clone() });
        let all = self.timed(0, CapabilitiesClient::new(self.channel.clone()).get_capabilities(request)).await?;
        let offered = all.into_inner().cache_capabilities.unwrap_or_default();
        let function = Function::ALL.into_iter().find(|each| offered.digest_functions.contains(&(*each as i32)));
        self.function =
            function.ok_or_else(|| Status::unimplemented("the server offers neither SHA-256 nor BLAKE3"))?;
        self.may_write = offered.action_cache_update_capabilities.is_none_or(|updates| updates.update_enabled);
        if offered.max_batch_total_size_bytes > 0 {
            self.batch_bytes = self.batch_bytes.min(offered.max_batch_total_size_bytes as usize);
        }
        self.streams_zstd = offered.supported_compressors.contains(&ZSTD);
        self.batches_zstd = offered.supported_batch_update_compressors.contains(&ZSTD);
        Ok(())
    }

    pub fn request<T>(&self, message: T) -> Request<T> {
        let mut request = Request::new(message);
        if let Some(token) = &self.token {
            request.metadata_mut().insert("authorization", token.clone());
        }
        request
    }

    /// Gives `work` the time for a round trip and for moving `bytes`.
    pub async fn timed<T>(&self, bytes: u64, work: impl Future<Output = Result<T, Status>>) -> Result<T, Status> {
        within(self.timeout + Duration::from_secs(bytes / MIN_BYTES_PER_SECOND), work).await
    }

    /// The blobs by hash, each verified. Those that are missing or damaged are left out.
    pub async fn download(&self, digests: impl Iterator<Item = &Digest>) -> Result<HashMap<String, Vec<u8>>, Status> {
        let plausible = digests.filter(|digest| (0..MAX_BLOB_BYTES).contains(&digest.size_bytes));
        let wanted: HashMap<&str, &Digest> = plausible.map(|digest| (digest.hash.as_str(), digest)).collect();
        let total = wanted.values().map(|digest| digest.size_bytes as u64).sum();
        let transfers = stream::iter(self.batches(wanted.values().copied())).map(|batch| self.read(batch));
        let blobs: Vec<Vec<_>> =
            self.timed(total, transfers.buffer_unordered(TRANSFERS_IN_FLIGHT).try_collect()).await?;
        Ok(blobs.into_iter().flatten().collect())
    }

    pub async fn download_one(&self, digest: &Digest) -> Result<Option<Vec<u8>>, Status> {
        let mut blobs = self.download(std::iter::once(digest)).await?;
        Ok(blobs.remove(&digest.hash))
    }

    /// Sends those that the server lacks.
    pub async fn upload(&self, blobs: &[Blob<'_>]) -> Result<(), Status> {
        let contents: HashMap<&str, Blob> = blobs.iter().map(|blob| (blob.digest.hash.as_str(), *blob)).collect();
        let blob_digests = contents.values().map(|blob| blob.digest.clone()).collect();
        let request = FindMissingBlobsRequest {
            instance_name: self.instance.clone(),
            blob_digests,
            digest_function: self.function as i32,
        };
        let missing =
            self.timed(0, CasClient::new(self.channel.clone()).find_missing_blobs(self.request(request))).await?;
        let missing: Vec<_> = missing
            .get_ref()
            .missing_blob_digests
            .iter()
            .filter_map(|digest| contents.get(digest.hash.as_str()))
            .collect();
        let total = missing.iter().map(|blob| blob.data.len() as u64).sum();
        let write =
            |batch: Vec<&Digest>| self.write(batch.iter().map(|digest| contents[digest.hash.as_str()]).collect());
        let transfers = stream::iter(self.batches(missing.iter().map(|blob| blob.digest))).map(write);
        self.timed(total, transfers.buffer_unordered(TRANSFERS_IN_FLIGHT).try_collect()).await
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

    async fn read(&self, batch: Vec<&Digest>) -> Result<Vec<(String, Vec<u8>)>, Status> {
        if cost(batch[0]) > self.batch_bytes {
            let data = match self.read_stream(batch[0]).await {
                Err(status) if matches!(status.code(), Code::NotFound | Code::DataLoss) => return Ok(Vec::new()),
                data => data?,
            };
            return Ok(Vec::from_iter(self.verified(batch[0], data, self.streams_zstd)));
        }
        let request = BatchReadBlobsRequest {
            instance_name: self.instance.clone(),
            digests: batch.iter().copied().cloned().collect(),
            acceptable_compressors: if self.streams_zstd { vec![ZSTD] } else { Vec::new() },
            digest_function: self.function as i32,
        };
        let responses =
            CasClient::new(self.channel.clone()).batch_read_blobs(self.request(request)).await?.into_inner().responses;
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
        let mut chunks = ByteStreamClient::new(self.channel.clone()).read(self.request(request)).await?.into_inner();
        let mut data = Vec::new();
        while let Some(chunk) = chunks.message().await? {
            data.extend(chunk.data);
            if data.len() > zstd::zstd_safe::compress_bound(digest.size_bytes as usize) {
                return Err(Status::data_loss("the blob is longer than its digest says"));
            }
        }
        Ok(data)
    }

    async fn write(&self, batch: Vec<Blob<'_>>) -> Result<(), Status> {
        if cost(batch[0].digest) > self.batch_bytes {
            return self.write_stream(batch[0]).await;
        }
        let compressor = if self.batches_zstd { ZSTD } else { UNCOMPRESSED };
        let mut requests = Vec::with_capacity(batch.len());
        for blob in &batch {
            let data = encode(blob.data, self.batches_zstd)?;
            requests.push(batch_update_blobs_request::Request { digest: Some(blob.digest.clone()), data, compressor });
        }
        let request = BatchUpdateBlobsRequest {
            instance_name: self.instance.clone(),
            requests,
            digest_function: self.function as i32,
        };
        let responses = CasClient::new(self.channel.clone())
            .batch_update_blobs(self.request(request))
            .await?
            .into_inner()
            .responses;
        responses.into_iter().try_for_each(|response| succeeded(response.status))
    }

    async fn write_stream(&self, blob: Blob<'_>) -> Result<(), Status> {
        let name = self.resource(&format!("uploads/{}/", uuid::Uuid::new_v4()), blob.digest);
        let data = encode(blob.data, self.streams_zstd)?;
        let chunks = stream::iter((0..data.len()).step_by(CHUNK_BYTES)).map(move |start| {
            let end = data.len().min(start + CHUNK_BYTES);
            WriteRequest {
                resource_name: name.clone(),
                write_offset: start as i64,
                finish_write: end == data.len(),
                data: data[start..end].to_vec(),
            }
        });
        ByteStreamClient::new(self.channel.clone()).write(self.request(chunks)).await?;
        Ok(())
    }

    fn resource(&self, middle: &str, digest: &Digest) -> String {
        let name = format!("{}/{middle}{}", self.instance, self.function.resource(digest, self.streams_zstd));
        name.trim_start_matches('/').to_owned()
    }
}

fn endpoint(settings: &Settings) -> Result<Endpoint, Status> {
    let mut endpoint = Endpoint::from_shared(settings.url.replacen("grpc", "http", 1)).map_err(unusable)?;
    if settings.url.starts_with("grpcs") {
        let trust = match &settings.authority {
            Some(pem) => ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem)),
            None => ClientTlsConfig::new().with_native_roots(),
        };
        endpoint = endpoint.tls_config(trust).map_err(unusable)?;
    }
    Ok(endpoint.initial_stream_window_size(WINDOW_BYTES).initial_connection_window_size(WINDOW_BYTES))
}

/// Only the innermost cause says what went wrong.
fn unusable(error: tonic::transport::Error) -> Status {
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    Status::unavailable(causes.last().map(ToString::to_string).unwrap_or_default())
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

pub async fn within<T>(limit: Duration, work: impl Future<Output = Result<T, Status>>) -> Result<T, Status> {
    tokio::time::timeout(limit, work)
        .await
        .unwrap_or_else(|_| Err(Status::deadline_exceeded(format!("no answer in {limit:?}"))))
}

fn cost(digest: &Digest) -> usize {
    digest.size_bytes as usize + BYTES_PER_ITEM
}
