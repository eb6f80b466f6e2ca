//! Packs: all of a target's variants in one file. docs/packs.md describes the format, and
//! `include/shaderd_pack.h` reads it too.

mod read;
mod records;
#[allow(missing_docs, reason = "only `shaderd pack` uses it")]
mod write;

pub use read::Pack;
#[doc(hidden)]
pub use write::{BlobId, PackWriter};

const MAGIC: &[u8; 8] = b"SHDRPACK";
const VERSION: u32 = 1;
const HEADER_BYTES: usize = 64;
/// The checksum covers the header from here on, and then the index.
const CHECKED_FROM: usize = 16;
const ALIGNMENT: usize = 16;

/// How a chunk is stored.
const STORED: u32 = 0;
const ZSTD: u32 = 1;

fn checksum(header: &[u8], index: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&header[CHECKED_FROM..]);
    hasher.update(index);
    hasher.finalize()
}
