use std::path::Path;

/// Whether an event says that a written file was closed.
pub const REPORTS_CLOSES: bool = true;

/// The hard limit can always be had.
pub const MAX_DESCRIPTORS: Option<u64> = None;

/// The kind of file system at `folder`, if it is one that reports no changes made by other machines.
pub fn eventless_file_system(folder: &Path) -> Option<&'static str> {
    // The magic numbers of statfs(2).
    Some(match rustix::fs::statfs(folder).ok()?.f_type as u32 {
        0x6969 => "NFS",
        0x517b | 0xfe53_4d42 | 0xff53_4d42 => "SMB",
        0x0102_1997 => "9P",
        0x6573_5546 => "FUSE",
        0x00c3_6400 => "Ceph",
        0x5346_414f => "AFS",
        0x786f_4256 => "VirtualBox",
        _ => return None,
    })
}
