//! A project on a disk in memory, a clock that moves only when told to, and a team cache.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use shaderd_cache::lock;
use shaderd_proto::ToolPaths;
use tempfile::TempDir;

use crate::cancel::Cancel;
use crate::engine::{Engine, Lifetime};
use crate::exec::Executor;
use crate::project::Overrides;
use crate::project::toolchain::SearchPaths;
use crate::requests::Call;
use crate::session::Session;
use crate::vfs::{Disk, Files, Glob, Listing, ProjectPath, Root, Status};

#[derive(Default)]
struct MemoryDisk(Mutex<BTreeMap<ProjectPath, String>>);

impl Disk for MemoryDisk {
    fn status(&self, path: &ProjectPath) -> io::Result<Status> {
        Ok(lock(&self.0).get(path).map_or(Status::Absent, |text| Status::File { size: text.len() as u64, stamp: None }))
    }

    fn read(&self, path: &ProjectPath, _: u64) -> io::Result<Option<Vec<u8>>> {
        Ok(lock(&self.0).get(path).map(|text| text.clone().into_bytes()))
    }

    fn names_in(&self, _: &ProjectPath) -> Vec<String> {
        Vec::new()
    }

    fn search(&self, glob: &Glob) -> Listing {
        Listing {
            files: lock(&self.0).keys().filter(|path| glob.matches(path)).cloned().collect(),
            ..Listing::default()
        }
    }
}

/// The files, and the time. A script holds a copy, in order to edit in mid-compile.
#[derive(Clone)]
pub struct World {
    disk: Arc<MemoryDisk>,
    now: Arc<Mutex<Instant>>,
}

impl World {
    /// In `fixture`, a line `--- PATH` starts each file.
    pub fn new(fixture: &str) -> Self {
        let world = Self { disk: Arc::default(), now: Mutex::new(Instant::now()).into() };
        let text: String = fixture.lines().flat_map(|line| ["\n", line.trim_start()]).collect();
        for file in text.split("\n--- ").skip(1) {
            let (path, contents) = file.split_once('\n').unwrap();
            world.write(path, &format!("{contents}\n"));
        }
        world
    }

    pub fn write(&self, path: &str, text: &str) {
        lock(&self.disk.0).insert(ProjectPath::parse(path), text.into());
    }

    #[track_caller]
    pub fn edit(&self, path: &str, from: &str, to: &str) {
        let text = String::from_utf8(self.disk.read(&ProjectPath::parse(path), u64::MAX).unwrap().unwrap()).unwrap();
        assert!(text.contains(from), "`{from}` is not in {path}");
        self.write(path, &text.replacen(from, to, 1));
    }

    pub fn let_a_second_pass(&self) {
        *lock(&self.now) += Duration::from_secs(1);
    }
}

/// An engine with an empty cache of its own, and one project open.
pub struct Machine {
    pub engine: Engine,
    pub session: Arc<Session>,
    pub cache_dir: TempDir,
    world: World,
}

impl Machine {
    pub fn new(world: &World, local: Arc<dyn Executor>) -> Self {
        let cache_dir = tempfile::tempdir().unwrap();
        let mut engine = Engine::open(
            cache_dir.path(),
            crate::data::DataFolder(cache_dir.path().join("data")),
            Lifetime::OneCommand,
            None,
        )
        .unwrap();
        let now = world.now.clone();
        engine.clock = Box::new(move || *lock(&now));
        engine.local = local;
        // No worker loads it, but a plan for HLSL must find it.
        std::fs::write(cache_dir.path().join("libslang-compiler.so.0.2026.14"), "").unwrap();
        Self { engine, session: checkout(world, "/project", cache_dir.path()), cache_dir, world: world.clone() }
    }

    /// Turns to the same files at another path, of which the engine knows nothing.
    pub fn move_to_another_checkout(&mut self) {
        self.session = checkout(&self.world, "/other", self.cache_dir.path());
    }

    pub fn call<'a>(&'a self, cancel: &'a Cancel) -> Call<'a> {
        Call { engine: &self.engine, session: self.session.clone(), cancel }
    }
}

fn checkout(world: &World, folder: &str, slang: &Path) -> Arc<Session> {
    let folder = Path::new(folder);
    let files = Files::new(Root::new(folder), world.disk.clone());
    let tools = ToolPaths { slang: slang.display().to_string(), ..ToolPaths::default() };
    let overrides = Overrides { tools: SearchPaths::new(tools, &Default::default()), ..Overrides::default() };
    Session::new(folder.join("shaderd.toml"), overrides, files).into()
}

/// Blocks a script until another thread opens it.
#[derive(Clone, Default)]
pub struct Gate(Cancel);

impl Gate {
    pub fn open(&self) {
        self.0.cancel();
    }

    pub fn wait(&self) {
        pollster::block_on(self.0.cancelled());
    }
}

/// A real team cache on loopback. It stops when this is dropped.
pub struct TeamServer {
    pub url: String,
    _stop: tokio_util::sync::DropGuard,
    _folder: TempDir,
}

impl TeamServer {
    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let options = shaderd_cache::server::Options {
            folder: folder.path().to_owned(),
            address: "127.0.0.1:0".parse().unwrap(),
            max_bytes: 1 << 30,
            max_connections: 16,
            tokens: shaderd_cache::server::Tokens { read: None, write: None },
            client_authority: None,
            tls: None,
        };
        let stop = Cancel::default();
        let guard = stop.on_drop();
        let (sender, address) = std::sync::mpsc::channel();
        std::thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
            let listening = |address| sender.send(address).unwrap();
            runtime.block_on(shaderd_cache::server::serve(options, listening, stop.cancelled())).unwrap();
        });
        Self { url: format!("grpc://{}", address.recv().unwrap()), _stop: guard, _folder: folder }
    }
}
