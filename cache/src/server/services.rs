//! Capabilities, the action cache, and the batch calls of the blob store.

use std::io::{Read, Write};
use std::sync::atomic::Ordering::Relaxed;

use bazel_remote_apis::build::bazel::semver::SemVer;
use futures_util::stream::Empty;
use tonic::{Request, Response, Status, Streaming};

use super::bytestream::decompressing;
use super::{Reply, ServerState, Service, ticket};
use crate::reapi::*;

/// What a batch's reply takes for each blob, besides its data.
const BYTES_PER_ANSWER: usize = 512;

#[tonic::async_trait]
impl capabilities_server::Capabilities for Service {
    async fn get_capabilities(&self, request: Request<GetCapabilitiesRequest>) -> Reply<ServerCapabilities> {
        let update_enabled = self.0.options.tokens.may_write(request.metadata().as_ref());
        let cache = CacheCapabilities {
            digest_functions: vec![Function::Sha256 as i32, Function::Blake3 as i32],
            action_cache_update_capabilities: Some(ActionCacheUpdateCapabilities { update_enabled }),
            max_batch_total_size_bytes: MAX_BATCH_BYTES as i64,
            symlink_absolute_path_strategy: symlink_absolute_path_strategy::Value::Allowed as i32,
            supported_compressors: vec![ZSTD],
            supported_batch_update_compressors: vec![ZSTD],
            ..Default::default()
        };
        let version = |major, minor| Some(SemVer { major, minor, ..Default::default() });
        Ok(Response::new(ServerCapabilities {
            cache_capabilities: Some(cache),
            low_api_version: version(2, 0),
            high_api_version: version(2, 3),
            ..Default::default()
        }))
    }
}

#[tonic::async_trait]
impl action_cache_server::ActionCache for Service {
    async fn get_action_result(&self, request: Request<GetActionResultRequest>) -> Reply<ActionResult> {
        let GetActionResultRequest { instance_name, action_digest, digest_function, .. } = request.into_inner();
        let result = self
            .on_disk(move |store| store.result(&instance_name, function(digest_function)?, &required(action_digest)?))
            .await;
        let counter = if result.is_ok() { &self.0.metrics.hits } else { &self.0.metrics.misses };
        counter.fetch_add(1, Relaxed);
        result.map(Response::new)
    }

    async fn update_action_result(&self, request: Request<UpdateActionResultRequest>) -> Reply<ActionResult> {
        let UpdateActionResultRequest { instance_name, action_digest, action_result, digest_function, .. } =
            request.into_inner();
        let function = function(digest_function)?;
        let action = required(action_digest)?;
        let result = required(action_result)?;
        self.on_disk(move |store| {
            store.set_result(&instance_name, function, &action, &result)?;
            Ok(Response::new(result))
        })
        .await
    }
}

#[tonic::async_trait]
impl content_addressable_storage_server::ContentAddressableStorage for Service {
    type GetTreeStream = Empty<Result<GetTreeResponse, Status>>;
    type GetChunkMappingStream = Empty<Result<GetChunkMappingResponse, Status>>;

    async fn find_missing_blobs(&self, request: Request<FindMissingBlobsRequest>) -> Reply<FindMissingBlobsResponse> {
        let request = request.into_inner();
        let function = function(request.digest_function)?;
        let digests = request.blob_digests;
        let missing_blob_digests = self
            .on_disk(move |store| Ok(digests.into_iter().filter(|digest| !store.has(function, digest)).collect()))
            .await?;
        Ok(Response::new(FindMissingBlobsResponse { missing_blob_digests }))
    }

    async fn batch_update_blobs(&self, request: Request<BatchUpdateBlobsRequest>) -> Reply<BatchUpdateBlobsResponse> {
        let request = request.into_inner();
        let function = function(request.digest_function)?;
        let shared = self.0.clone();
        let answer = move |blob| {
            let status = status(write_blob(&shared, function, &blob));
            batch_update_blobs_response::Response { status, digest: blob.digest }
        };
        let responses = self.on_disk(move |_| Ok(request.requests.into_iter().map(answer).collect())).await?;
        Ok(Response::new(BatchUpdateBlobsResponse { responses }))
    }

    async fn batch_read_blobs(&self, request: Request<BatchReadBlobsRequest>) -> Reply<BatchReadBlobsResponse> {
        let ticket = ticket(&request);
        let request = request.into_inner();
        let function = function(request.digest_function)?;
        let compressor = if request.acceptable_compressors.contains(&ZSTD) { ZSTD } else { UNCOMPRESSED };
        let total_bytes = request.digests.iter().map(|digest| digest.size_bytes as u64).fold(0, u64::saturating_add);
        if total_bytes > MAX_BATCH_BYTES as u64 {
            return Err(Status::invalid_argument(format!("a batch may hold {MAX_BATCH_BYTES} bytes; use ByteStream")));
        }
        // The blobs are held as they were read, and again once the reply is encoded.
        ticket.reserve_reply(2 * total_bytes as usize + BYTES_PER_ANSWER * request.digests.len()).await;
        let shared = self.0.clone();
        let answer = move |digest| {
            let (data, compressor, status) = match read_blob(&shared, function, &digest, compressor) {
                Ok(data) => (data, compressor, status(Ok(()))),
                Err(error) => (Vec::new(), UNCOMPRESSED, status(Err(error))),
            };
            batch_read_blobs_response::Response { digest: Some(digest), data, compressor, status }
        };
        let responses = self.on_disk(move |_| Ok(request.digests.into_iter().map(answer).collect())).await?;
        Ok(Response::new(BatchReadBlobsResponse { responses }))
    }

    async fn get_tree(&self, _: Request<GetTreeRequest>) -> Reply<Self::GetTreeStream> {
        not_offered()
    }

    async fn split_blob(&self, _: Request<SplitBlobRequest>) -> Reply<SplitBlobResponse> {
        not_offered()
    }

    async fn splice_blob(&self, _: Request<SpliceBlobRequest>) -> Reply<SpliceBlobResponse> {
        not_offered()
    }

    async fn get_chunk_mapping(&self, _: Request<GetChunkMappingRequest>) -> Reply<Self::GetChunkMappingStream> {
        not_offered()
    }

    async fn register_chunk_mapping(
        &self,
        _: Request<Streaming<RegisterChunkMappingRequest>>,
    ) -> Reply<RegisterChunkMappingResponse> {
        not_offered()
    }
}

fn write_blob(
    shared: &ServerState,
    function: Function,
    blob: &batch_update_blobs_request::Request,
) -> Result<(), Status> {
    let digest = required(blob.digest.clone())?;
    let size = digest.size_bytes as u64;
    let mut upload = shared.store.begin(function, digest)?;
    match blob.compressor {
        UNCOMPRESSED => upload.write_all(&blob.data)?,
        ZSTD => {
            let mut decoder = decompressing(&mut upload)?;
            decoder.write_all(&blob.data)?;
            decoder.flush()?;
        }
        _ => return Err(Status::invalid_argument("the only compressor is zstd")),
    }
    shared.store.commit(upload)?;
    shared.metrics.written_bytes.fetch_add(size, Relaxed);
    Ok(())
}

fn read_blob(shared: &ServerState, function: Function, digest: &Digest, compressor: i32) -> Result<Vec<u8>, Status> {
    let mut data = Vec::with_capacity(digest.size_bytes as usize);
    let size = shared.store.read(function, digest)?.read_to_end(&mut data)?;
    shared.metrics.read_bytes.fetch_add(size as u64, Relaxed);
    if compressor == ZSTD {
        return Ok(zstd::bulk::compress(&data, ZSTD_LEVEL)?);
    }
    Ok(data)
}

fn not_offered<T>() -> Reply<T> {
    Err(Status::unimplemented("this server only stores whole blobs"))
}

fn function(number: i32) -> Result<Function, Status> {
    Function::from_number(number)
        .ok_or_else(|| Status::invalid_argument("the digest function must be SHA-256 or BLAKE3"))
}

fn required<T>(field: Option<T>) -> Result<T, Status> {
    field.ok_or_else(|| Status::invalid_argument("a required field is missing"))
}

/// How one blob of a batch fared.
fn status(result: Result<(), Status>) -> Option<rpc::Status> {
    let Err(error) = result else { return Some(rpc::Status::default()) };
    Some(rpc::Status { code: error.code() as i32, message: error.message().to_owned(), details: Vec::new() })
}
