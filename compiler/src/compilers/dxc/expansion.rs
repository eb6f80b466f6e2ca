//! What a variant comes to by DXC's preprocessor.

use super::ffi::text_of;
use super::run::{Command, Run};
use crate::emitted::pattern;
use crate::hlsl::places::renumbers_lines;
use crate::{Expansion, ProjectPath, Sources};

/// DXC keeps quiet about some code if a macro has made it. So the digest has each line as it was written too.
pub fn expand(command: &Command, sources: &mut dyn Sources) -> Option<Expansion> {
    let Run { code, messages, files, .. } = command.preprocess(sources).ok()?;
    let read = Vec::from_iter(files.iter().map(|(path, source)| (path, &**source)));
    if !messages.is_empty() || renumbers_lines(&read) {
        return None;
    }
    let written_lines = Vec::from_iter(read.iter().map(|(_, source)| Vec::from_iter(source.text().lines())));

    let mut hasher = blake3::Hasher::new();
    let mut written: &[&str] = &[];
    for line in text_of(&code).lines() {
        if line.starts_with("#line ") {
            let marker = pattern!(r#"^#line (\d+) "(.*)"$"#).captures(line)?;
            let path = ProjectPath::parse(&unescape(&marker[2])?);
            let file = read.iter().position(|(known, _)| **known == path)?;
            written = written_lines[file].get(marker[1].parse::<usize>().ok()?.checked_sub(1)?..)?;
            continue;
        }
        let origin = written.split_off_first();
        if !line.trim().is_empty() {
            hasher.update(line.as_bytes()).update(b"\0").update(origin?.as_bytes()).update(b"\0");
        }
    }
    Some(Expansion::without_positions(hasher.finalize().into()))
}

/// A marker doubles each `\` of a path, and has three octal digits for each byte that is not ASCII.
fn unescape(path: &str) -> Option<String> {
    let mut bytes = Vec::new();
    for piece in pattern!(r"\\([0-7]{3})|\\?(.)").captures_iter(path) {
        match piece.get(1) {
            Some(octal) => bytes.push(u8::from_str_radix(octal.as_str(), 8).ok()?),
            None => bytes.extend(piece[2].bytes()),
        }
    }
    String::from_utf8(bytes).ok()
}
