//! A signed-in channel to one server.

use std::error::Error as _;
use std::sync::Arc;
use std::time::Duration;

use http::HeaderMap;
use tonic::metadata::MetadataMap;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint, Identity};
use tonic::{Request, Response, Status};

use super::Settings;
use super::retry::{RetryPolicy, within};

/// A link slower than this is slower than compiling.
const MIN_BYTES_PER_SECOND: u64 = 1 << 20;
/// The default window would hold a link with 30 ms of delay to 2 MB/s.
const WINDOW_BYTES: u32 = 16 << 20;

#[derive(Clone)]
pub struct Link {
    pub instance: String,
    pub timeout: Duration,
    channel: Channel,
    headers: Arc<HeaderMap>,
}

impl Link {
    pub async fn open(settings: &Settings) -> Result<Self, Status> {
        let headers = settings.sign_in.header_map().map_err(Status::invalid_argument)?;
        if !headers.is_empty() && !settings.is_confidential() && !settings.sign_in.is_insecure {
            return Err(Status::invalid_argument(
                "a secret is only sent over TLS; use grpcs://, or on a network that you trust set SHADERD_REMOTE_INSECURE=1",
            ));
        }
        if settings
            .authority
            .as_ref()
            .is_some_and(|pem| !String::from_utf8_lossy(pem).contains("-----BEGIN CERTIFICATE"))
        {
            return Err(Status::invalid_argument("the file of the certificate authority has no certificate in PEM"));
        }
        let endpoint = endpoint(settings).map_err(|error| Status::invalid_argument(innermost_cause(&error)))?;
        let connect = async || {
            endpoint.connect().await.map_err(|error| {
                let mut status = Status::unavailable("cannot connect");
                status.set_source(Arc::new(error));
                status
            })
        };
        let timeout = settings.timeout;
        let channel = RetryPolicy::for_new_server(timeout).retry_in_time(&connect).await?;
        Ok(Self { instance: settings.instance.clone(), timeout, channel, headers: headers.into() })
    }

    pub fn channel(&self) -> Channel {
        self.channel.clone()
    }

    pub fn request<T>(&self, message: T) -> Request<T> {
        let mut request = Request::new(message);
        *request.metadata_mut() = MetadataMap::from_headers(HeaderMap::clone(&self.headers));
        request
    }

    /// Makes a call, and again after a passing fault. It has no time limit of its own.
    pub async fn call<T>(&self, call: impl AsyncFn() -> Result<T, Status>) -> Result<T, Status> {
        RetryPolicy::for_known_server(self.timeout).retry(|| call()).await
    }

    /// The same within the time for a round trip, for a call that moves little data.
    pub async fn ask<T>(&self, call: impl AsyncFn() -> Result<Response<T>, Status>) -> Result<T, Status> {
        Ok(RetryPolicy::for_known_server(self.timeout).retry_in_time(|| call()).await?.into_inner())
    }

    /// The same for the first call, which is where a refused certificate shows.
    pub async fn greet<T>(&self, call: impl AsyncFn() -> Result<Response<T>, Status>) -> Result<T, Status> {
        Ok(RetryPolicy::for_new_server(self.timeout).retry_in_time(|| call()).await?.into_inner())
    }

    /// Gives `work` the time for a round trip and for moving `bytes`.
    pub async fn timed<T>(&self, bytes: u64, work: impl Future<Output = Result<T, Status>>) -> Result<T, Status> {
        within(self.timeout + Duration::from_secs(bytes / MIN_BYTES_PER_SECOND), work).await
    }
}

fn endpoint(settings: &Settings) -> Result<Endpoint, tonic::transport::Error> {
    let mut endpoint = Endpoint::from_shared(settings.url.replacen("grpc", "http", 1))?;
    if settings.url.starts_with("grpcs") {
        let mut tls = match &settings.authority {
            Some(pem) => ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem)),
            None => ClientTlsConfig::new().with_native_roots(),
        };
        if let Some((certificate, key)) = &settings.sign_in.certificate {
            tls = tls.identity(Identity::from_pem(certificate, key));
        }
        endpoint = endpoint.tls_config(tls)?;
    }
    Ok(endpoint.initial_stream_window_size(WINDOW_BYTES).initial_connection_window_size(WINDOW_BYTES))
}

/// The message of an error's innermost cause, which is the only one that says what went wrong.
pub fn innermost_cause(error: &(dyn std::error::Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |&error| error.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}

pub fn reason_of(status: &Status) -> String {
    status.source().map_or_else(|| status.message().to_owned(), innermost_cause)
}
