//! What a caller may do, by how it is connected.

use std::net::SocketAddr;
use std::sync::Arc;

use shaderd_cache::Digest;
use shaderd_cache::gate::{Gate, Limits, Verdict, bears};
use shaderd_engine::requests::Call;
use shaderd_engine::{Cancel, Engine, Error, ErrorKind, Result, Session};
use shaderd_proto::Project;
use tonic::Status;

const MAX_CONNECTIONS: usize = 1024;
const MAX_CALLS_PER_CONNECTION: u32 = 256;
/// Each call has a thread. At this cost, the gate lets in fewer than [`MAX_THREADS`](super::MAX_THREADS).
const BYTES_PER_CALL: usize = 64 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Over the socket, which only the daemon's own user can reach.
    Owner,
    /// Over TCP: only variants of projects that the owner has opened, built as the owner last built them.
    Guest,
}

impl Access {
    pub fn owner_only(self) -> Result<(), Status> {
        if self == Self::Owner { Ok(()) } else { Err(Status::permission_denied("this call is not served over TCP")) }
    }

    pub fn call<'a>(self, engine: &'a Engine, project: Option<&Project>, cancel: &'a Cancel) -> Result<Call<'a>> {
        let unnamed = Project::default();
        let project = project.unwrap_or(&unnamed);
        let session = match self {
            Self::Owner => engine.open_project(project)?,
            Self::Guest => find_open_session(engine, project)?,
        };
        Ok(Call { engine, session, cancel })
    }

    pub fn may_read(self, engine: &Engine, digest: Digest) -> bool {
        self == Self::Owner || engine.sessions().iter().any(|session| session.has_code(digest))
    }
}

/// Never looks at the disk, so a guest can't even learn which paths exist.
fn find_open_session(engine: &Engine, project: &Project) -> Result<Arc<Session>> {
    if *project != (Project { manifest: project.manifest.clone(), ..Project::default() }) {
        return Err(Error::invalid("a client over TCP can't change a project's settings"));
    }
    let open = engine.sessions();
    let named: Vec<_> = open.iter().filter(|session| answers_to(session, &project.manifest)).collect();
    match named.last() {
        Some(&latest) if named.iter().all(|other| other.manifest() == latest.manifest()) => Ok(latest.clone()),
        Some(_) => Err(Error::invalid("more than one project is open")
            .hint("name one by its folder's name or its manifest's path")),
        None => Err(Error::new(ErrorKind::NotFound, format!("the project `{}` is not open", project.manifest))
            .hint("run `shaderd build` or `shaderd watch` in it on the daemon's machine")),
    }
}

/// A project goes by its folder's name or its manifest's path, and the empty name stands for any project.
fn answers_to(session: &Session, name: &str) -> bool {
    name.is_empty()
        || session.root().folder().file_name().unwrap_or_default().to_string_lossy() == name
        || session.manifest().as_os_str() == name
}

/// Where guests connect, and the token that they must send.
#[derive(Clone)]
pub struct GuestPort {
    pub(super) address: SocketAddr,
    token: Option<String>,
}

impl GuestPort {
    pub fn new(address: SocketAddr, token: Option<String>) -> Result<Self> {
        if token.is_none() && !address.ip().is_loopback() {
            return Err(Error::invalid(format!(
                "listening on {address} needs a token, since it is not a loopback address"
            ))
            .hint("set SHADERD_TOKEN, or pass `--token-file`"));
        }
        Ok(Self { address, token })
    }

    /// `descriptors` is how many this process may have. Most are kept for the owner's work.
    pub(super) fn gate(self, descriptors: Option<u64>) -> Gate {
        let limits = Limits {
            connections: descriptors.map_or(MAX_CONNECTIONS, |limit| MAX_CONNECTIONS.min(limit as usize / 4)),
            calls_per_connection: MAX_CALLS_PER_CONNECTION,
            bytes_per_call: BYTES_PER_CALL,
        };
        Gate::new(limits, move |path, headers| {
            if path.starts_with("/grpc.health.") || path.starts_with("/grpc.reflection.") {
                Verdict::Public
            } else if self.token.as_ref().is_none_or(|token| bears(headers, token)) {
                Verdict::Admitted
            } else {
                Verdict::Refused(Status::unauthenticated("the token is missing or wrong"))
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_may_go_without_a_token() {
        for (address, is_loopback) in
            [("127.0.0.1:1", true), ("[::1]:1", true), ("0.0.0.0:1", false), ("[::]:1", false)]
        {
            assert_eq!(GuestPort::new(address.parse().unwrap(), None).is_ok(), is_loopback, "{address}");
            assert!(GuestPort::new(address.parse().unwrap(), Some("token".to_owned())).is_ok());
        }
    }
}
