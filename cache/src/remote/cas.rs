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

impl Connection {
    pub async fn open(settings: &Settings) -> Result<Self, Status> {
        let unusable = |error: tonic::transport::Error| {
            let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
            Status::unavailable(causes.last().map(ToString::to_string).unwrap_or_default())
        };
        let mut endpoint = Endpoint::from_shared(settings.url.replacen("grpc", "http", 1)).map_err(unusable)?;
        if settings.url.starts_with("grpcs") {
            let trust = match &settings.authority {
                Some(pem) => ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem)),
                None => ClientTlsConfig::new().with_native_roots(),
            };
            endpoint = endpoint.tls_config(trust).map_err(unusable)?;
        }
        let endpoint = endpoint.initial_stream_window_size(WINDOW_BYTES).initial_connection_window_size(WINDOW_BYTES);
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

        let request = connection.request(GetCapabilitiesRequest { instance_name: settings.instance.clone() });
        let all =
            connection.timed(0, CapabilitiesClient::new(connection.channel.clone()).get_capabilities(request)).await?;
        let offered = all.into_inner().cache_capabilities.unwrap_or_default();
        // Every client of one server must pick the same function, and only SHA-256 works everywhere.
        let function = [Function::Sha256, Function::Blake3]
            .into_iter()
            .find(|each| offered.digest_functions.contains(&(*each as i32)));
        connection.function =
            function.ok_or_else(|| Status::unimplemented("the server offers neither SHA-256 nor BLAKE3"))?;
        connection.may_write = offered.action_cache_update_capabilities.is_none_or(|updates| updates.update_enabled);
        if let limit @ 1.. = offered.max_batch_total_size_bytes {
            connection.batch_bytes = connection.batch_bytes.min(limit as usize);
        }
        connection.streams_zstd = offered.supported_compressors.contains(&ZSTD);
        connection.batches_zstd = offered.supported_batch_update_compressors.contains(&ZSTD);
        Ok(connection)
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

    /// Sends those that the server lacks.
    pub async fn upload(&self, blobs: &[(&Digest, &[u8])]) -> Result<(), Status> {
        let contents: HashMap<&str, (&Digest, &[u8])> =
            blobs.iter().map(|blob| (blob.0.hash.as_str(), *blob)).collect();
        let blob_digests = contents.values().map(|blob| blob.0.clone()).collect();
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
        let total = missing.iter().map(|blob| blob.1.len() as u64).sum();
        let write =
            |batch: Vec<&Digest>| self.write(batch.iter().map(|digest| contents[digest.hash.as_str()]).collect());
        let transfers = stream::iter(self.batches(missing.iter().map(|blob| blob.0))).map(write);
        self.timed(total, transfers.buffer_unordered(TRANSFERS_IN_FLIGHT).try_collect()).await
    }

    /// A blob that is too large for a batch is alone in its own.
    fn batches<'d>(&self, digests: impl Iterator<Item = &'d Digest>) -> Vec<Vec<&'d Digest>> {
        let (mut batches, mut room) = (Vec::<Vec<_>>::new(), 0);
        for digest in digests {
            if cost(digest) > room {
                (room, _) = (self.batch_bytes, batches.push(Vec::new()));
            }
            room = room.saturating_sub(cost(digest));
            batches.last_mut().expect("one was just added").push(digest);
        }
        batches
    }

    async fn read(&self, batch: Vec<&Digest>) -> Result<Vec<(String, Vec<u8>)>, Status> {
        let verified = |digest: &Digest, data: Vec<u8>, compressed: bool| {
            let data = if compressed { zstd::bulk::decompress(&data, digest.size_bytes as usize).ok()? } else { data };
            (self.function.digest(&data) == *digest).then(|| (digest.hash.clone(), data))
        };
        if cost(batch[0]) > self.batch_bytes {
            let data = match self.read_stream(batch[0]).await {
                Err(status) if matches!(status.code(), Code::NotFound | Code::DataLoss) => return Ok(Vec::new()),
                data => data?,
            };
            return Ok(Vec::from_iter(verified(batch[0], data, self.streams_zstd)));
        }
        let request = BatchReadBlobsRequest {
            instance_name: self.instance.clone(),
            digests: batch.iter().copied().cloned().collect(),
            acceptable_compressors: Vec::from_iter(self.streams_zstd.then_some(ZSTD)),
            digest_function: self.function as i32,
        };
        let responses =
            CasClient::new(self.channel.clone()).batch_read_blobs(self.request(request)).await?.into_inner().responses;
        let asked_for = |digest: Option<Digest>| batch.iter().find(|asked| Some(**asked) == digest.as_ref());
        Ok(responses
            .into_iter()
            .filter_map(|blob| verified(asked_for(blob.digest)?, blob.data, blob.compressor == ZSTD))
            .collect())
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

    async fn write(&self, batch: Vec<(&Digest, &[u8])>) -> Result<(), Status> {
        let encode = |data: &[u8], compress: bool| {
            if compress { zstd::bulk::compress(data, ZSTD_LEVEL) } else { Ok(data.to_vec()) }
        };
        if cost(batch[0].0) > self.batch_bytes {
            let name = self.resource(&format!("uploads/{}/", uuid::Uuid::new_v4()), batch[0].0);
            let data = encode(batch[0].1, self.streams_zstd)?;
            let chunks = stream::iter((0..data.len()).step_by(CHUNK_BYTES)).map(move |start| {
                let end = data.len().min(start + CHUNK_BYTES);
                WriteRequest {
                    resource_name: name.clone(),
                    write_offset: start as i64,
                    finish_write: end == data.len(),
                    data: data[start..end].to_vec(),
                }
            });
            return ByteStreamClient::new(self.channel.clone()).write(self.request(chunks)).await.map(drop);
        }
        let compressor = if self.batches_zstd { ZSTD } else { 0 };
        let item = |(digest, data): &(&Digest, &[u8])| {
            Ok(batch_update_blobs_request::Request {
                digest: Some((*digest).clone()),
                data: encode(data, self.batches_zstd)?,
                compressor,
            })
        };
        let requests = batch.iter().map(item).collect::<Result<_, Status>>()?;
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

    fn resource(&self, middle: &str, digest: &Digest) -> String {
        let name = format!("{}/{middle}{}", self.instance, self.function.resource(digest, self.streams_zstd));
        name.trim_start_matches('/').to_owned()
    }
}

pub fn succeeded(status: Option<rpc::Status>) -> Result<(), Status> {
    status
        .filter(|status| status.code != 0)
        .map_or(Ok(()), |status| Err(Status::new(status.code.into(), status.message)))
}

pub async fn within<T>(limit: Duration, work: impl Future<Output = Result<T, Status>>) -> Result<T, Status> {
    tokio::time::timeout(limit, work)
        .await
        .unwrap_or_else(|_| Err(Status::deadline_exceeded(format!("no answer in {limit:?}"))))
}

fn cost(digest: &Digest) -> usize {
    digest.size_bytes as usize + BYTES_PER_ITEM
}
