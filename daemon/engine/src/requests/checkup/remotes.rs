//! Checks the team cache and the build farm.

use std::collections::BTreeSet;
use std::sync::Arc;

use shaderd_cache::remote::Remote;
use shaderd_cache::remote::checkup::{Cause, Check, Purpose, Step, Verdict};

use super::{Finding, Status};
use crate::error::{Error, Result};
use crate::exec::{FarmExecutor, Package};
use crate::project::manifest::RemoteTable;
use crate::project::toolchain::CompilerLibrary;
use crate::remotes::{self, Chosen, WORKER_HINT};
use crate::requests::{Call, get};
use crate::vfs::MidSave;

const TEAM: &str = "team cache";
const FARM: &str = "farm";
const SIGN_IN_HINT: &str = "set just what the server asks for: SHADERD_REMOTE_TOKEN, SHADERD_REMOTE_LOGIN or \
                            SHADERD_REMOTE_HEADERS; a login wins over a token, and NAME_FILE wins over NAME";
const REACH_HINT: &str = "check the address, and that the server runs; TLS needs grpcs://, and `ca` under `[remote]` if the \
                          system does not trust the server's certificate";

pub fn remotes(call: &Call) -> Vec<Finding> {
    try_remotes(call).unwrap_or_else(|error| vec![Finding::failed("remotes", error)])
}

fn try_remotes(call: &Call) -> Result<Vec<Finding>> {
    let session = &call.session;
    // A fault of the manifest has been reported with the compilers. The environment may still name a remote.
    let manifest = session.whole_manifest(&session.snapshot(MidSave::TakeAsIs));
    let table = manifest.map(|manifest| manifest.tables.remote.clone()).unwrap_or_default();
    let chosen = Chosen::of(&table, &session.overrides.remote, session.root())?;
    let mut findings = unused_settings(&table, &chosen);
    if let Some(settings) = chosen.cache {
        let purpose = if chosen.is_read_only { Purpose::Reading } else { Purpose::ReadingAndWriting };
        findings.extend(check(&*Remote::new(settings)?, purpose));
    }
    if let Some(settings) = chosen.farm {
        let remote = Remote::new(settings)?;
        let steps = check(&remote, Purpose::Farm);
        let is_usable = steps.iter().all(|finding| finding.status == Status::Ok);
        findings.extend(steps);
        match remotes::package(&table, session.root()) {
            Err(reason) => findings.push(Finding::failed(FARM, Error::environment(reason).hint(WORKER_HINT))),
            Ok(package) => {
                findings.extend(missing_libraries(call, &package));
                if is_usable {
                    findings.push(run_worker(call, remote, &table, package));
                }
            }
        }
    }
    if findings.is_empty() {
        findings.push(Finding::ok("remotes", "none is set"));
    }
    Ok(findings)
}

fn unused_settings(table: &RemoteTable, chosen: &Chosen) -> Vec<Finding> {
    let mut findings = Vec::new();
    if chosen.farm.is_none() && (table.executor_store.is_some() || table.worker.is_some()) {
        findings.push(Finding::warning(
            FARM,
            "`executor_store` and `worker` have no effect",
            "name the farm as `executor`",
        ));
    }
    for settings in chosen.cache.iter().chain(&chosen.farm) {
        if settings.sign_in.certificate.is_some() && !settings.url.starts_with("grpcs") {
            let message = format!("the client's certificate is not sent to {}", settings.url);
            findings.push(Finding::warning("remotes", message, "TLS needs an address with grpcs://"));
        }
    }
    findings
}

fn check(remote: &Remote, purpose: Purpose) -> Vec<Finding> {
    let subject = if purpose == Purpose::Farm { FARM } else { TEAM };
    let url = remote.url();
    let finding = |Check { step, verdict }| {
        let action = match step {
            Step::Reach => "reach",
            Step::SignIn => "sign in to",
            Step::Read => "read from",
            Step::Write => "write to",
        };
        match verdict {
            Verdict::Works => Finding::ok(subject, format!("can {action} {url}")),
            Verdict::NotOffered => Finding::ok(subject, format!("{url} lets this client only read")),
            Verdict::Fails { cause, reason } => {
                let error = Error::environment(format!("cannot {action} {url}: {reason}"));
                Finding::failed(subject, error.hint(remedy(step, cause, purpose)))
            }
        }
    };
    remote.check(purpose).into_iter().map(finding).collect()
}

fn remedy(step: Step, cause: Cause, purpose: Purpose) -> String {
    let is_farm = purpose == Purpose::Farm;
    match (step, cause) {
        (Step::Reach, Cause::Settings) => {
            "correct the address, the SHADERD_REMOTE_* variables or the files that they name"
        }
        (Step::Reach, _) => REACH_HINT,
        (Step::Write, Cause::Refused) if !is_farm => {
            "sign in with the right to write, or set SHADERD_REMOTE_READ_ONLY=1"
        }
        (_, Cause::Refused) => SIGN_IN_HINT,
        (_, Cause::Settings) => "check `instance` under `[remote]`",
        (_, Cause::Unsupported) if is_farm => "name the farm's blob store as `executor_store` under `[remote]`",
        (_, Cause::Unsupported) => "name the port on which the server offers the Remote Execution API's cache",
        (Step::SignIn, Cause::Other) => {
            "check that the port speaks gRPC; a server with TLS needs grpcs://, and one with mutual TLS must also trust \
             the certificate in SHADERD_REMOTE_CERT_FILE"
        }
        (_, Cause::Other) => "look at the server's log; if it is only slow, raise `timeout_seconds` under `[remote]`",
    }
    .to_owned()
}

fn missing_libraries(call: &Call, package: &Package) -> Vec<Finding> {
    let Ok(plan) = get::plan_of_defaults(call).result else { return Vec::new() };
    let used =
        plan.families().filter_map(|family| CompilerLibrary::used_by(&family.front.compiler).zip(family.tool.as_ref()));
    let missing = used.filter(|(library, tool)| !package.has(*library, tool));
    let names: BTreeSet<_> = missing
        .map(|(library, tool)| format!("{} {}", library.title, tool.version.as_deref().unwrap_or_default()))
        .collect();
    let hint = "`shaderd toolchain worker` adds the Slang that it finds, which must be this version; it can't add DXC";
    names
        .into_iter()
        .map(|name| Finding::warning(FARM, format!("the worker lacks {name}, so that compiles here"), hint))
        .collect()
}

fn run_worker(call: &Call, remote: Arc<Remote>, table: &RemoteTable, package: Package) -> Finding {
    if FarmExecutor::new(remote.clone(), table.platform.clone(), package).runs_empty_batch(call.cancel) {
        return Finding::ok(FARM, format!("can run the worker on {}", remote.url()));
    }
    let error = Error::environment(format!("cannot run the worker on {}", remote.take_warning().unwrap_or_default()));
    let hint = "check that this is the scheduler's address, that `executor_store` is the store that it uses, that `platform` under `[remote]` picks Linux machines with the \
                worker's kind of processor, and that a `worker` folder is as it was written";
    Finding::failed(FARM, error.hint(hint))
}
