//! Capabilities, the action cache, and the batch calls of the blob store.

use std::io::{Read, Write};
use std::sync::atomic::Ordering::Relaxed;

use bazel_remote_apis::build::bazel::semver::SemVer;
use futures_util::stream::Empty;
use tonic::{Request, Response, Status, Streaming};

use super::store::Store;
use super::{Access, Service};
use crate::reapi::*;

pub type Reply<T> = Result<Response<T>, Status>;

#[tonic::async_trait]
impl capabilities_server::Capabilities for Service {
    async fn get_capabilities(&self, request: Request<GetCapabilitiesRequest>) -> Reply<ServerCapabilities> {
        let update_enabled = self.allows(&request, Access::Write);
        self.admit(request, Access::Read)?;
        let cache = CacheCapabilities {
            digest_functions: vec![Function::Sha256 as i32, Function::Blake3 as i32],
            action_cache_update_capabilities: Some(ActionCacheUpdateCapabilities { update_enabled }),
            max_batch_total_size_bytes: MAX_BATCH_BYTES as i64,
            symlink_absolute_path_strategy: symlink_absolute_path_strategy::Value::Allowed as i32,
            supported_compressors: vec![ZSTD],
            supported_batch_update_compressors: vec![ZSTD],
            ..Default::default()
        };
        let [low_api_version, high_api_version] =
            [0, 3].map(|minor| Some(SemVer { major: 2, minor, ..Default::default() }));
        Ok(Response::new(ServerCapabilities {
            cache_capabilities: Some(cache),
            low_api_version,
            high_api_version,
            ..Default::default()
        }))
    }
}

#[tonic::async_trait]
impl action_cache_server::ActionCache for Service {
    async fn get_action_result(&self, request: Request<GetActionResultRequest>) -> Reply<ActionResult> {
        let GetActionResultRequest { instance_name, action_digest, digest_function, .. } =
            self.admit(request, Access::Read)?;
        let result = self
            .on_disk(move |store| store.result(&instance_name, function(digest_function)?, &required(action_digest)?))
            .await;
        if result.is_ok() { &self.0.metrics.hits } else { &self.0.metrics.misses }.fetch_add(1, Relaxed);
        result.map(Response::new)
    }

    async fn update_action_result(&self, request: Request<UpdateActionResultRequest>) -> Reply<ActionResult> {
        let UpdateActionResultRequest { instance_name, action_digest, action_result, digest_function, .. } =
            self.admit(request, Access::Write)?;
        let (function, action, result) =
            (function(digest_function)?, required(action_digest)?, required(action_result)?);
        self.on_disk(move |store| {
            Ok(store.set_result(&instance_name, function, &action, &result).map(|()| Response::new(result))?)
        })
        .await
    }
}

#[tonic::async_trait]
impl content_addressable_storage_server::ContentAddressableStorage for Service {
    type GetTreeStream = Empty<Result<GetTreeResponse, Status>>;
    type GetChunkMappingStream = Empty<Result<GetChunkMappingResponse, Status>>;

    async fn find_missing_blobs(&self, request: Request<FindMissingBlobsRequest>) -> Reply<FindMissingBlobsResponse> {
        let request = self.admit(request, Access::Read)?;
        let (function, digests) = (function(request.digest_function)?, request.blob_digests);
        let missing_blob_digests = self
            .on_disk(move |store| Ok(digests.into_iter().filter(|digest| !store.has(function, digest)).collect()))
            .await?;
        Ok(Response::new(FindMissingBlobsResponse { missing_blob_digests }))
    }

    async fn batch_update_blobs(&self, request: Request<BatchUpdateBlobsRequest>) -> Reply<BatchUpdateBlobsResponse> {
        let (request, shared) = (self.admit(request, Access::Write)?, self.0.clone());
        let function = function(request.digest_function)?;
        let write = move |store: &Store, blob: &batch_update_blobs_request::Request| {
            let digest = required(blob.digest.clone())?;
            let (size, mut upload) = (digest.size_bytes as u64, store.begin(function, digest)?);
            match blob.compressor {
                0 => upload.write_all(&blob.data)?,
                ZSTD => zstd::stream::copy_decode(&blob.data[..], &mut upload)?,
                _ => return Err(Status::invalid_argument("the only compressor is zstd")),
            }
            store.commit(upload).map(|()| _ = shared.metrics.written_bytes.fetch_add(size, Relaxed))
        };
        let answer = move |store: &Store, blob| batch_update_blobs_response::Response {
            status: status(write(store, &blob).err()),
            digest: blob.digest,
        };
        let responses = self
            .on_disk(move |store| Ok(request.requests.into_iter().map(|blob| answer(store, blob)).collect()))
            .await?;
        Ok(Response::new(BatchUpdateBlobsResponse { responses }))
    }

    async fn batch_read_blobs(&self, request: Request<BatchReadBlobsRequest>) -> Reply<BatchReadBlobsResponse> {
        let (request, shared) = (self.admit(request, Access::Read)?, self.0.clone());
        let (function, compresses) =
            (function(request.digest_function)?, request.acceptable_compressors.contains(&ZSTD));
        if request.digests.iter().fold(0, |total: u64, digest| total.saturating_add(digest.size_bytes as u64))
            > MAX_BATCH_BYTES as u64
        {
            return Err(Status::invalid_argument(format!("a batch may hold {MAX_BATCH_BYTES} bytes; use ByteStream")));
        }
        let read = move |store: &Store, digest: &Digest| {
            let mut data = Vec::with_capacity(digest.size_bytes as usize);
            shared.metrics.read_bytes.fetch_add(store.read(function, digest)?.read_to_end(&mut data)? as u64, Relaxed);
            Ok(if compresses { zstd::bulk::compress(&data, ZSTD_LEVEL)? } else { data })
        };
        let answer = move |store: &Store, digest: Digest| {
            let (data, error) =
                read(store, &digest).map_or_else(|error| (Vec::new(), Some(error)), |data| (data, None));
            let compressor = if compresses && error.is_none() { ZSTD } else { 0 };
            batch_read_blobs_response::Response { digest: Some(digest), data, compressor, status: status(error) }
        };
        let responses = self
            .on_disk(move |store| Ok(request.digests.into_iter().map(|digest| answer(store, digest)).collect()))
            .await?;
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

fn status(error: Option<Status>) -> Option<rpc::Status> {
    Some(
        error
            .map(|error| rpc::Status {
                code: error.code() as i32,
                message: error.message().to_owned(),
                details: Vec::new(),
            })
            .unwrap_or_default(),
    )
}
