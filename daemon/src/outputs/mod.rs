//! The output folder: artifacts, layouts and index.json.

mod folder;
mod index;
mod writer;

use shaderd_proto::BuildRequest;

pub use self::index::{FILE_NAME as INDEX_NAME, Listing};
pub use self::writer::{Ledger, Writer};

pub fn layout_path(artifact: &str) -> String {
    format!("{artifact}.json")
}

/// Whether an output may have this path: one that stays in the folder and is not shaderd's own.
pub fn is_allowed(path: &str) -> bool {
    let is_plain = |part: &str| !matches!(part, "" | "." | "..") && !part.contains(char::is_control);
    path.split('/').all(is_plain) && !matches!(path.split('/').next(), Some(index::FILE_NAME | folder::SCRATCH))
}

pub fn is_selected(request: &BuildRequest, shader: &str, target: &str) -> bool {
    let allows = |names: &[String], name| names.is_empty() || names.iter().any(|wanted| wanted == name);
    allows(&request.shaders, shader) && allows(&request.targets, target)
}
