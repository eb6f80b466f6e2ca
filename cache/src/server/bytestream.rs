//! Blobs of any size, a chunk at a time. An upload that breaks off starts again.

use std::io::{self, Read, Write};
use std::sync::atomic::Ordering::Relaxed;

use futures_util::stream::{self, BoxStream};
use tonic::{Request, Response, Status, Streaming};

use super::store::Store;
use super::{Reply, Service, ticket};
use crate::reapi::bytestream::*;
use crate::reapi::{CHUNK_BYTES, Resource, ZSTD_LEVEL, parse_resource};

/// The chunks on their way out, and zstd's tables.
const MAX_BYTES_PER_DOWNLOAD: usize = 2 << 20;
/// 8 MiB, which RFC 8878 asks encoders to stay within. An upload could otherwise ask for a window of 128 MiB.
const MAX_WINDOW_LOG: u32 = 23;

#[tonic::async_trait]
impl byte_stream_server::ByteStream for Service {
    type ReadStream = BoxStream<'static, Result<ReadResponse, Status>>;

    async fn read(&self, request: Request<ReadRequest>) -> Reply<Self::ReadStream> {
        let ticket = ticket(&request);
        let ReadRequest { resource_name, read_offset, read_limit } = request.into_inner();
        let resource = resource(&resource_name)?;
        let blob_size = resource.digest.size_bytes;
        if !(0..=blob_size).contains(&read_offset) || read_limit < 0 {
            return Err(Status::out_of_range("the offset or limit is outside the blob"));
        }
        let limit = if read_limit == 0 { u64::MAX } else { read_limit as u64 };
        ticket
            .reserve_reply(MAX_BYTES_PER_DOWNLOAD.min(2 * CHUNK_BYTES + (blob_size as usize).saturating_mul(2)))
            .await;
        let mut reader = self.on_disk(move |store| open_range(store, &resource, read_offset as u64, limit)).await?;
        self.0.metrics.read_bytes.fetch_add((blob_size - read_offset) as u64, Relaxed);
        let chunks = std::iter::from_fn(move || read_chunk(&mut reader).transpose());
        Ok(Response::new(Box::pin(stream::iter(chunks))))
    }

    async fn write(&self, request: Request<Streaming<WriteRequest>>) -> Reply<WriteResponse> {
        let ticket = ticket(&request);
        let mut messages = request.into_inner();
        let mut message = next(&mut messages).await?;
        let Resource { function, digest, compressed } = resource(&message.resource_name)?;
        let size = digest.size_bytes as u64;
        let mut upload = self.0.store.begin(function, digest)?;
        let mut sink: Box<dyn Write + Send> =
            if compressed { Box::new(decompressing(&mut upload)?) } else { Box::new(&mut upload) };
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
            ticket.forget_received();
            message = next(&mut messages).await?;
        }
        sink.flush()?;
        drop(sink);
        self.on_disk(|store| store.commit(upload)).await?;
        self.0.metrics.written_bytes.fetch_add(size, Relaxed);
        Ok(Response::new(WriteResponse { committed_size }))
    }

    async fn query_write_status(&self, request: Request<QueryWriteStatusRequest>) -> Reply<QueryWriteStatusResponse> {
        let request = request.into_inner();
        let Resource { function, digest, .. } = resource(&request.resource_name)?;
        let complete = self.0.store.has(function, &digest);
        Ok(Response::new(QueryWriteStatusResponse {
            committed_size: if complete { digest.size_bytes } else { 0 },
            complete,
        }))
    }
}

pub fn decompressing(sink: impl Write + Send) -> io::Result<impl Write + Send> {
    let mut decoder = zstd::stream::write::Decoder::new(sink)?;
    decoder.window_log_max(MAX_WINDOW_LOG)?;
    Ok(decoder)
}

fn open_range(store: &Store, resource: &Resource, offset: u64, limit: u64) -> Result<Box<dyn Read + Send>, Status> {
    let mut blob = store.read(resource.function, &resource.digest)?;
    io::copy(&mut blob.by_ref().take(offset), &mut io::sink())?;
    let range = blob.take(limit);
    if resource.compressed {
        return Ok(Box::new(zstd::stream::read::Encoder::new(range, ZSTD_LEVEL)?));
    }
    Ok(Box::new(range))
}

/// Returns `None` at the end.
fn read_chunk(reader: &mut impl Read) -> Result<Option<ReadResponse>, Status> {
    let mut data = Vec::with_capacity(CHUNK_BYTES);
    reader.take(CHUNK_BYTES as u64).read_to_end(&mut data)?;
    if data.is_empty() {
        return Ok(None);
    }
    Ok(Some(ReadResponse { data }))
}

async fn next(messages: &mut Streaming<WriteRequest>) -> Result<WriteRequest, Status> {
    let message = messages.message().await?;
    message.ok_or_else(|| Status::invalid_argument("the upload ended without `finish_write`"))
}

fn resource(name: &str) -> Result<Resource, Status> {
    parse_resource(name).ok_or_else(|| Status::invalid_argument("the resource name has no `blobs/HASH/SIZE`"))
}
