//! Which team cache and build farm a request uses: the manifest's `[remote]`, under the client's environment.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use shaderd_cache::remote::{BlobStore, Remote, Settings, SignIn, Team};
use shaderd_cache::{Cache, lock};
use shaderd_compiler::Source;
use shaderd_proto::{Diagnostic, RemoteOverrides};

use crate::error::{Error, Result};
use crate::exec::{Executor, FarmExecutor, Package};
use crate::project::manifest::RemoteTable;
use crate::store::TeamCache;
use crate::sys;
use crate::vfs::Root;

pub const WORKER_HINT: &str = "on Linux, run `shaderd toolchain worker DIR` with this same release, and name that folder as `worker` under `[remote]`";

/// The team cache and the farm of one run.
#[derive(Default)]
pub struct Remotes {
    pub team: Option<TeamCache>,
    pub farm: Option<Farm>,
    /// What the two talk through.
    connections: Vec<Arc<Remote>>,
    /// Why a farm that was named has no worker to run.
    farm_refusal: Option<String>,
}

#[derive(Clone)]
pub struct Farm {
    pub executor: Arc<dyn Executor>,
    pub actions_in_flight: usize,
    /// Local workers compile too, and take back what the farm has not finished once they run out.
    pub shares_with_local: bool,
}

/// The remotes that a request names, before any is connected to.
pub struct Chosen {
    pub cache: Option<Settings>,
    pub is_read_only: bool,
    pub farm: Option<Settings>,
}

impl Remotes {
    /// For work that has no request to warn.
    pub fn with_team(team: TeamCache) -> Self {
        Self { team: Some(team), ..Self::default() }
    }

    /// One warning for all that has gone wrong with them.
    pub fn take_warning(&self) -> Option<Diagnostic> {
        let reasons: Vec<String> = self.connections.iter().filter_map(|remote| remote.take_warning()).collect();
        let (message, hint) = if reasons.is_empty() {
            (format!("cannot use the build farm: {}", self.farm_refusal.as_ref()?), WORKER_HINT)
        } else {
            (format!("cannot fully use the remote {}", reasons.join("; ")), "`shaderd doctor` checks each remote")
        };
        Some(Diagnostic { hint: Some(format!("the work was done here; {hint}")), ..Diagnostic::warning(message) })
    }
}

impl Chosen {
    pub fn of(table: &RemoteTable, overrides: &RemoteOverrides, root: &Root) -> Result<Self> {
        let at = |over: &Option<String>, own: &Option<String>| -> Result<Option<Settings>> {
            let Some(address) = over.as_ref().or(own.as_ref()).filter(|address| !address.is_empty()) else {
                return Ok(None);
            };
            let unusable = |reason| Error::invalid(reason).hint("write grpc://HOST:PORT, or grpcs:// for TLS");
            Ok(Some(common_settings(table, overrides, root)?.at(address).map_err(unusable)?))
        };
        let cache = at(&overrides.cache, &table.cache)?;
        let mut farm = at(&overrides.executor, &table.executor)?;
        if let Some(farm) = &mut farm {
            farm.blob_store = match (at(&None, &table.executor_store)?, &cache) {
                (Some(store), _) => BlobStore::At(store.into()),
                (None, Some(cache)) if cache.url != farm.url => BlobStore::OwnOrAt(cache.clone().into()),
                (None, _) => BlobStore::Own,
            };
        }
        Ok(Self { cache, farm, is_read_only: overrides.read_only.unwrap_or(table.read_only) })
    }
}

/// All but the address.
fn common_settings(table: &RemoteTable, overrides: &RemoteOverrides, root: &Root) -> Result<Settings> {
    let RemoteOverrides { token, login, headers, certificate, key, authority, insecure, .. } = overrides.clone();
    if certificate.is_some() != key.is_some() {
        return Err(Error::invalid("mutual TLS needs both a certificate and its key")
            .hint("set SHADERD_REMOTE_CERT_FILE and SHADERD_REMOTE_KEY_FILE"));
    }
    let authority = match (authority, &table.ca) {
        (None, Some(path)) => Some(read_authority(&root.native(&root.parse(path)))?),
        (authority, _) => authority,
    };
    Ok(Settings {
        instance: table.instance.clone(),
        sign_in: SignIn { token, login, headers, certificate: certificate.zip(key), is_insecure: insecure },
        authority,
        timeout: Duration::from_secs(table.timeout_seconds.into()),
        ..Settings::default()
    })
}

fn read_authority(path: &Path) -> Result<Vec<u8>> {
    let unusable = |error: Error| error.hint("correct `ca` under `[remote]`; its path starts at the manifest's folder");
    let bytes = fs_err::read(path).map_err(|error| unusable(error.into()))?;
    let source = Source::decode(&bytes).map_err(|reason| unusable(Error::invalid(reason).context(path.display())))?;
    Ok(source.text().as_bytes().to_vec())
}

/// What the farm is to run. The error says why there is nothing.
pub fn package(table: &RemoteTable, root: &Root) -> Result<Package, String> {
    match &table.worker {
        Some(folder) => Package::in_folder(&root.native(&root.parse(folder))),
        None if sys::RUNS_ON_FARMS => Ok(Package::own()),
        None => Err("it runs Linux, and the manifest names no worker for it".to_owned()),
    }
}

/// Connections outlive requests, so that uploads go on and a server that is down gets its rest.
pub struct Connections {
    cache: Arc<Cache>,
    teams: Mutex<HashMap<Settings, Arc<Team>>>,
    farms: Mutex<HashMap<Settings, Arc<Remote>>>,
}

impl Connections {
    pub fn new(cache: Arc<Cache>) -> Self {
        Self { cache, teams: Mutex::default(), farms: Mutex::default() }
    }

    pub fn remotes(&self, table: &RemoteTable, chosen: Chosen, root: &Root) -> Result<Remotes> {
        let mut remotes = Remotes::default();
        if let Some(settings) = chosen.cache {
            let server = get_or_connect(&self.teams, settings, |remote| Team::new(remote, self.cache.clone()))?;
            remotes.connections.push(server.remote.clone());
            remotes.team = Some(TeamCache { server, is_read_only: chosen.is_read_only });
        }
        if let Some(settings) = chosen.farm {
            let package = match package(table, root) {
                Ok(package) => package,
                Err(reason) => return Ok(Remotes { farm_refusal: Some(reason), ..remotes }),
            };
            let remote = get_or_connect(&self.farms, settings, |remote| remote)?;
            remotes.connections.push(remote.clone());
            remotes.farm = Some(Farm {
                executor: Arc::new(FarmExecutor::new(remote, table.platform.clone(), package)),
                actions_in_flight: table.jobs.get().into(),
                shares_with_local: table.local,
            });
        }
        Ok(remotes)
    }

    pub fn finish_uploads(&self) {
        let teams: Vec<_> = lock(&self.teams).values().cloned().collect();
        for team in teams {
            team.flush();
        }
    }
}

fn get_or_connect<T>(
    known: &Mutex<HashMap<Settings, Arc<T>>>,
    settings: Settings,
    wrap: impl FnOnce(Arc<Remote>) -> Arc<T>,
) -> Result<Arc<T>> {
    let mut known = lock(known);
    if let Some(server) = known.get(&settings) {
        return Ok(server.clone());
    }
    let server = wrap(Remote::new(settings.clone())?);
    known.insert(settings, server.clone());
    Ok(server)
}
