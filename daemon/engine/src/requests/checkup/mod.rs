//! `shaderd doctor`: tries each thing that a build needs, and says how to mend what fails.

mod remotes;

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use shaderd_cache::{Digest, Keeper, Key, Record};

pub use self::remotes::remotes;
use super::call::{Call, Watched};
use super::get;
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::exec::Fault;
use crate::project::{Family, Plan, Variant};
use crate::vfs::Snapshot;

/// The outcome of one check.
#[derive(Serialize)]
pub struct Finding {
    pub subject: String,
    pub status: Status,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    /// Builds work, but not as well as they might.
    Warning,
    Failed,
}

impl Finding {
    pub fn ok(subject: impl Into<String>, message: impl Into<String>) -> Self {
        Self { subject: subject.into(), status: Status::Ok, message: message.into(), hint: None }
    }

    pub fn warning(subject: impl Into<String>, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { status: Status::Warning, hint: Some(hint.into()), ..Self::ok(subject, message) }
    }

    pub fn failed(subject: impl Into<String>, error: Error) -> Self {
        let shaderd_proto::Diagnostic { file, line, message, hint, .. } = *error.diagnostic;
        let hint = hint.or_else(|| Some("fix this, and run `shaderd doctor` again".to_owned()));
        let message = if file.is_empty() { message } else { format!("{file}:{line}: {message}") };
        Self { status: Status::Failed, hint, ..Self::ok(subject, message) }
    }
}

/// Starts each compiler that the project uses. The snapshot has what a watcher would look at.
pub fn compilers(call: &Call) -> (Vec<Finding>, Snapshot) {
    let Watched { result, snapshot } = get::plan_of_defaults(call);
    let findings = match result {
        Ok(plan) => {
            one_variant_for_each_compiler(&plan).map(|variant| start_compiler(call, &variant, &snapshot)).collect()
        }
        Err(error) => vec![Finding::failed("project", error)],
    };
    (findings, snapshot)
}

fn one_variant_for_each_compiler(plan: &Plan) -> impl Iterator<Item = Variant> {
    let mut seen = HashSet::new();
    let variants = plan
        .families()
        .filter_map(|family| Some(Variant { family: family.clone(), point: family.space.samples().next()? }));
    variants.filter(move |variant| seen.insert(describe_compiler(&variant.family)))
}

fn describe_compiler(family: &Family) -> String {
    let own = family.front.compiler.description().map(|description| description.title);
    let files = family.tool.iter().chain(&family.finisher).map(|tool| format!("`{}`", tool.path.display()));
    let files = Vec::from_iter(files);
    let place = if files.is_empty() { "built in".to_owned() } else { files.join(", with ") };
    format!("{} ({place})", own.unwrap_or("an outside compiler"))
}

/// Errors in the shader are for a build to show.
fn start_compiler(call: &Call, variant: &Variant, snapshot: &Snapshot) -> Finding {
    let compiler = describe_compiler(&variant.family);
    let reason = match get::parse_only(call, variant, snapshot) {
        Ok(()) | Err(Fault::InputsChanged) => return Finding::ok("compiler", format!("{compiler} runs")),
        Err(Fault::Request(error)) => return Finding::failed("compiler", error.context(compiler)),
        Err(Fault::Aborted(reason)) => reason,
        Err(Fault::Refused(messages)) => messages.first().map(|message| message.text.clone()).unwrap_or_default(),
    };
    let name = variant.name();
    let hint = format!("`shaderd build {}` shows whether the shader is at fault", name.shader);
    Finding::warning("compiler", format!("{compiler} fails on {name}: {reason}"), hint)
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Sample(u32);

impl Record for Sample {
    const KIND: &'static str = "checkup";
    const VERSION: u32 = 1;
}

/// Stores a blob and a record, and reads them back.
pub fn cache(engine: &Engine) -> Finding {
    if let Err(error) = store_sample(engine) {
        return Finding::failed("cache", error);
    }
    let folder = engine.cache_dir.display();
    match engine.cache.index.keeper() {
        Keeper::ThisProcess => Finding::ok("cache", format!("`{folder}` can be read and written")),
        Keeper::AnotherProcess => {
            Finding::ok("cache", format!("`{folder}` can be read and written, and its index is shared"))
        }
        Keeper::Memory => Finding::warning(
            "cache",
            format!("the index in `{folder}` is out of reach, so builds would compile everything again"),
            "a suspended or older shaderd holds it; resume or end that process",
        ),
    }
}

/// Builds go on without it, so nothing else would tell.
pub fn data_folder(engine: &Engine) -> Finding {
    let folder = &engine.data.0;
    match fs_err::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)) {
        Ok(_) => Finding::ok("data", format!("`{}` can be written", folder.display())),
        Err(error) => Finding::warning(
            "data",
            format!("`{}` can't be written, so usage is not recorded: {error}", folder.display()),
            "set SHADERD_DATA_DIR to another folder",
        ),
    }
}

fn store_sample(engine: &Engine) -> Result<()> {
    let sample = Sample(std::process::id());
    let cache = &engine.cache;
    let _lease = cache.lease().map_err(Error::cache)?;
    let blob = cache.blobs.put(&shaderd_cache::encode(&sample)).map_err(Error::cache)?;
    let key = Key(Digest::of(&blob.0));
    cache.index.put(key, &sample);
    let is_kept = cache.index.get(key) == Some(sample) && engine.read_blob(blob)?.is_some();
    cache.index.remove::<Sample>(key);
    if is_kept { Ok(()) } else { Err(Error::cache(std::io::Error::other("it loses what it has just stored"))) }
}
