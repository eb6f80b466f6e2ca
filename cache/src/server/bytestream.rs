//! Blobs of any size, a chunk at a time. An upload that breaks off starts again.

use std::io::{self, Read, Write};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use futures_util::stream::{self, BoxStream};
use tonic::{Request, Response, Status, Streaming};

use super::services::Reply;
use super::{Access, Service};
use crate::reapi::bytestream::*;
use crate::reapi::{CHUNK_BYTES, Digest, Function, ZSTD_LEVEL, parse_resource};

/// An upload that is silent for this long gives up its file.
const SILENCE: Duration = Duration::from_secs(60);

#[tonic::async_trait]
impl byte_stream_server::ByteStream for Service {
    type ReadStream = BoxStream<'static, Result<ReadResponse, Status>>;

    async fn read(&self, request: Request<ReadRequest>) -> Reply<Self::ReadStream> {
        let ReadRequest { resource_name, read_offset, read_limit } = self.admit(request, Access::Read)?;
        let (function, digest, compressed) = resource(&resource_name)?;
        if !(0..=digest.size_bytes).contains(&read_offset) || read_limit < 0 {
            return Err(Status::out_of_range("the offset or limit is outside the blob"));
        }
        let size = (digest.size_bytes - read_offset) as u64;
        let open = move |store: &super::Store| {
            let mut blob = store.read(function, &digest)?;
            io::copy(&mut blob.by_ref().take(read_offset as u64), &mut io::sink())?;
            let wanted = blob.take(if read_limit == 0 { u64::MAX } else { read_limit as u64 });
            Ok::<Box<dyn Read + Send>, _>(if compressed {
                Box::new(zstd::stream::read::Encoder::new(wanted, ZSTD_LEVEL)?)
            } else {
                Box::new(wanted)
            })
        };
        let mut reader = self.on_disk(open).await?;
        self.0.metrics.read_bytes.fetch_add(size, Relaxed);
        let chunks = std::iter::from_fn(move || {
            let mut data = Vec::with_capacity(CHUNK_BYTES);
            let read = reader.by_ref().take(CHUNK_BYTES as u64).read_to_end(&mut data);
            read.map(|length| (length > 0).then_some(ReadResponse { data })).map_err(Status::from).transpose()
        });
        Ok(Response::new(Box::pin(stream::iter(chunks))))
    }

    async fn write(&self, request: Request<Streaming<WriteRequest>>) -> Reply<WriteResponse> {
        let mut messages = self.admit(request, Access::Write)?;
        let mut message = next(&mut messages).await?;
        let (function, digest, compressed) = resource(&message.resource_name)?;
        let (size, mut upload) = (digest.size_bytes as u64, self.0.store.begin(function, digest)?);
        let mut sink: Box<dyn Write + Send> =
            if compressed { Box::new(zstd::stream::write::Decoder::new(&mut upload)?) } else { Box::new(&mut upload) };
        let mut committed_size = 0;
        loop {
            if message.write_offset != committed_size {
                return Err(Status::invalid_argument("an upload must start at offset 0, and leave no gap"));
            }
            sink.write_all(&message.data)?;
            committed_size += message.data.len() as i64;
            if message.finish_write {
                break;
            }
            message = next(&mut messages).await?;
        }
        sink.flush()?;
        drop(sink);
        self.on_disk(|store| store.commit(upload)).await?;
        self.0.metrics.written_bytes.fetch_add(size, Relaxed);
        Ok(Response::new(WriteResponse { committed_size }))
    }

    async fn query_write_status(&self, request: Request<QueryWriteStatusRequest>) -> Reply<QueryWriteStatusResponse> {
        let (function, digest, _) = resource(&self.admit(request, Access::Write)?.resource_name)?;
        let complete = self.0.store.has(function, &digest);
        Ok(Response::new(QueryWriteStatusResponse {
            committed_size: if complete { digest.size_bytes } else { 0 },
            complete,
        }))
    }
}

async fn next(messages: &mut Streaming<WriteRequest>) -> Result<WriteRequest, Status> {
    let message = tokio::time::timeout(SILENCE, messages.message())
        .await
        .map_err(|_| Status::deadline_exceeded("the upload went silent"))??;
    message.ok_or_else(|| Status::invalid_argument("the upload ended without `finish_write`"))
}

fn resource(name: &str) -> Result<(Function, Digest, bool), Status> {
    parse_resource(name).ok_or_else(|| Status::invalid_argument("the resource name has no `blobs/HASH/SIZE`"))
}
