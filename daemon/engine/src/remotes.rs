//! Which team cache and build farm a request uses: the manifest's `[remote]`, under the client's environment.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use shaderd_cache::remote::{Remote, Settings, Team};
use shaderd_cache::{Cache, lock};
use shaderd_proto::{Diagnostic, RemoteOverrides};

use crate::error::{Error, Result};
use crate::exec::{Executor, FarmExecutor};
use crate::project::manifest::RemoteTable;
use crate::store::TeamCache;
use crate::sys;
use crate::vfs::Root;

/// Those of one run.
#[derive(Default)]
pub struct Remotes {
    pub team: Option<TeamCache>,
    pub farm: Option<Farm>,
    /// What the two talk through.
    connections: Vec<Arc<Remote>>,
    /// A farm was named, and this system can't use one.
    is_farm_refused: bool,
}

#[derive(Clone)]
pub struct Farm {
    pub executor: Arc<dyn Executor>,
    pub actions_in_flight: usize,
    /// Local workers compile too, and take back what the farm has not finished once they run out.
    pub shares_with_local: bool,
}

impl Remotes {
    /// For work that has no request to warn.
    pub fn with_team(team: TeamCache) -> Self {
        Self { team: Some(team), ..Self::default() }
    }

    /// One warning for all that has gone wrong with them.
    pub fn take_warning(&self) -> Option<Diagnostic> {
        let reasons: Vec<String> = self.connections.iter().filter_map(|remote| remote.take_warning()).collect();
        if reasons.is_empty() {
            return self.is_farm_refused.then(farm_refusal);
        }
        let mut warning = Diagnostic::warning(format!("cannot fully use the remote {}", reasons.join("; ")));
        warning.hint = Some("the work was done here; the remote is tried again later".to_owned());
        Some(warning)
    }
}

fn farm_refusal() -> Diagnostic {
    let mut warning = Diagnostic::warning("a build farm can only be used from Linux");
    warning.hint = Some("the work was done here; a build on Linux can fill the team cache for this one".to_owned());
    warning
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

    pub fn remotes(&self, table: &RemoteTable, overrides: &RemoteOverrides, root: &Root) -> Result<Remotes> {
        let chosen =
            |over: &Option<String>, own: &Option<String>| over.clone().or(own.clone()).filter(|url| !url.is_empty());
        let mut remotes = Remotes::default();
        if let Some(url) = chosen(&overrides.cache, &table.cache) {
            let settings = settings(url, table, overrides, root)?;
            let server = get_or_connect(&self.teams, settings, |remote| Team::new(remote, self.cache.clone()))?;
            remotes.connections.push(server.remote.clone());
            remotes.team = Some(TeamCache { server, is_read_only: overrides.read_only.unwrap_or(table.read_only) });
        }
        if let Some(url) = chosen(&overrides.executor, &table.executor) {
            if !sys::CAN_USE_FARM {
                return Ok(Remotes { is_farm_refused: true, ..remotes });
            }
            let remote = get_or_connect(&self.farms, settings(url, table, overrides, root)?, |remote| remote)?;
            remotes.connections.push(remote.clone());
            remotes.farm = Some(Farm {
                executor: Arc::new(FarmExecutor::new(remote, table.platform.clone())),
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

fn settings(url: String, table: &RemoteTable, overrides: &RemoteOverrides, root: &Root) -> Result<Settings> {
    if !url.starts_with("grpc://") && !url.starts_with("grpcs://") {
        let error = Error::invalid(format!("`{url}` is no address of a remote"));
        return Err(error.hint("write grpc://HOST:PORT, or grpcs:// for TLS"));
    }
    Ok(Settings {
        url,
        instance: table.instance.clone(),
        token: overrides.token.clone(),
        authority: table.ca.as_ref().map(|path| fs_err::read(root.native(&root.parse(path)))).transpose()?,
        timeout: Duration::from_secs(table.timeout_seconds.into()),
    })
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
