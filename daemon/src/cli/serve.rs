//! `cache serve`.

use std::net::SocketAddr;
use std::path::PathBuf;

use clap::Args;
use shaderd_cache::server::{self, Options, Tokens};
use shaderd_client::daemon::default_cache_dir;
use shaderd_engine::{DEFAULT_CACHE_BYTES, Error};

use super::args::{Globals, token};
use super::failure::Result;
use super::files::{print, read_text};
use super::render;

#[derive(Args)]
pub struct Serve {
    /// Listen on this address
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:9092")]
    listen: SocketAddr,
    /// Read the token that allows reading from FILE [default: the value of SHADERD_READ_TOKEN]
    #[arg(long, value_name = "FILE")]
    read_token_file: Option<PathBuf>,
    /// Read the token that also allows writing from FILE [default: the value of SHADERD_WRITE_TOKEN]
    #[arg(long, value_name = "FILE")]
    write_token_file: Option<PathBuf>,
    /// Allow an address other than loopback without tokens, so that anyone who can reach it may read and write
    #[arg(long)]
    allow_anyone: bool,
    /// Serve TLS with this certificate chain (PEM)
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// Use this key for the certificate (PEM)
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Let only clients with a certificate from this authority (PEM) connect
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_client_ca: Option<PathBuf>,
    /// Keep at most N connections open, and no more than half the limit of file descriptors
    #[arg(long, value_name = "N", default_value_t = 2048, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    max_connections: u32,
}

pub fn run(globals: &Globals, serve: &Serve) -> Result<()> {
    let read_token = token(serve.read_token_file.as_deref(), "SHADERD_READ_TOKEN")?;
    let write_token = token(serve.write_token_file.as_deref(), "SHADERD_WRITE_TOKEN")?;
    let is_guarded = read_token.is_some() || write_token.is_some() || serve.tls_client_ca.is_some();
    check_exposure(serve.listen, is_guarded || serve.allow_anyone)?;
    // The other half is for the files that they read and write.
    let affordable = crate::sys::raise_descriptor_limit().map_or(u64::MAX, |limit| limit / 2);
    let read = |path: &Option<PathBuf>| path.as_deref().map(|path| read_text(path).map(String::into_bytes)).transpose();
    let options = Options {
        folder: default_cache_dir()?.join("served"),
        address: serve.listen,
        max_bytes: globals.cache_size().unwrap_or(DEFAULT_CACHE_BYTES),
        max_connections: affordable.min(serve.max_connections.into()) as usize,
        tokens: Tokens { read: read_token, write: write_token },
        client_authority: read(&serve.tls_client_ca)?,
        tls: read(&serve.tls_cert)?.zip(read(&serve.tls_key)?),
    };
    tracing_subscriber::fmt().with_writer(std::io::stderr).with_ansi(false).init();
    let scheme = if options.tls.is_some() { "grpcs" } else { "grpc" };
    let listening = |address| {
        render::note("the team cache is listening; set SHADERD_REMOTE_CACHE to");
        let _ = print(format!("{scheme}://{address}\n"));
    };
    let stopped = async {
        let _ = crate::sys::interrupted().await;
    };
    let served = server::runtime()?.block_on(server::serve(options, listening, stopped));
    Ok(served.map_err(|error| Error::environment(error.to_string()))?)
}

fn check_exposure(address: SocketAddr, is_deliberate: bool) -> Result<(), Error> {
    if is_deliberate || address.ip().is_loopback() {
        return Ok(());
    }
    Err(Error::invalid(format!("listening on {address} needs tokens, since it is not a loopback address"))
        .hint("set SHADERD_WRITE_TOKEN and SHADERD_READ_TOKEN, or pass `--allow-anyone`"))
}

#[test]
fn only_loopback_may_go_without_tokens() {
    let check = |address: &str, is_deliberate| check_exposure(address.parse().unwrap(), is_deliberate).is_ok();
    assert_eq!([check("127.0.0.1:1", false), check("0.0.0.0:1", false), check("0.0.0.0:1", true)], [true, false, true]);
}
