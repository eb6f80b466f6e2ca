//! Reads a pack's index when it is opened, and a variant's chunks when it is asked for. No offset is trusted.

use std::cmp::Ordering;
use std::ffi::CStr;
use std::io::{Cursor, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use shaderd_proto::{Diagnostic, VariantName};

use super::*;
use crate::{Error, Result, Shader, ShaderSource};

trait Input: Read + Seek + Send {}
impl<T: Read + Seek + Send> Input for T {}

/// A file that `shaderd pack` wrote. It needs no daemon, and may be used from several threads.
pub struct Pack {
    input: Mutex<Box<dyn Input>>,
    index: Vec<u8>,
    /// Where the chunks end.
    index_at: u64,
    target: u32,
    families: List,
    blobs: List,
    chunks: List,
}

/// Records of one size in the index.
#[derive(Clone, Copy)]
struct List {
    count: u32,
    at: u32,
    words: usize,
}

impl Pack {
    /// Opens the file, and reads only its index.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_reader(fs_err::File::open(path.as_ref())?)
    }

    /// For a pack that is in memory, as from `include_bytes!`.
    pub fn from_bytes(bytes: impl AsRef<[u8]> + Send + 'static) -> Result<Self> {
        Self::from_reader(Cursor::new(bytes))
    }

    /// For a pack inside an engine's own file system.
    pub fn from_reader(mut input: impl Read + Seek + Send + 'static) -> Result<Self> {
        let length = input.seek(SeekFrom::End(0))?;
        let header = read_at(&mut input, 0, length.min(HEADER_BYTES as u64) as usize)?;
        if !header.starts_with(MAGIC) {
            return Err(Error::Pack("it is not a shaderd pack".to_owned()));
        }
        let [_, _, version, sum, low, high, index_size, target, ref lists @ .., _, _] = words(&header)[..] else {
            return Err(truncated());
        };
        if version != VERSION {
            return Err(if version > VERSION { Error::NewerPack(version) } else { damaged() });
        }
        let index_at = join(low, high);
        if header.len() < HEADER_BYTES || index_at.checked_add(index_size.into()) != Some(length) {
            return Err(truncated());
        }
        let index = read_at(&mut input, index_at, index_size as usize)?;
        if checksum(&header, &index) != sum {
            return Err(damaged());
        }
        let list = |number: usize, words| List { count: lists[2 * number], at: lists[2 * number + 1], words };
        let (families, blobs, chunks) = (list(0, FAMILY_WORDS), list(1, BLOB_WORDS), list(2, CHUNK_WORDS));
        Ok(Self { input: Mutex::new(Box::new(input)), index, index_at, target, families, blobs, chunks })
    }

    /// The variant. Whatever `name` leaves out takes its default, as with the daemon.
    pub fn get(&self, name: &VariantName) -> Result<Shader> {
        let target = self.text(self.target)?;
        if !name.target.is_empty() && name.target != target {
            return Err(refusal(name, format!("it is for the target `{target}`")));
        }
        let [_, entry, _, axis_count, axes_at, row_count, rows_at] = self.family(name)?;
        let mut full = VariantName::new(&name.shader).for_entry(self.text(entry)?).for_target(target);
        let mut point = Vec::new();
        for axis in 0..axis_count {
            let [axis, count, at] = self.fields(List { count: axis_count, at: axes_at, words: AXIS_WORDS }, axis)?;
            let (axis, values) = (self.text(axis)?, List { count, at, words: 1 });
            let (position, value) = self
                .value(values, name.permutation.get(axis))?
                .ok_or_else(|| refusal(name, format!("`{axis}` has no such value")))?;
            point.push(position);
            full = full.with(axis, value);
        }
        if let Some(unknown) = name.permutation.keys().find(|axis| !full.permutation.contains_key(*axis)) {
            return Err(refusal(name, format!("the shader has no axis `{unknown}`")));
        }
        let rows = List { count: row_count, at: rows_at, words: point.len() + ROW_TAIL_WORDS };
        let first = first_not_below(rows, |row| Ok(self.record(rows, row)?[..point.len()].cmp(&point)))?;
        let row = (first < row_count).then(|| self.record(rows, first)).transpose()?.unwrap_or_default();
        let Some(&[code, layout, _]) = row.strip_prefix(&point[..]) else {
            return Err(refusal(&full, "it is excluded, or was left out of the pack".to_owned()));
        };
        let (code, digest) = self.blob(code)?;
        let layout = serde_json::from_slice(&self.blob(layout)?.0).map_err(|_| damaged())?;
        Ok(Shader { name: full, code, digest, layout, warnings: Vec::new() })
    }

    /// Reads the whole file, to find damage now and not at some later look-up.
    pub fn verify(&self) -> Result<()> {
        (0..self.chunks.count).try_for_each(|chunk| self.chunk(chunk).map(drop))
    }

    fn family(&self, name: &VariantName) -> Result<[u32; FAMILY_WORDS]> {
        let shader = |family| self.text(self.record(self.families, family)?[0]);
        let mut found = Vec::new();
        for family in
            first_not_below(self.families, |family| Ok(shader(family)?.cmp(&name.shader)))?..self.families.count
        {
            if shader(family)? != name.shader {
                break;
            }
            let record: [u32; FAMILY_WORDS] = self.fields(self.families, family)?;
            found.extend((name.entry.is_empty() || self.text(record[1])? == name.entry).then_some(record));
        }
        match found[..] {
            [only] => Ok(only),
            [] => Err(refusal(name, "there is no such shader or entry point".to_owned())),
            _ => Err(refusal(name, "the shader has more than one entry point".to_owned())),
        }
    }

    /// The position of `wanted`, or of the default.
    fn value(&self, values: List, wanted: Option<&String>) -> Result<Option<(u32, &str)>> {
        for position in 0..values.count {
            let value = self.text(self.record(values, position)?[0])?;
            if wanted.is_none_or(|wanted| wanted == value) {
                return Ok(Some((position, value)));
            }
        }
        Ok(None)
    }

    /// With its digest in hex.
    fn blob(&self, number: u32) -> Result<(Vec<u8>, String)> {
        let [chunk, offset, size, digest @ ..] = self.fields::<BLOB_WORDS>(self.blobs, number)?;
        let chunk = self.chunk(chunk)?;
        let bytes = chunk.get(offset as usize..).and_then(|rest| rest.get(..size as usize)).ok_or_else(damaged)?;
        Ok((bytes.to_vec(), digest.iter().map(|word| format!("{:08x}", word.swap_bytes())).collect()))
    }

    fn chunk(&self, number: u32) -> Result<Vec<u8>> {
        let [low, high, stored_size, size, method, sum] = self.fields(self.chunks, number)?;
        let (at, padded) = (join(low, high), u64::from(stored_size).next_multiple_of(ALIGNMENT as u64));
        if at.saturating_add(padded) > self.index_at {
            return Err(damaged());
        }
        let mut stored = read_at(&mut *self.input.lock().unwrap_or_else(PoisonError::into_inner), at, padded as usize)?;
        if crc32fast::hash(&stored) != sum {
            return Err(damaged());
        }
        stored.truncate(stored_size as usize);
        let bytes = match method {
            STORED => stored,
            #[cfg(feature = "zstd")]
            ZSTD => zstd::bulk::decompress(&stored, size as usize).map_err(|_| damaged())?,
            #[cfg(not(feature = "zstd"))]
            ZSTD => return Err(Error::Pack("it is compressed; turn on shaderd-client's `zstd` feature".to_owned())),
            _ => return Err(damaged()),
        };
        if bytes.len() == size as usize { Ok(bytes) } else { Err(damaged()) }
    }

    fn record(&self, list: List, number: u32) -> Result<Vec<u32>> {
        let table = self.index.get(list.at as usize..).filter(|_| number < list.count);
        table.and_then(|table| table.chunks_exact(4 * list.words).nth(number as usize)).map(words).ok_or_else(damaged)
    }

    fn fields<const N: usize>(&self, list: List, number: u32) -> Result<[u32; N]> {
        self.record(list, number)?.try_into().map_err(|_| damaged())
    }

    fn text(&self, at: u32) -> Result<&str> {
        let text = self.index.get(at as usize..).and_then(|rest| CStr::from_bytes_until_nul(rest).ok()?.to_str().ok());
        text.ok_or_else(damaged)
    }
}

impl ShaderSource for Pack {
    fn get(&self, name: &VariantName) -> Result<Shader> {
        self.get(name)
    }
}

/// A binary search, in which a record may turn out to be damaged.
fn first_not_below(list: List, compare: impl Fn(u32) -> Result<Ordering>) -> Result<u32> {
    let (mut low, mut high) = (0, list.count);
    while low < high {
        let middle = low.midpoint(high);
        if compare(middle)?.is_lt() { low = middle + 1 } else { high = middle }
    }
    Ok(low)
}

fn read_at(input: &mut (impl Read + Seek), at: u64, size: usize) -> Result<Vec<u8>> {
    let mut bytes = vec![0; size];
    input.seek(SeekFrom::Start(at))?;
    input.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

fn join(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

fn truncated() -> Error {
    Error::Pack("it is truncated or damaged".to_owned())
}

fn damaged() -> Error {
    Error::Pack("it is damaged".to_owned())
}

fn refusal(name: &VariantName, reason: String) -> Error {
    Error::Refused(Diagnostic::error(format!("the pack does not have {name}: {reason}")).into())
}
