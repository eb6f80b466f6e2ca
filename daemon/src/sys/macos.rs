use std::path::Path;

/// Whether an event says that a written file was closed. FSEvents has none.
pub const REPORTS_CLOSES: bool = false;

/// `OPEN_MAX`. The hard limit is usually unlimited, which setrlimit(2) refuses for the soft one.
pub const MAX_DESCRIPTORS: Option<u64> = Some(10_240);

/// `MNT_LOCAL`, of statfs(2).
const IS_LOCAL: u32 = 0x1000;

/// The kind of file system at `folder`, if it is one that reports no changes made by other machines.
pub fn eventless_file_system(folder: &Path) -> Option<&'static str> {
    let is_local = rustix::fs::statfs(folder).ok()?.f_flags & IS_LOCAL != 0;
    if is_local { None } else { Some("a network volume") }
}
