//! A project on a disk in memory, an executor that follows a script, and a clock that moves only when told to.

use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use shaderd_cache::{Digest, lock};
use shaderd_compiler::{Artifact, BackOptions, Outcome, SourceForm};
use tempfile::TempDir;

use crate::cancel::Cancel;
use crate::engine::{Engine, Lifetime};
use crate::error::Result;
use crate::exec::{Collect, Compile, Context, Executor, Fault, Task, Timed};
use crate::project::Overrides;
use crate::requests::Call;
use crate::session::Session;
use crate::vfs::{Disk, Files, Glob, Listing, Overlay, ProjectPath, Reader, Root, Status};

struct EmptyDisk;

impl Disk for EmptyDisk {
    fn status(&self, _: &ProjectPath) -> io::Result<Status> {
        Ok(Status::Absent)
    }

    fn read(&self, _: &ProjectPath, _: u64) -> io::Result<Option<Vec<u8>>> {
        Ok(None)
    }

    fn names_in(&self, _: &ProjectPath) -> Vec<String> {
        Vec::new()
    }

    fn search(&self, _: &Glob) -> Listing {
        Listing::default()
    }
}

/// The files, and the time. A script holds a copy, in order to edit in mid-compile.
#[derive(Clone)]
pub struct World {
    disk: Arc<Overlay>,
    now: Arc<Mutex<Instant>>,
}

impl World {
    /// In `fixture`, a line `--- PATH` starts each file.
    pub fn new(fixture: &str) -> Self {
        let world = Self { disk: Overlay::new(Arc::new(EmptyDisk)).into(), now: Mutex::new(Instant::now()).into() };
        let text: String = fixture.lines().flat_map(|line| ["\n", line.trim_start()]).collect();
        for file in text.split("\n--- ").skip(1) {
            let (path, contents) = file.split_once('\n').unwrap();
            world.write(path, &format!("{contents}\n"));
        }
        world
    }

    pub fn write(&self, path: &str, text: &str) {
        self.disk.put(ProjectPath::parse(path), text.into());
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
        Self { engine, session: checkout(world, "/project"), cache_dir, world: world.clone() }
    }

    /// Turns to the same files at another path, of which the engine knows nothing.
    pub fn move_to_another_checkout(&mut self) {
        self.session = checkout(&self.world, "/other");
    }

    pub fn call<'a>(&'a self, cancel: &'a Cancel) -> Call<'a> {
        Call { engine: &self.engine, session: self.session.clone(), cancel }
    }
}

fn checkout(world: &World, folder: &str) -> Arc<Session> {
    let folder = Path::new(folder);
    let files = Files::new(Root::new(folder), world.disk.clone());
    Session::new(folder.join("shaderd.toml"), Overrides::default(), files).into()
}

/// A point at which the script has its say. Each kind counts from 0.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    /// A fault here loses all tasks of the call.
    Execute(usize),
    Front(usize),
    Back(usize),
}

type Script = dyn Fn(Step, &Cancel) -> Result<(), Fault> + Send + Sync;

/// Its code for a unit is the unit's tokens, with a space between each two.
pub struct Scripted {
    script: Box<Script>,
    calls: AtomicUsize,
    fronts: AtomicUsize,
    backs: AtomicUsize,
    /// While these are set, each half adds them to its result, as if some input were missing from the keys.
    pub front_quirk: Mutex<&'static str>,
    pub back_quirk: Mutex<&'static str>,
}

impl Scripted {
    pub fn new(script: impl Fn(Step, &Cancel) -> Result<(), Fault> + Send + Sync + 'static) -> Arc<Self> {
        Arc::new(Self {
            script: Box::new(script),
            calls: 0.into(),
            fronts: 0.into(),
            backs: 0.into(),
            front_quirk: Mutex::default(),
            back_quirk: Mutex::default(),
        })
    }

    pub fn reliable() -> Arc<Self> {
        Self::new(|_, _| Ok(()))
    }

    /// How many parses have been started.
    pub fn fronts(&self) -> usize {
        self.fronts.load(SeqCst)
    }

    pub fn backs(&self) -> usize {
        self.backs.load(SeqCst)
    }
}

impl Executor for Scripted {
    fn execute(&self, tasks: Vec<Task>, context: &Context, collect: &mut Collect) -> Result<()> {
        if (self.script)(Step::Execute(self.calls.fetch_add(1, SeqCst)), context.cancel).is_err() {
            return Ok(());
        }
        for (index, task) in tasks.into_iter().enumerate() {
            let unit = match task.source {
                SourceForm::Check(text) => text,
                SourceForm::Files(request) => {
                    let unit = task.family.front.preprocess(&request, &mut Reader::new(context.snapshot));
                    unit.expect("these tests' sources all give units").text()
                }
            };
            let code = (unit.defines + &unit.code).replace('\n', " ") + *lock(&self.front_quirk);
            collect(index, &mut ScriptedCompile { executor: self, cancel: context.cancel, code })?;
        }
        Ok(())
    }
}

struct ScriptedCompile<'a> {
    executor: &'a Scripted,
    cancel: &'a Cancel,
    code: String,
}

impl Compile for ScriptedCompile<'_> {
    fn front(&mut self, _: &mut Reader) -> Result<Timed<Outcome<Digest>>, Fault> {
        (self.executor.script)(Step::Front(self.executor.fronts.fetch_add(1, SeqCst)), self.cancel)?;
        Ok(Timed { value: Outcome::success(Digest::of(self.code.as_bytes())), took: Duration::from_millis(1) })
    }

    fn back(&mut self, _: &BackOptions) -> Result<Timed<Outcome<Artifact>>, Fault> {
        (self.executor.script)(Step::Back(self.executor.backs.fetch_add(1, SeqCst)), self.cancel)?;
        let artifact = Artifact {
            pdb: None,
            code: (self.code.clone() + *lock(&self.executor.back_quirk)).into_bytes(),
            layout: b"{}".to_vec(),
        };
        Ok(Timed { value: Outcome::success(artifact), took: Duration::from_millis(2) })
    }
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
