//! Warns of what a manifest may say, but hardly means.

use shaderd_compiler::Format;
use shaderd_proto::Diagnostic;
use toml::Spanned;

use super::manifest::{BACKSLASH_HINT, Manifest, TargetTable};
use super::unused_settings::as_warning;
use crate::error::Error;

pub fn warnings(manifest: &Manifest) -> Vec<Diagnostic> {
    let names = manifest.tables.targets.iter().filter_map(|(name, target)| misleading_name(manifest, name, target));
    names.chain(escaped_folders(manifest)).map(as_warning).collect()
}

/// A target's name does not choose its format, though `[targets.msl]` looks as if it did.
fn misleading_name(manifest: &Manifest, name: &Spanned<String>, target: &TargetTable) -> Option<Error> {
    let named: Format = toml::Value::from(name.get_ref().to_lowercase()).try_into().ok()?;
    if target.written_format.is_some() || named == target.format() {
        return None;
    }
    let problem = Error::invalid(format!("the target `{name}` is built as SPIR-V, since it has no `format`"))
        .hint(format!("add `format = \"{named}\"`, or `format = \"spirv\"` if you meant that"));
    Some(manifest.blame(name.span(), problem))
}

/// `"build\release"` is valid TOML, with a carriage return in it. A file of such a name is reported as missing.
fn escaped_folders(manifest: &Manifest) -> impl Iterator<Item = Error> {
    let project = &manifest.tables.project;
    let of_shaders = manifest.tables.shader.iter().flat_map(|table| &table.get_ref().include);
    let folders = project.out.iter().chain(&project.include).chain(of_shaders);
    folders.filter(|folder| folder.contains(char::is_control)).map(|folder| {
        Error::invalid(format!("the manifest's folder `{}` has a control character", folder.escape_debug()))
            .hint(BACKSLASH_HINT)
    })
}
