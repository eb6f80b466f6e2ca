//! Reads a pack's index when it is opened, and a variant's chunks when it is asked for. No offset is trusted.

use std::cmp::Ordering;
use std::ffi::CStr;
use std::io::{Cursor, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use shaderd_proto::{Diagnostic, VariantName};

use super::records::*;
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

/// The numbers of a variant's blobs.
struct Row {
    code: u32,
    layout: u32,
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
        let index_at = join_offset(low, high);
        if header.len() < HEADER_BYTES || index_at.checked_add(index_size.into()) != Some(length) {
            return Err(truncated());
        }
        let index = read_at(&mut input, index_at, index_size as usize)?;
        if checksum(&header, &index) != sum {
            return Err(damaged());
        }
        let &[family_count, families_at, blob_count, blobs_at, chunk_count, chunks_at] = lists else {
            return Err(truncated());
        };
        let families = List { count: family_count, at: families_at };
        let blobs = List { count: blob_count, at: blobs_at };
        let chunks = List { count: chunk_count, at: chunks_at };
        Ok(Self { input: Mutex::new(Box::new(input)), index, index_at, target, families, blobs, chunks })
    }

    /// The name of the target that it is for.
    pub fn target(&self) -> Result<&str> {
        self.text(self.target)
    }

    /// The variant. Whatever `name` leaves out takes its default, as with the daemon.
    pub fn get(&self, name: &VariantName) -> Result<Shader> {
        let target = self.target()?;
        if !name.target.is_empty() && name.target != target {
            return Err(refusal(name, format!("it is for the target `{target}`")));
        }
        let family = self.family(name)?;
        let mut full = VariantName::new(&name.shader).for_entry(self.text(family.entry)?).for_target(target);
        let mut positions = Vec::new();
        for number in 0..family.axes.count {
            let AxisRecord { name: axis, values } = AxisRecord::from_words(self.fields(family.axes, number)?);
            let axis = self.text(axis)?;
            let (position, value) = self
                .value(values, name.permutation.get(axis))?
                .ok_or_else(|| refusal(name, format!("`{axis}` has no such value")))?;
            positions.push(position);
            full = full.with(axis, value);
        }
        if let Some(unknown) = name.permutation.keys().find(|axis| !full.permutation.contains_key(*axis)) {
            return Err(refusal(name, format!("the shader has no axis `{unknown}`")));
        }
        let Some(row) = self.row(family.rows, &positions)? else {
            return Err(refusal(&full, "it is excluded, or was left out of the pack".to_owned()));
        };
        let code = self.blob_record(row.code)?;
        let digest = code.digest.iter().map(|word| format!("{:08x}", word.swap_bytes())).collect();
        let code = self.blob(&code)?;
        let layout = self.blob(&self.blob_record(row.layout)?)?;
        let layout = serde_json::from_slice(&layout).map_err(|_| damaged())?;
        Ok(Shader { name: full, code, digest, layout, warnings: Vec::new() })
    }

    /// The full name of each variant that it has.
    pub fn variants(&self) -> Result<Vec<VariantName>> {
        let mut names = Vec::new();
        for number in 0..self.families.count {
            let family = FamilyRecord::from_words(self.fields(self.families, number)?);
            let shader = VariantName::new(self.text(family.shader)?);
            let shader = shader.for_entry(self.text(family.entry)?).for_target(self.target()?);
            for row in 0..family.rows.count {
                let positions = self.record(family.rows, family.axes.count as usize + ROW_TAIL_WORDS, row)?;
                let mut name = shader.clone();
                for (axis, position) in (0..family.axes.count).zip(positions) {
                    let axis = AxisRecord::from_words(self.fields(family.axes, axis)?);
                    let [value] = self.fields(axis.values, position)?;
                    name = name.with(self.text(axis.name)?, self.text(value)?);
                }
                names.push(name);
            }
        }
        Ok(names)
    }

    /// Reads the whole file, to find damage now and not at some later look-up.
    pub fn verify(&self) -> Result<()> {
        for number in 0..self.chunks.count {
            self.chunk(number)?;
        }
        Ok(())
    }

    fn family(&self, name: &VariantName) -> Result<FamilyRecord> {
        let family_at = |number| self.fields(self.families, number).map(FamilyRecord::from_words);
        let first =
            first_not_below(self.families, |number| Ok(self.text(family_at(number)?.shader)?.cmp(&name.shader)))?;
        let mut found = Vec::new();
        for number in first..self.families.count {
            let family = family_at(number)?;
            if self.text(family.shader)? != name.shader {
                break;
            }
            if name.entry.is_empty() || self.text(family.entry)? == name.entry {
                found.push(family);
            }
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
            let [text] = self.fields(values, position)?;
            let value = self.text(text)?;
            if wanted.is_none_or(|wanted| wanted == value) {
                return Ok(Some((position, value)));
            }
        }
        Ok(None)
    }

    /// Finds the row whose values are at these positions on their axes.
    fn row(&self, rows: List, positions: &[u32]) -> Result<Option<Row>> {
        let row_at = |number| self.record(rows, positions.len() + ROW_TAIL_WORDS, number);
        let first = first_not_below(rows, |number| Ok(row_at(number)?[..positions.len()].cmp(positions)))?;
        if first >= rows.count {
            return Ok(None);
        }
        match row_at(first)?.strip_prefix(positions) {
            Some(&[code, layout, _entry_point]) => Ok(Some(Row { code, layout })),
            _ => Ok(None),
        }
    }

    fn blob_record(&self, number: u32) -> Result<BlobRecord> {
        self.fields(self.blobs, number).map(BlobRecord::from_words)
    }

    fn blob(&self, blob: &BlobRecord) -> Result<Vec<u8>> {
        let chunk = self.chunk(blob.chunk)?;
        let rest = chunk.get(blob.offset as usize..).ok_or_else(damaged)?;
        Ok(rest.get(..blob.size as usize).ok_or_else(damaged)?.to_vec())
    }

    fn chunk(&self, number: u32) -> Result<Vec<u8>> {
        let ChunkRecord { at, stored_size, size, method, checksum } =
            ChunkRecord::from_words(self.fields(self.chunks, number)?);
        let padded = u64::from(stored_size).next_multiple_of(ALIGNMENT as u64);
        if at.saturating_add(padded) > self.index_at {
            return Err(damaged());
        }
        let mut stored = read_at(&mut *self.input.lock().unwrap_or_else(PoisonError::into_inner), at, padded as usize)?;
        if crc32fast::hash(&stored) != checksum {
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

    /// Reads one record of a list whose records are `width` words long.
    fn record(&self, list: List, width: usize, number: u32) -> Result<Vec<u32>> {
        if number >= list.count {
            return Err(damaged());
        }
        let table = self.index.get(list.at as usize..).ok_or_else(damaged)?;
        table.chunks_exact(WORD_BYTES * width).nth(number as usize).map(words).ok_or_else(damaged)
    }

    fn fields<const N: usize>(&self, list: List, number: u32) -> Result<[u32; N]> {
        self.record(list, N, number)?.try_into().map_err(|_| damaged())
    }

    fn text(&self, at: u32) -> Result<&str> {
        let rest = self.index.get(at as usize..).ok_or_else(damaged)?;
        let text = CStr::from_bytes_until_nul(rest).map_err(|_| damaged())?;
        text.to_str().map_err(|_| damaged())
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

fn truncated() -> Error {
    Error::Pack("it is truncated or damaged".to_owned())
}

fn damaged() -> Error {
    Error::Pack("it is damaged".to_owned())
}

fn refusal(name: &VariantName, reason: String) -> Error {
    Error::Refused(Diagnostic::error(format!("the pack does not have {name}: {reason}")).into())
}
