//! What a variant comes to by DXC's preprocessor.

use super::ffi::text_of;
use super::printed;
use super::run::{DxcCommand, DxcRun};
use crate::compilers::kept::Kept;
use crate::compilers::lookups::Lookups;
use crate::languages::hlsl::files::may_read_macro;
use crate::languages::hlsl::stream::Stream;
use crate::{Fingerprint, Sources};

const MAX_KEPT: usize = 32;
const MAX_KEPT_BYTES: usize = 32 << 20;

thread_local! {
    static KEPT: Kept<KeptStream> = const { Kept::new(MAX_KEPT, MAX_KEPT_BYTES) };
}

struct KeptStream {
    command: DxcCommand,
    files: Lookups,
    stream: Stream,
}

/// `entry` is `None` for a library, of which DXC compiles every function.
pub fn of(command: DxcCommand, entry: Option<&str>, sources: &mut dyn Sources) -> Option<Fingerprint> {
    // These macros would be expanded once more in a check.
    let has_own_defines = command.settings.iter().any(|argument| argument.starts_with("-D"));
    let stream = stream_of(&command, sources)?;
    // Code that is never called can change the order in which DXC instantiates templates.
    let has_templates = stream.text.contains("template");
    Some(Fingerprint::of_stream(&command.request, stream, entry.filter(|_| !has_own_defines && !has_templates)))
}

/// `None` if the preprocessor has anything to say, since a compile says that in the midst of its other messages.
fn stream_of(command: &DxcCommand, sources: &mut dyn Sources) -> Option<Stream> {
    let fits = |kept: &KeptStream| {
        differ_only_in_unread_macros(&kept.command, command, &kept.files) && kept.files.are_current(sources)
    };
    if let Some(kept) = KEPT.with(|kept| kept.find(fits)) {
        return Some(kept.stream.clone());
    }
    let DxcRun { code, messages, files, .. } = command.preprocess(sources).ok()?;
    if !messages.is_empty() {
        return None;
    }
    let given = Vec::from_iter(command.request.defines.keys().chain(&command.settings).map(String::as_str));
    let stream = printed::read(&text_of(&code), &files, &given)?;
    KEPT.with(|kept| {
        kept.add(KeptStream { command: command.clone(), files, stream: stream.clone() }, stream.text.len())
    });
    Some(stream)
}

/// `files` are those that the `earlier` one has read.
fn differ_only_in_unread_macros(earlier: &DxcCommand, now: &DxcCommand, files: &Lookups) -> bool {
    if earlier.settings != now.settings || earlier.request.source != now.request.source {
        return false;
    }
    let (before, after) = (&earlier.request.defines, &now.request.defines);
    let read = Vec::from_iter(files.sources());
    let given = Vec::from_iter(before.values().chain(&earlier.settings).map(String::as_str));
    let mut changed = before.keys().chain(after.keys()).filter(|name| before.get(*name) != after.get(*name));
    !changed.any(|name| may_read_macro(name, &read, &given))
}
