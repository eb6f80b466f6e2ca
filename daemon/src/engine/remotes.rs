//! Which team cache and build farm a request uses: the manifest's `[remote]`, under the client's environment.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use shaderd_cache::remote::{Remote, Settings, Team};
use shaderd_proto::Diagnostic;

use super::{Call, Engine};
use crate::error::{Error, Result};
use crate::lock;
use crate::manifest::schema;

/// Connections, which outlive requests so that uploads go on and a server that is down gets its rest.
#[derive(Default)]
pub struct Servers {
    teams: Mutex<HashMap<Settings, Arc<Team>>>,
    farms: Mutex<HashMap<Settings, Arc<Remote>>>,
}

#[derive(Clone, Default)]
pub struct Remotes {
    pub team: Option<Arc<Team>>,
    pub read_only: bool,
    pub farm: Option<Farm>,
}

#[derive(Clone)]
pub struct Farm {
    pub remote: Arc<Remote>,
    pub platform: BTreeMap<String, String>,
    pub jobs: usize,
    /// Local workers compile too, and take back what the farm has not finished once they run out.
    pub local: bool,
}

impl Engine {
    pub fn finish_uploads(&self) {
        let teams: Vec<_> = lock(&self.servers.teams).values().cloned().collect();
        teams.iter().for_each(|team| team.flush());
    }
}

impl Call<'_> {
    pub(super) fn remotes(&self, table: &schema::Remote) -> Result<Remotes> {
        let overrides = &self.session.overrides.remote;
        let settings = |url: Option<&String>| {
            let Some(url) = url.filter(|url| !url.is_empty()) else { return Ok(None) };
            if !url.starts_with("grpc://") && !url.starts_with("grpcs://") {
                return Err(Error::invalid(format!("`{url}` is no address of a remote"))
                    .hint("write grpc://HOST:PORT, or grpcs:// for TLS"));
            }
            Ok(Some(Settings {
                url: url.clone(),
                instance: table.instance.clone(),
                token: overrides.token.clone(),
                authority: table.ca.as_ref().map(|path| fs_err::read(self.session.root().join(path))).transpose()?,
                timeout: Duration::from_secs(table.timeout_seconds.into()),
            }))
        };
        let servers = &self.engine.servers;
        let team = |settings| cached(&servers.teams, settings, |remote| Team::new(remote, self.engine.cache.clone()));
        let farm = |settings| {
            let remote = cached(&servers.farms, settings, |remote| remote)?;
            Ok::<_, Error>(Farm {
                remote,
                platform: table.platform.clone(),
                jobs: table.jobs.get().into(),
                local: table.local,
            })
        };
        Ok(Remotes {
            team: settings(overrides.cache.as_ref().or(table.cache.as_ref()))?.map(team).transpose()?,
            read_only: overrides.read_only.unwrap_or(table.read_only),
            farm: settings(overrides.executor.as_ref().or(table.executor.as_ref()))?.map(farm).transpose()?,
        })
    }

    /// One warning for all that went wrong with them. A process that is about to exit first finishes its uploads.
    pub(super) fn remote_warning(&self, remotes: &Remotes) -> Option<Diagnostic> {
        remotes.team.iter().filter(|_| self.engine.is_transient).for_each(|team| team.flush());
        let all = [remotes.team.as_ref().map(|team| &team.remote), remotes.farm.as_ref().map(|farm| &farm.remote)];
        let reasons: Vec<String> = all.into_iter().flatten().filter_map(|remote| remote.take_warning()).collect();
        let hint = Some("the work was done here; the remote is tried again later".to_owned());
        (!reasons.is_empty()).then(|| Diagnostic {
            hint,
            ..Diagnostic::warning(format!("cannot fully use the remote {}", reasons.join("; ")))
        })
    }
}

fn cached<T>(
    known: &Mutex<HashMap<Settings, Arc<T>>>,
    settings: Settings,
    wrap: impl FnOnce(Arc<Remote>) -> Arc<T>,
) -> Result<Arc<T>> {
    let mut known = lock(known);
    match known.get(&settings) {
        Some(server) => Ok(server.clone()),
        None => Ok(known.entry(settings.clone()).or_insert(wrap(Remote::new(settings)?)).clone()),
    }
}
