//! The socket on which the process that holds a cache's index answers the others. Only their user can reach it.
//!
//! A message is its length as four bytes, and then its bytes.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use shaderd_cache::{Answerer, Exchange, Serving, Transport};
use shaderd_client::daemon::{Paths, connect_socket};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufStream};
use tokio::runtime::Runtime;
use tokio::task::JoinSet;
use tokio_stream::StreamExt;

use crate::sys;

/// Long enough for the holder to open a large index.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(5);

/// It has its own thread, so that other processes are answered whatever this one is doing.
static RUNTIME: LazyLock<io::Result<Runtime>> = LazyLock::new(|| {
    tokio::runtime::Builder::new_multi_thread().worker_threads(1).thread_name("index").enable_all().build()
});

pub struct IndexSocket {
    paths: Paths,
    socket: PathBuf,
}

struct Framed<S>(BufStream<S>);

impl IndexSocket {
    pub fn new(cache_dir: &Path) -> Self {
        let paths = Paths::new(cache_dir);
        let socket =
            paths.socket.with_file_name("index-v1").with_extension(paths.socket.extension().unwrap_or_default());
        Self { paths, socket }
    }
}

impl Transport for IndexSocket {
    fn serve(&self, answer: Arc<Answerer>) -> io::Result<Serving> {
        self.paths.create_folder()?;
        let _inside = runtime()?.enter();
        let mut incoming = sys::listen(&self.socket)?.incoming;
        let mut accepting = JoinSet::new();
        accepting.spawn(async move {
            while let Some(stream) = incoming.next().await {
                if let Ok(stream) = stream {
                    tokio::spawn(Framed(BufStream::new(stream)).answer_all(answer.clone()));
                }
            }
        });
        Ok(Box::new(accepting))
    }

    fn connect(&self) -> io::Result<Box<dyn Exchange>> {
        Ok(Box::new(Framed(BufStream::new(wait_for(connect_socket(&self.socket))?))))
    }
}

impl<S: AsyncRead + AsyncWrite + Unpin> Framed<S> {
    async fn answer_all(mut self, answer: Arc<Answerer>) -> io::Result<()> {
        while let Some(reply) = answer(&self.receive().await?) {
            self.send(&reply).await?;
        }
        Ok(())
    }

    async fn send(&mut self, message: &[u8]) -> io::Result<()> {
        self.0.write_u32(message.len() as u32).await?;
        self.0.write_all(message).await?;
        self.0.flush().await
    }

    async fn receive(&mut self) -> io::Result<Vec<u8>> {
        let mut message = vec![0; self.0.read_u32().await? as usize];
        self.0.read_exact(&mut message).await?;
        Ok(message)
    }
}

impl<S: AsyncRead + AsyncWrite + Unpin + Send> Exchange for Framed<S> {
    fn exchange(&mut self, request: &[u8]) -> io::Result<Vec<u8>> {
        wait_for(async {
            self.send(request).await?;
            self.receive().await
        })
    }
}

/// The caller may be on another runtime's thread, where tokio would refuse to block or would ration its work.
fn wait_for<T>(work: impl Future<Output = io::Result<T>>) -> io::Result<T> {
    let _inside = runtime()?.enter();
    pollster::block_on(tokio::task::unconstrained(tokio::time::timeout(ANSWER_TIMEOUT, work)))?
}

fn runtime() -> io::Result<&'static Runtime> {
    RUNTIME.as_ref().map_err(|error| io::Error::new(error.kind(), error.to_string()))
}
