//! What a variant comes to by DXC's preprocessor.

use std::cell::RefCell;

use super::ffi::text_of;
use super::kept::Kept;
use super::printed;
use super::run::{Command, Run};
use crate::compilers::lookups::Lookups;
use crate::expansion::Hlsl;
use crate::hlsl::dead_code::Rules;
use crate::hlsl::files::may_read_macro;
use crate::hlsl::stream::Stream;
use crate::{Expansion, Sources};

const MAX_KEPT: usize = 32;
/// A longer stream is made again each time.
const MAX_KEPT_BYTES: usize = 1 << 20;

thread_local! {
    static KEPT: RefCell<Kept<Stream, MAX_KEPT>> = const { RefCell::new(Kept::new()) };
}

pub fn forget_all() {
    KEPT.set(Kept::new());
}

/// `entry` is `None` for a library, of which DXC compiles every function.
pub fn expand(command: Command, entry: Option<&str>, sources: &mut dyn Sources) -> Option<Expansion> {
    // These macros would be expanded once more in a check.
    let has_own_defines = command.settings.iter().any(|argument| argument.starts_with("-D"));
    let stream = stream_of(command, sources)?;
    // Code that is never called can change the order in which DXC instantiates templates.
    let has_templates = stream.text.contains("template");
    let rules = entry
        .filter(|_| !has_own_defines && !has_templates)
        .map(|entry| Rules { entry: entry.to_owned(), directives: String::new() });
    let digest = blake3::hash(stream.text.as_bytes()).into();
    Some(Expansion::of_hlsl(digest, Hlsl { stream, messages: Vec::new(), pinned: Vec::new(), rules }))
}

/// `None` if the preprocessor has anything to say, since a compile says that in the midst of its other messages.
fn stream_of(command: Command, sources: &mut dyn Sources) -> Option<Stream> {
    let fit = |earlier: &Command, files: &Lookups| differ_only_in_unread_macros(earlier, &command, files);
    if let Some(stream) = KEPT.with_borrow_mut(|kept| kept.find(fit, sources)) {
        return Some(stream);
    }
    let Run { code, messages, files, .. } = command.preprocess(sources).ok()?;
    if !messages.is_empty() {
        return None;
    }
    let given = Vec::from_iter(command.request.defines.keys().chain(&command.settings).map(String::as_str));
    let stream = printed::read(&text_of(&code), &files, &given)?;
    if stream.text.len() <= MAX_KEPT_BYTES {
        KEPT.with_borrow_mut(|kept| kept.add(command, files, stream.clone()));
    }
    Some(stream)
}

/// `files` are those that the `earlier` one has read.
fn differ_only_in_unread_macros(earlier: &Command, now: &Command, files: &Lookups) -> bool {
    if earlier.settings != now.settings || earlier.request.source != now.request.source {
        return false;
    }
    let (before, after) = (&earlier.request.defines, &now.request.defines);
    let read = Vec::from_iter(files.sources().map(|(path, source)| (path, &**source)));
    let given = Vec::from_iter(before.values().chain(&earlier.settings).map(String::as_str));
    let mut changed = before.keys().chain(after.keys()).filter(|name| before.get(*name) != after.get(*name));
    !changed.any(|name| may_read_macro(name, &read, &given))
}
