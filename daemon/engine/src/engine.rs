//! What all requests share: the cache, the workers, the connections and the open projects.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use shaderd_cache::{Cache, Digest, Transport, Usage, lock};
use shaderd_proto::{CacheReport, ManageCacheRequest, Project};

use crate::backlog::Backlog;
use crate::data::{DataFolder, UsageRecords};
use crate::error::{Error, Result};
use crate::exec::{Executor, Pool};
use crate::project::Overrides;
use crate::remotes::Connections;
use crate::run::{Claims, Clock};
use crate::session::{Preferences, Session};
use crate::vfs::Files;

pub const DEFAULT_CACHE_BYTES: u64 = 10 << 30;

/// Beyond this many, the projects used longest ago are closed. Opening one again only costs time.
const MAX_OPEN_PROJECTS: usize = 32;

/// How long a daemon that is stopping goes on filling the team cache. Its successor may be waiting.
const LAST_UPLOADS: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lifetime {
    Daemon,
    /// The process exits after one command, so a request waits for its uploads.
    OneCommand,
}

pub struct Engine {
    pub(crate) cache: Arc<Cache>,
    pub(crate) cache_dir: PathBuf,
    /// The data folder for clients that name none.
    pub(crate) data: DataFolder,
    pub(crate) usage: UsageRecords,
    pub(crate) lifetime: Lifetime,
    pub(crate) pool: Arc<Pool>,
    /// The pool, unless a test scripts another.
    pub(crate) local: Arc<dyn Executor>,
    pub(crate) clock: Box<Clock>,
    pub(crate) claims: Claims,
    pub(crate) connections: Connections,
    pub(crate) backlog: Backlog,
    /// The one used last is at the end.
    sessions: Mutex<Vec<Arc<Session>>>,
    /// The sources of compiles with no project, by the folder that they ran in. The one used last is first.
    folders: Mutex<VecDeque<Arc<Files>>>,
}

impl Engine {
    /// With a `transport`, it shares the cache's index with other processes.
    pub fn open(
        cache_dir: &Path,
        data: DataFolder,
        lifetime: Lifetime,
        transport: Option<Box<dyn Transport>>,
    ) -> Result<Self> {
        crate::sys::umask();
        data.take_over_from(cache_dir);
        let cache = Arc::new(Cache::open_with(cache_dir, transport).map_err(Error::cache)?);
        let pool = Arc::new(Pool::new());
        Ok(Self {
            connections: Connections::new(cache.clone()),
            cache,
            cache_dir: cache_dir.to_owned(),
            data,
            usage: UsageRecords::default(),
            lifetime,
            local: pool.clone(),
            pool,
            clock: Box::new(Instant::now),
            claims: Claims::default(),
            backlog: Backlog::default(),
            sessions: Mutex::default(),
            folders: Mutex::default(),
        })
    }

    /// The project's session. Each set of overrides has its own.
    pub fn open_project(&self, project: &Project) -> Result<Arc<Session>> {
        let manifest = resolve_manifest(&project.manifest)?;
        let overrides = Overrides::of(project, &self.data)?;
        let mut sessions = lock(&self.sessions);
        let is_same = |session: &Arc<Session>| session.manifest() == manifest && session.overrides == overrides;
        let session = match sessions.iter().position(is_same) {
            Some(index) => sessions.remove(index),
            None => {
                let files = Files::in_folder(manifest.parent().unwrap_or(&manifest));
                Arc::new(Session::new(manifest, overrides, files))
            }
        };
        if sessions.len() >= MAX_OPEN_PROJECTS
            && let Some(unused) = sessions.iter().position(|session| Arc::strong_count(session) == 1)
        {
            sessions.remove(unused);
        }
        session.set_preferences(Preferences { cache_size: project.cache_size, poll: project.poll });
        sessions.push(session.clone());
        Ok(session)
    }

    /// The open sessions, the one used last at the end.
    pub fn sessions(&self) -> Vec<Arc<Session>> {
        lock(&self.sessions).clone()
    }

    pub fn worker_pids(&self) -> Vec<u32> {
        self.pool.pids()
    }

    pub fn read_blob(&self, digest: Digest) -> Result<Option<Vec<u8>>> {
        self.cache.blobs.get(digest).map_err(Error::cache)
    }

    /// Hands the index's new records to the operating system.
    pub fn flush(&self) {
        self.cache.index.flush();
    }

    /// Whether new records will be lost when this process exits, and another process could do better.
    pub fn index_has_failed(&self) -> bool {
        self.cache.index.has_failed()
    }

    /// Ends the idle workers, and finishes what is still to be uploaded or written.
    pub fn shut_down(&self) {
        if self.lifetime == Lifetime::Daemon {
            self.backlog.wait_until_done(LAST_UPLOADS);
        }
        self.backlog.abandon();
        self.usage.flush();
        self.pool.stop_idle();
        self.connections.finish_uploads();
        self.flush();
    }

    pub fn manage_cache(&self, request: &ManageCacheRequest) -> Result<CacheReport> {
        let max_bytes = request.cache_size.unwrap_or(DEFAULT_CACHE_BYTES);
        let corrupt = if request.verify { self.cache.verify().map_err(Error::cache)? } else { 0 };
        let evicted = if request.collect { self.cache.collect(max_bytes).map_err(Error::cache)? } else { 0 };
        let Usage { blobs, bytes, records } = self.cache.usage();
        let directory = self.cache_dir.display().to_string();
        Ok(CacheReport { directory, blobs, bytes, max_bytes, records, evicted, corrupt })
    }

    /// The files that earlier compiles in this folder have read.
    pub(crate) fn files_in(&self, folder: &Path) -> Arc<Files> {
        let mut folders = lock(&self.folders);
        let known = folders.iter().position(|files| files.root().folder() == folder);
        let files = known.and_then(|index| folders.remove(index)).unwrap_or_else(|| Files::in_folder(folder));
        folders.push_front(files.clone());
        folders.truncate(MAX_OPEN_PROJECTS);
        files
    }
}

/// The manifest's path with its folder resolved, so that every way of naming a project gives one session.
fn resolve_manifest(manifest: &str) -> Result<PathBuf> {
    let path = Path::new(manifest);
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if path.is_absolute() => Ok(crate::sys::real_path(folder)?.join(name)),
        _ => Err(Error::invalid(format!("the manifest's path must be absolute, and `{manifest}` is not"))),
    }
}
