//! Remote servers on loopback: ours, a third party's, and a proxy that makes either slow or dead.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use shaderd_cache::remote::{Entry, Remote, Settings, Team};
use shaderd_cache::{Cache, Digest, Key, Record};
use tempfile::TempDir;

use crate::{Lines, tools, wait_until};

pub struct Server {
    pub url: String,
    pub process: Lines,
    pub folder: TempDir,
}

impl Server {
    /// `shaderd cache serve`.
    pub fn ours(configure: impl FnOnce(&mut Command) -> &mut Command) -> Self {
        Self::start(tempfile::tempdir().unwrap(), configure)
    }

    /// Ours again, with the same data but on a new port.
    pub fn restarted(self) -> Self {
        drop(self.process);
        Self::start(self.folder, |command| command)
    }

    fn start(folder: TempDir, configure: impl FnOnce(&mut Command) -> &mut Command) -> Self {
        let mut command = Command::new(tools::shaderd());
        command
            .args(["cache", "serve", "--listen", "127.0.0.1:0"])
            .env("SHADERD_CACHE_DIR", folder.path())
            .stderr(Stdio::null());
        let process = Lines::spawn(configure(&mut command));
        Self { url: process.next(), process, folder }
    }

    /// buildbox-casd, as a cache and a build farm; or, with `upstream`, as a client that keeps its data there.
    pub fn buildbox(upstream: Option<&str>) -> Self {
        Self::buildbox_with(upstream, |command| command)
    }

    pub fn buildbox_with(upstream: Option<&str>, configure: impl FnOnce(&mut Command) -> &mut Command) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let programs = tools::prefix().join("unpacked/buildstream/subprojects/buildbox");
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let mut command = tools::command(programs.join("buildbox-casd").to_str().unwrap());
        command
            .arg(format!("--bind={address}"))
            .arg("--reserved=0")
            .env("BUILDBOX_STAGER", "copy-or-link")
            .stderr(Stdio::null());
        match upstream.map(|url| url.replacen("grpc", "http", 1)) {
            Some(url) => command.args([format!("--cas-remote={url}"), format!("--ac-remote={url}")]),
            None => command.arg(format!("--buildbox-run={}", programs.join("buildbox-run").display())).arg("--jobs=2"),
        };
        let process = Lines::spawn(configure(command.arg(folder.path().join("casd"))));
        wait_until("buildbox-casd listens", || TcpStream::connect(address).ok());
        Self { url: format!("grpc://{address}"), process, folder }
    }

    pub fn address(&self) -> &str {
        self.url.split_once("//").expect("it is a URL").1
    }

    /// Has `clients` at once store and fetch entries, checks all that they get, and returns the hits and misses.
    pub fn crowd(&self, clients: u64, rounds: u64) -> [usize; 2] {
        // Each has a cache and a runtime of its own.
        crate::sys::raise_descriptor_limit();
        let url = &self.url;
        std::thread::scope(|scope| {
            let threads: Vec<_> =
                (0..clients).map(|seed| scope.spawn(move || crowd_client(url, seed, rounds))).collect();
            let mut total = Lookups::default();
            for thread in threads {
                let lookups = thread.join().unwrap();
                total.hits += lookups.hits;
                total.misses += lookups.misses;
            }
            [total.hits, total.misses]
        })
    }
}

#[derive(Default)]
struct Lookups {
    hits: usize,
    misses: usize,
}

/// Fetches random entries, checks those that the server has, and publishes the others.
fn crowd_client(url: &str, seed: u64, rounds: u64) -> Lookups {
    const KEYS: u64 = 200;
    const KEYS_PER_ROUND: usize = 10;
    let folder = tempfile::tempdir().unwrap();
    let cache = Arc::new(Cache::open(folder.path()).unwrap());
    let settings = Settings { url: url.to_owned(), timeout: Duration::from_secs(60), ..Settings::default() };
    let team = Team::new(Remote::new(settings).unwrap(), cache.clone());
    let mut random = fastrand::Rng::with_seed(seed);
    let mut lookups = Lookups::default();
    for _ in 0..rounds {
        let numbers: Vec<u64> = (0..KEYS_PER_ROUND).map(|_| random.u64(..KEYS)).collect();
        let keys: Vec<Key> = numbers.iter().copied().map(crowd_key).collect();
        for (number, entry) in numbers.into_iter().zip(team.fetch::<Label>(&keys, |_| true)) {
            if let Some(entry) = entry {
                lookups.hits += 1;
                assert!(cache.blobs.get(entry.blobs[0]).unwrap() == Some(crowd_blob(number)));
            } else {
                lookups.misses += 1;
                let blob = cache.blobs.put(&crowd_blob(number)).unwrap();
                team.publish(crowd_key(number), Entry { record: Label(1), blobs: vec![blob] });
            }
        }
        team.flush();
        // Eviction may take a blob between the look-up and the download. Nothing else may go wrong.
        assert_eq!(team.remote.take_warning().filter(|warning| !warning.contains("missing or damaged")), None);
    }
    lookups
}

fn crowd_key(number: u64) -> Key {
    Key(Digest::of(&number.to_le_bytes()))
}

/// A few are too large for a batch.
fn crowd_blob(number: u64) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(number);
    let mut bytes = vec![0; if number.is_multiple_of(25) { 3 << 20 } else { random.usize(1..100_000) }];
    random.fill(&mut bytes);
    bytes
}

/// The record of each entry that a crowd stores.
#[derive(serde::Serialize, serde::Deserialize)]
struct Label(u8);

impl Record for Label {
    const KIND: &'static str = "label";
    const VERSION: u32 = 1;
}

pub struct Proxy {
    pub url: String,
    /// While set, connections stay open and nothing gets through.
    pub is_silent: Arc<AtomicBool>,
}

impl Proxy {
    /// Adds `round_trip` to each exchange with `server`.
    pub fn new(server: &Server, round_trip: Duration) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let upstream = server.address().to_owned();
        let proxy = Self { url: format!("grpc://{}", listener.local_addr().unwrap()), is_silent: Arc::default() };
        let is_silent = proxy.is_silent.clone();
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let Ok(server) = TcpStream::connect(&upstream) else { continue };
                relay(client.try_clone().unwrap(), server.try_clone().unwrap(), round_trip / 2, is_silent.clone());
                relay(server, client, round_trip / 2, is_silent.clone());
            }
        });
        proxy
    }
}

fn relay(mut from: TcpStream, mut to: TcpStream, delay: Duration, is_silent: Arc<AtomicBool>) {
    let (sender, in_flight) = mpsc::channel();
    to.set_nodelay(true).unwrap();
    std::thread::spawn(move || {
        let mut buffer = vec![0; 1 << 18];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            if !is_silent.load(Ordering::Relaxed) {
                let _ = sender.send((Instant::now() + delay, buffer[..length].to_vec()));
            }
        }
    });
    std::thread::spawn(move || {
        for (due, bytes) in in_flight {
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
            let _ = to.write_all(&bytes);
        }
        let _ = to.shutdown(Shutdown::Write);
    });
}
