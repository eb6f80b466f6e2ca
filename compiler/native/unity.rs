//! Joins C++ files into a few large ones. Most of the time for a small file goes into the headers that they all share.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

/// Enough to share the work, and few enough to keep several cores busy.
const FILES_PER_UNIT: usize = 16;

#[derive(Default)]
struct Unit {
    files: Vec<PathBuf>,
    names: HashSet<String>,
}

/// Writes the joined files to `out`. Two that might define one name for their own use are kept apart.
pub fn join(files: impl IntoIterator<Item = PathBuf>, out: &Path) -> Vec<PathBuf> {
    let mut units: Vec<Unit> = Vec::new();
    for file in files {
        let text = fs::read(&file).expect("the source is readable");
        let names: HashSet<String> = String::from_utf8_lossy(&text).lines().filter_map(defined_name).collect();
        let has_room = |unit: &Unit| unit.files.len() < FILES_PER_UNIT && unit.names.is_disjoint(&names);
        let index = units.iter().position(has_room).unwrap_or_else(|| {
            units.push(Unit::default());
            units.len() - 1
        });
        units[index].files.push(file);
        units[index].names.extend(names);
    }
    let write = |(number, unit): (usize, &Unit)| {
        let path = out.join(format!("unit{number}.cpp"));
        let includes: String = unit.files.iter().map(|file| format!("#include \"{}\"\n", file.display())).collect();
        fs::write(&path, includes).expect("OUT_DIR is writable");
        path
    };
    units.iter().enumerate().map(write).collect()
}

/// SPIRV-Tools indents all but its definitions. A method's name is its class's business.
fn defined_name(line: &str) -> Option<String> {
    if !line.starts_with(char::is_alphabetic) || line.starts_with("namespace") {
        return None;
    }
    let head = line.split(['(', '=', '[', '{', ';']).next()?.split(" : ").next()?;
    let name = head.split_whitespace().last()?.trim_start_matches(['*', '&']);
    if name.contains("::") { None } else { Some(name.to_owned()) }
}
