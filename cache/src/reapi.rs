//! What the client and the server of Bazel's Remote Execution API v2 share.

use std::io::{self, Write};

pub use bazel_remote_apis::build::bazel::remote::execution::v2::*;
pub use bazel_remote_apis::google::{bytestream, longrunning, rpc};
use sha2::Digest as _;

pub const UNCOMPRESSED: i32 = compressor::Value::Identity as i32;
pub const ZSTD: i32 = compressor::Value::Zstd as i32;
/// The network is the bottleneck only at speeds where higher levels would become one.
pub const ZSTD_LEVEL: i32 = 1;
pub const CHUNK_BYTES: usize = 256 << 10;
/// gRPC's usual limit of 4 MiB, less room for the digests.
pub const MAX_BATCH_BYTES: usize = (4 << 20) - (16 << 10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Sha256 = 1,
    Blake3 = 9,
}

impl Function {
    /// In order of preference. Every client of one server must pick the same function, and only SHA-256 works everywhere.
    pub const ALL: [Self; 2] = [Self::Sha256, Self::Blake3];

    /// Older clients leave it 0, and mean SHA-256.
    pub fn from_number(number: i32) -> Option<Self> {
        if number == 0 {
            return Some(Self::Sha256);
        }
        Self::ALL.into_iter().find(|function| *function as i32 == number)
    }

    pub fn hasher(self) -> Hasher {
        let state = match self {
            Self::Sha256 => HashState::Sha256(sha2::Sha256::new()),
            Self::Blake3 => HashState::Blake3(Box::default()),
        };
        Hasher { state, size: 0 }
    }

    pub fn digest(self, bytes: &[u8]) -> Digest {
        let mut hasher = self.hasher();
        hasher.update(bytes);
        hasher.finish()
    }

    /// A ByteStream resource name from `blobs` onward.
    pub fn resource(self, digest: &Digest, compressed: bool) -> String {
        let kind = if compressed { "compressed-blobs/zstd" } else { "blobs" };
        let function = if self == Self::Blake3 { "blake3/" } else { "" };
        format!("{kind}/{function}{}/{}", digest.hash, digest.size_bytes)
    }
}

/// What a ByteStream resource name says.
#[derive(Debug, PartialEq)]
pub struct Resource {
    pub function: Function,
    pub digest: Digest,
    pub compressed: bool,
}

/// The reverse of [`Function::resource`], for a whole name.
pub fn parse_resource(name: &str) -> Option<Resource> {
    let parts: Vec<&str> = name.split('/').skip_while(|part| !matches!(*part, "blobs" | "compressed-blobs")).collect();
    let (compressed, rest) = match &parts[..] {
        ["compressed-blobs", "zstd", rest @ ..] => (true, rest),
        ["blobs", rest @ ..] => (false, rest),
        _ => return None,
    };
    let (function, hash, size) = match rest {
        ["blake3", hash, size, ..] => (Function::Blake3, hash, size),
        [hash, size, ..] => (Function::Sha256, hash, size),
        _ => return None,
    };
    let digest = Digest { hash: hash.to_string(), size_bytes: size.parse().ok()? };
    Some(Resource { function, digest, compressed })
}

pub struct Hasher {
    state: HashState,
    size: i64,
}

enum HashState {
    Sha256(sha2::Sha256),
    Blake3(Box<blake3::Hasher>),
}

impl Hasher {
    pub fn update(&mut self, bytes: &[u8]) {
        self.size += bytes.len() as i64;
        match &mut self.state {
            HashState::Sha256(state) => state.update(bytes),
            HashState::Blake3(state) => {
                state.update(bytes);
            }
        }
    }

    pub fn finish(self) -> Digest {
        let hash = match self.state {
            HashState::Sha256(state) => state.finalize().into(),
            HashState::Blake3(state) => state.finalize().into(),
        };
        Digest { hash: crate::Digest(hash).to_string(), size_bytes: self.size }
    }
}

impl Write for Hasher {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
proptest::proptest! {
    #[test]
    fn a_resource_name_that_parses_is_written_back_the_same(
        name in "(x/|uploads/é/|/)?(blobs|compressed-blobs/zstd|compressed-blobs)(/(blake3|zstd|blobs|ab12|[.][.]|é||-?[0-9]{1,20})){0,4}"
    ) {
        if let Some(parsed @ Resource { function, digest, compressed }) = &parse_resource(&name) {
            assert_eq!(parse_resource(&function.resource(digest, *compressed)).as_ref(), Some(parsed));
        }
    }
}
