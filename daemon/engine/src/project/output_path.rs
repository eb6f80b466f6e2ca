//! Where a variant's files go: readable, stable, short, and always under the output folder.

use shaderd_cache::Digest;
use shaderd_compiler::template::{self, Segment};

use super::space::Space;
use crate::error::{Error, Result};
use crate::sys;
use crate::vfs::ProjectPath;
use crate::vfs::generated::{INDEX_NAME, SCRATCH_FOLDER};

/// Leaves room for a name, a permutation and two extensions in the 255 bytes that a file name may have.
const MAX_PART_BYTES: usize = 100;
const HASH_DIGITS: usize = 16;

/// Something of each of a variant's two files.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct PerFile<T> {
    pub code: T,
    pub layout: T,
}

impl<T> PerFile<T> {
    pub fn map<U>(self, convert: impl Fn(T) -> U) -> PerFile<U> {
        PerFile { code: convert(self.code), layout: convert(self.layout) }
    }
}

/// A placeholder that is the same for every permutation.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub name: &'static str,
    pub value: &'a str,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct OutputPath(Vec<Part>);

#[derive(Debug, PartialEq, Eq)]
enum Part {
    Text(String),
    Axis(usize),
    Permutation,
}

impl OutputPath {
    pub fn default_template(entry: &str, space: &Space) -> String {
        let entry = if entry == "main" { "" } else { ".{entry}" };
        let permutation = if space.axes.is_empty() { "" } else { ".{permutation}" };
        ["{target}/{name}", entry, permutation, ".{ext}"].concat()
    }

    pub fn new(template: &str, fields: &[Field], space: &Space) -> Result<Self> {
        let template = template.replace('\\', "/");
        if ProjectPath::verbatim(&template).is_absolute() || template.split('/').any(|part| part == "..") {
            return Err(Error::invalid("`output` must stay under the output folder")
                .hint("remove the leading `/`, the drive or the `..`"));
        }
        if template.is_empty() || template.ends_with('/') {
            return Err(Error::invalid("`output` must name a file"));
        }
        let mut parts = Vec::new();
        for Segment { text, placeholder } in template::split(&template).map_err(Error::invalid)? {
            parts.push(Part::Text(text.to_owned()));
            let Some(name) = placeholder else { continue };
            parts.push(match (fields.iter().find(|field| field.name == name), space.axis(name)) {
                (Some(field), _) => Part::Text(as_folders(field.value)),
                _ if name == "permutation" => Part::Permutation,
                (_, Ok(axis)) => Part::Axis(axis),
                _ => {
                    let axes = space.axes.iter().map(|axis| axis.name.as_str());
                    let known = fields.iter().map(|field| field.name).chain(["permutation"]).chain(axes);
                    return Err(Error::unknown("placeholder", name, known));
                }
            });
        }
        Ok(Self(parts))
    }

    pub fn render(&self, space: &Space, point: &[u32]) -> String {
        let mut path = String::new();
        for part in &self.0 {
            match part {
                Part::Text(text) => path += text,
                Part::Axis(axis) => path += &slug(&space.axes[*axis].values[point[*axis] as usize].label),
                Part::Permutation => {
                    let pairs: Vec<_> =
                        space.settings(point).map(|(axis, value)| format!("{axis}-{}", value.label)).collect();
                    path += &slug(&pairs.join("."));
                }
            }
        }
        // A source outside the project puts `..` or a leading `/` in its name.
        let parts = path.split('/').filter(|part| !matches!(*part, "" | "."));
        parts.map(|part| if part == ".." { "__" } else { part }).collect::<Vec<_>>().join("/")
    }
}

pub fn layout_path(artifact: &str) -> String {
    format!("{artifact}.json")
}

/// Whether an output may have this path: one that stays in the folder and is not shaderd's own.
pub fn is_allowed_output(path: &str) -> bool {
    let is_plain = |part: &str| !matches!(part, "" | "." | "..") && !part.contains(char::is_control);
    let top = path.split('/').next().unwrap_or_default();
    let is_own = [INDEX_NAME, SCRATCH_FOLDER].iter().any(|own| own.eq_ignore_ascii_case(top));
    path.split('/').all(is_plain) && !is_own && objection_to_path(path).is_none()
}

/// Why this system can have no file at the path.
pub fn objection_to_path(path: &str) -> Option<&'static str> {
    path.split('/').find_map(sys::objection_to_name)
}

/// A source on another drive has that in its name, which becomes a folder.
fn as_folders(value: &str) -> String {
    let path = ProjectPath::verbatim(value);
    let value = path.start().replace(':', "") + &value[path.start().len()..];
    value.split('/').map(shorten).collect::<Vec<_>>().join("/")
}

/// Text that is safe in a file name on any system. A hash keeps apart what would otherwise look alike.
pub fn slug(text: &str) -> String {
    let is_safe = |character: char| character.is_ascii_alphanumeric() || "_-+.".contains(character);
    if text.chars().all(is_safe) {
        shorten(text)
    } else {
        with_hash(&text.replace(|character| !is_safe(character), "_"), text)
    }
}

fn shorten(text: &str) -> String {
    if text.len() <= MAX_PART_BYTES { text.to_owned() } else { with_hash(text, text) }
}

fn with_hash(readable: &str, original: &str) -> String {
    let kept = &readable[..readable.floor_char_boundary(MAX_PART_BYTES - HASH_DIGITS - 1)];
    format!("{kept}-{:.HASH_DIGITS$}", Digest::of(original.as_bytes()))
}
