//! The includes that led from a source to a header. Not every compiler tells, so it is found from the files that were read.

use shaderd_compiler::Source;
use shaderd_proto::Note;

use crate::vfs::{ProjectPath, Reads};

/// From the header's includer back to the source. Files are read as their includes are met, so each one's includer is the
/// last before it that names it.
pub fn notes(reads: &Reads, header: &ProjectPath) -> Vec<Note> {
    let files = reads.sources();
    let mut notes = Vec::new();
    let mut place = files.iter().position(|(path, _)| *path == header).unwrap_or(0);
    while place > 0 {
        let included = files[place].0;
        let includer =
            (0..place).rev().find_map(|earlier| Some((earlier, line_that_includes(files[earlier].1, included)?)));
        let Some((earlier, line)) = includer else { break };
        notes.push(Note {
            file: files[earlier].0.tidy(),
            line,
            column: None,
            message: "included from here".to_owned(),
        });
        place = earlier;
    }
    notes
}

fn line_that_includes(source: &Source, path: &ProjectPath) -> Option<u32> {
    let leads_there = |name: String| {
        let name = ProjectPath::parse(&name);
        path.strip_suffix(name.as_str()).is_some_and(|folder| folder.is_empty() || folder.ends_with('/'))
    };
    let position = source.text().lines().position(|line| header_name(line).is_some_and(leads_there))?;
    Some(position as u32 + 1)
}

/// The name in `#include "NAME"`, `#include <NAME>`, or Vello's `#import STEM`.
fn header_name(line: &str) -> Option<String> {
    let directive = line.trim_start().strip_prefix('#')?.trim_start();
    match directive.strip_prefix("import ") {
        Some(stem) => Some(format!("{}.wgsl", stem.trim())),
        None => Some(directive.strip_prefix("include")?.split(['"', '<', '>']).nth(1)?.to_owned()),
    }
}
