//! Compiles a source that no manifest declares, for a drop-in.

use std::path::Path;
use std::sync::{Arc, Mutex};

use shaderd_cache::lock;
use shaderd_compiler::Source;
use shaderd_proto::{Project, RemoteOverrides};

use super::call::{Call, Policy};
use crate::built::{Built, Remark};
use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::project::manifest::{RemoteTable, mib};
use crate::project::{Family, Overrides, Variant};
use crate::run::{Counts, Delivery, Ending};
use crate::session::{Preferences, Session};
use crate::vfs::{Overlay, ProjectPath};

/// Where such compiles run, and with what.
pub struct Surroundings<'a> {
    pub folder: &'a Path,
    /// A source that is not on the disk, and the path that it goes by.
    pub supplied: Option<(ProjectPath, Vec<u8>)>,
    pub remote: Option<RemoteOverrides>,
    pub cache_size: Option<u64>,
}

#[derive(Default)]
pub struct Compiled {
    /// `None` if it failed.
    pub code: Option<Vec<u8>>,
    pub remarks: Vec<Remark>,
    /// The source, and then its includes.
    pub files: Vec<ProjectPath>,
}

/// A session for one request. Only the files that it read are kept for the next in that folder.
pub fn open(engine: &Engine, surroundings: Surroundings) -> Result<Arc<Session>> {
    let Surroundings { folder, supplied, remote, cache_size } = surroundings;
    if !folder.is_absolute() {
        return Err(Error::invalid(format!("the folder must be absolute, and `{}` is not", folder.display())));
    }
    let overlay = Overlay::new(supplied.map(|(path, bytes)| (path, Source::decode(&bytes))));
    let overrides = Overrides::of(&Project { remote, ..Project::default() }, &engine.data)?;
    let session = Session::new(folder.to_owned(), overrides, engine.files_in(folder)).with_overlay(overlay);
    session.set_preferences(Preferences { cache_size, poll: false });
    Ok(session.into())
}

pub fn compile(call: &Call, family: Family) -> Result<Compiled> {
    let variants = [Variant { family: family.into(), point: [].into() }];
    let policy = Policy::batch(call.engine.pool.cores);
    let watched = call.until_current(policy, &Counts::default(), |attempt| {
        attempt.snapshot.limit_sources(mib(variants[0].family.limits.source_mib));
        let compiled = Mutex::new(Compiled::default());
        let sink = |_, built: &Built| {
            let mut code = None;
            if let Some(product) = built.product {
                code = call.engine.read_blob(product.code)?;
                if code.is_none() {
                    return Ok(Delivery::BlobLost);
                }
            }
            let files = built.dependencies.present().cloned().collect();
            *lock(&compiled) = Compiled { code, remarks: built.remarks.to_vec(), files };
            Ok(Delivery::Taken)
        };
        let remotes = attempt.remotes(&RemoteTable::default())?;
        let ending = attempt.run(&remotes, &variants, &sink)?;
        if let Some(warning) = attempt.remote_warning(&remotes) {
            tracing::warn!("{}", warning.message);
        }
        Ok(match ending {
            Ending::Complete(()) => Ending::Complete(std::mem::take(&mut *lock(&compiled))),
            Ending::Outdated => Ending::Outdated,
        })
    });
    watched.result
}
