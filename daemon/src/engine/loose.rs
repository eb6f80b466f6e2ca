//! Compiles a source that no manifest declares.

use std::path::Path;
use std::sync::{Arc, Mutex};

use shaderd_proto::{Diagnostic, GlslcRequest, Project};

use super::built::Built;
use super::pass::{Counts, Pace};
use super::session::Settings;
use super::{Call, Engine, MAX_OPEN_PROJECTS, Session};
use crate::error::{Error, Result};
use crate::files::{Files, Patience};
use crate::lock;
use crate::manifest::schema::{Remote, mib};
use crate::plan::{Family, Overrides, Variant};
use crate::worker::Priority;

/// The path that stands for the request's own text.
pub const STDIN: &str = "<stdin>";

#[derive(Default)]
pub struct Loose {
    /// `None` if it failed.
    pub code: Option<Vec<u8>>,
    pub diagnostics: Vec<Diagnostic>,
    /// The source, and then its includes.
    pub files: Vec<Arc<str>>,
}

impl Engine {
    /// A session for one request. Only the files that it read are kept for the next in that folder.
    pub fn open_folder(&self, request: &GlslcRequest) -> Result<Session> {
        let root = Path::new(&request.directory);
        if !root.is_absolute() {
            return Err(Error::invalid(format!("the folder must be absolute, and `{}` is not", root.display())));
        }
        let files = if request.arguments.iter().any(|argument| argument == crate::glslc::args::STANDARD) {
            Files::new(root.to_owned()).supplying(STDIN, &request.stdin).into()
        } else {
            let mut folders = lock(&self.folders);
            let known = folders.iter().position(|files| files.root == root).and_then(|index| folders.remove(index));
            folders.truncate(MAX_OPEN_PROJECTS - 1);
            folders.push_front(known.unwrap_or_else(|| Files::new(root.to_owned()).into()));
            folders[0].clone()
        };
        let overrides =
            Overrides::of(&Project { remote: request.remote.clone(), ..Project::default() }, &self.cache_dir)?;
        let session = Session::new(root.to_owned(), overrides, files);
        *lock(&session.settings) = Settings { cache_size: request.cache_size, poll: false };
        Ok(session)
    }
}

impl Call<'_> {
    pub fn compile_loose(&self, family: Family) -> Result<Loose> {
        let variant = Variant { family: family.into(), point: [].into() };
        let pace = Pace { priority: Priority::Batch, jobs: self.engine.pool.cores, waits_for_team: true };
        let (result, _) = self.attempt(pace, Patience::None, &Counts::default(), |pass| {
            pass.snapshot.limit_sources(mib(variant.family.limits.source_mib));
            let result = Mutex::new(Loose::default());
            let deliver = |_, built: &Built| {
                let code = built
                    .product
                    .map(|product| self.engine.cache.blobs.get(product.code))
                    .transpose()
                    .map_err(Error::cache)?;
                let is_lost = matches!(code, Some(None));
                let files = built.inputs.present().cloned().collect();
                *lock(&result) = Loose { code: code.flatten(), diagnostics: built.diagnostics.to_vec(), files };
                Ok(!is_lost)
            };
            let is_finished = pass.run(&Remote::default(), std::slice::from_ref(&variant), &deliver)?;
            self.remote_warning(pass.remotes()).inspect(|warning| tracing::warn!("{}", warning.message));
            Ok(is_finished.then(|| std::mem::take(&mut *lock(&result))))
        });
        result
    }
}
