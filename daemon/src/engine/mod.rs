//! Turns variants into results, by the cheapest route that is certain. It is synchronous, and knows no transport.

mod build;
mod built;
mod catalog;
mod compile;
mod diagnostics;
mod explain;
mod farm;
mod fetch;
mod flights;
mod history;
mod keys;
mod linkage;
mod lookup;
mod loose;
mod pass;
mod programs;
mod remotes;
mod reuse;
mod schedule;
mod session;
mod team;
mod usage;

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use shaderd_cache::Cache;
use shaderd_proto::{CacheReport, ManageCacheRequest, Project};

pub use self::build::Observer;
pub use self::diagnostics::Tally;
pub use self::fetch::{Fetched, Have};
use self::flights::Flights;
pub use self::loose::STDIN;
pub use self::session::Session;
use self::session::Settings;
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::files::Files;
use crate::lock;
use crate::plan::Overrides;
use crate::worker::Pool;

pub const DEFAULT_CACHE_BYTES: u64 = 10 << 30;

/// Beyond this many, the projects used longest ago are closed. Opening one again only costs time.
const MAX_OPEN_PROJECTS: usize = 32;

pub struct Engine {
    pub cache: Arc<Cache>,
    pub cache_dir: PathBuf,
    pub pool: Pool,
    /// The process exits after one command.
    is_transient: bool,
    servers: remotes::Servers,
    flights: Flights,
    /// The one used last is at the end.
    sessions: Mutex<Vec<Arc<Session>>>,
    /// The sources of compiles with no project, by the folder that they ran in. The one used last is first.
    folders: Mutex<VecDeque<Arc<Files>>>,
}

/// One request's view of the engine.
pub struct Call<'a> {
    pub engine: &'a Engine,
    pub session: Arc<Session>,
    pub cancel: &'a Cancel,
}

impl Engine {
    pub fn open(cache_dir: &Path, is_transient: bool) -> Result<Self> {
        let cache = Cache::open(cache_dir).map_err(Error::cache)?.into();
        Ok(Self {
            cache,
            cache_dir: cache_dir.to_owned(),
            pool: Pool::new(),
            is_transient,
            servers: Default::default(),
            flights: Flights::default(),
            sessions: Mutex::default(),
            folders: Mutex::default(),
        })
    }

    /// The project's session. Each set of overrides has its own.
    pub fn open_project(&self, project: &Project) -> Result<Arc<Session>> {
        let (manifest, overrides) = (session::locate(&project.manifest)?, Overrides::of(project, &self.cache_dir)?);
        let mut sessions = lock(&self.sessions);
        let known = sessions.iter().position(|session| session.manifest == manifest && session.overrides == overrides);
        let session = known.map(|index| sessions.remove(index)).unwrap_or_else(|| {
            let files = Files::new(manifest.parent().unwrap_or(&manifest).to_owned());
            Session::new(manifest, overrides, files.into()).into()
        });
        if sessions.len() >= MAX_OPEN_PROJECTS
            && let Some(unused) = sessions.iter().position(|session| Arc::strong_count(session) == 1)
        {
            sessions.remove(unused);
        }
        *lock(&session.settings) = Settings { cache_size: project.cache_size, poll: project.poll };
        sessions.push(session.clone());
        Ok(session)
    }

    /// The open sessions, the one used last at the end.
    pub fn sessions(&self) -> Vec<Arc<Session>> {
        lock(&self.sessions).clone()
    }

    pub fn manage_cache(&self, request: &ManageCacheRequest) -> Result<CacheReport> {
        let max_bytes = request.cache_size.unwrap_or(DEFAULT_CACHE_BYTES);
        let corrupt = if request.verify { self.cache.verify().map_err(Error::cache)? } else { 0 };
        let evicted = if request.collect { self.cache.collect(max_bytes).map_err(Error::cache)? } else { 0 };
        let shaderd_cache::Usage { blobs, bytes, records } = self.cache.usage();
        Ok(CacheReport {
            directory: self.cache_dir.display().to_string(),
            blobs,
            bytes,
            max_bytes,
            records,
            evicted,
            corrupt,
        })
    }
}

impl Call<'_> {
    /// Holds the cache to its size. The request has succeeded whatever becomes of this.
    pub fn trim_cache(&self) {
        let max_bytes = self.session.settings().cache_size.unwrap_or(DEFAULT_CACHE_BYTES);
        if let Err(error) = self.engine.cache.collect_if_needed(max_bytes) {
            tracing::warn!("cannot evict from the cache: {error}");
        }
    }
}
