//! A server's links, and what it has said that it offers.

use tonic::{Code, Status};

use super::link::{Link, reason_of};
use super::{BlobStore, Settings};
use crate::reapi::capabilities_client::CapabilitiesClient;
use crate::reapi::content_addressable_storage_client::ContentAddressableStorageClient as CasClient;
use crate::reapi::{FindMissingBlobsRequest, Function, GetCapabilitiesRequest, ZSTD};

/// Several smaller batches in flight are as fast as one full one, and cost the server less memory.
const PREFERRED_BATCH_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub struct Connection {
    /// To the action cache, or to a farm's scheduler.
    pub server: Link,
    /// To the blob store, which is usually the same. The other fields describe this one.
    pub store: Link,
    pub function: Function,
    pub may_write: bool,
    pub batch_bytes: usize,
    pub streams_zstd: bool,
    pub batches_zstd: bool,
}

impl Connection {
    pub async fn open(settings: &Settings) -> Result<Self, Status> {
        Self::over(Link::open(settings).await?, settings).await
    }

    pub async fn over(server: Link, settings: &Settings) -> Result<Self, Status> {
        let elsewhere = match &settings.blob_store {
            BlobStore::At(store) => store,
            BlobStore::OwnOrAt(store) if lacks_blob_store(&server).await => store,
            _ => return Self::negotiate(server.clone(), server).await,
        };
        let open = async { Self::negotiate(server, Link::open(elsewhere).await?).await };
        let name_it = |status: Status| {
            Status::new(status.code(), format!("its blob store {}: {}", elsewhere.url, reason_of(&status)))
        };
        open.await.map_err(name_it)
    }

    /// Asks the blob store what it offers, and adapts to that.
    async fn negotiate(server: Link, store: Link) -> Result<Self, Status> {
        let request = GetCapabilitiesRequest { instance_name: store.instance.clone() };
        let ask =
            async || CapabilitiesClient::new(store.channel()).get_capabilities(store.request(request.clone())).await;
        let Some(offered) = store.greet(ask).await?.cache_capabilities else {
            return Err(Status::unimplemented("the server has no blob store"));
        };
        let function = Function::ALL.into_iter().find(|each| offered.digest_functions.contains(&(*each as i32)));
        let batch_limit = usize::try_from(offered.max_batch_total_size_bytes).ok().filter(|bytes| *bytes > 0);
        Ok(Self {
            function: function.ok_or_else(|| Status::unimplemented("the server offers neither SHA-256 nor BLAKE3"))?,
            may_write: offered.action_cache_update_capabilities.is_none_or(|updates| updates.update_enabled),
            batch_bytes: PREFERRED_BATCH_BYTES.min(batch_limit.unwrap_or(usize::MAX)),
            streams_zstd: offered.supported_compressors.contains(&ZSTD),
            batches_zstd: offered.supported_batch_update_compressors.contains(&ZSTD),
            server,
            store,
        })
    }
}

/// A scheduler's capabilities may describe a store that is at another address, so only a call can tell.
async fn lacks_blob_store(server: &Link) -> bool {
    let request = FindMissingBlobsRequest { instance_name: server.instance.clone(), ..Default::default() };
    let ask = async || CasClient::new(server.channel()).find_missing_blobs(server.request(request.clone())).await;
    server.greet(ask).await.is_err_and(|status| status.code() == Code::Unimplemented)
}
