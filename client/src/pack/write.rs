//! Writes a pack, holding no more than its index and two chunks in memory.

use std::collections::HashMap;
use std::io::{self, Seek, Write};

use shaderd_proto::{Family, Layout};

use super::*;

/// Neighbouring variants are much alike, so they are compressed together. Larger chunks make a look-up slower.
const CHUNK_BYTES: usize = 256 << 10;

#[derive(Clone, Copy)]
pub struct BlobId(u32);

pub struct PackWriter<W> {
    file: W,
    zstd_level: Option<i32>,
    index: Vec<u8>,
    strings: HashMap<String, u32>,
    families: Vec<((String, String), [u32; FAMILY_WORDS])>,
    blobs: Vec<[u32; BLOB_WORDS]>,
    chunks: Vec<[u32; CHUNK_WORDS]>,
    /// One for code, and one for layouts.
    open: [OpenChunk; 2],
    /// By the blob of each layout.
    entry_points: HashMap<u32, u32>,
}

#[derive(Default)]
struct OpenChunk {
    bytes: Vec<u8>,
    blobs: Vec<usize>,
}

impl<W: Write + Seek> PackWriter<W> {
    pub fn new(mut file: W, zstd_level: Option<i32>) -> io::Result<Self> {
        file.write_all(&[0; HEADER_BYTES])?;
        let (index, strings, families, blobs, chunks, open, entry_points) = Default::default();
        Ok(Self { file, zstd_level, index, strings, families, blobs, chunks, open, entry_points })
    }

    /// Call it once for each different code.
    pub fn add_code(&mut self, code: &[u8]) -> io::Result<BlobId> {
        self.add_blob(0, code)
    }

    /// Call it once for each different layout.
    pub fn add_layout(&mut self, layout: &Layout) -> io::Result<BlobId> {
        let (blob, entry_point) = (self.add_blob(1, &serde_json::to_vec(layout)?)?, self.string(&layout.entry_point));
        self.entry_points.insert(blob.0, entry_point);
        Ok(blob)
    }

    /// `blobs` has the code and the layout of each of the family's variants.
    pub fn add_family(&mut self, family: &Family, blobs: &[[BlobId; 2]]) {
        let mut axes = Vec::new();
        for axis in &family.axes {
            let values: Vec<u32> = axis.values.iter().map(|value| self.string(value)).collect();
            axes.extend([self.string(&axis.name), values.len() as u32, self.append(&values)]);
        }
        let row = |(variant, [code, layout]): (&shaderd_proto::FamilyVariant, &[BlobId; 2])| {
            [&variant.values[..], &[code.0, layout.0, self.entry_points[&layout.0]]].concat()
        };
        let mut rows: Vec<Vec<u32>> = family.variants.iter().zip(blobs).map(row).collect();
        rows.sort_unstable();
        let [shader, entry, stage] = [&family.shader, &family.entry, &family.stage].map(|text| self.string(text));
        let (axes_at, rows_at) = (self.append(&axes), self.append(&rows.concat()));
        let record = [shader, entry, stage, family.axes.len() as u32, axes_at, rows.len() as u32, rows_at];
        self.families.push(((family.shader.clone(), family.entry.clone()), record));
    }

    pub fn finish(mut self, target: &str) -> io::Result<()> {
        (0..self.open.len()).try_for_each(|kind| self.close_chunk(kind))?;
        self.families.sort_unstable();
        let families: Vec<u32> = self.families.iter().flat_map(|(_, record)| *record).collect();
        let mut root = vec![self.string(target)];
        for (table, width) in
            [(families, FAMILY_WORDS), (self.blobs.concat(), BLOB_WORDS), (self.chunks.concat(), CHUNK_WORDS)]
        {
            root.extend([(table.len() / width) as u32, self.append(&table)]);
        }
        let (index_at, index_size) = (self.file.stream_position()?, word(self.index.len())?);
        let fields = [&[VERSION, 0][..], &halves(index_at), &[index_size], &root].concat();
        let mut header = [&MAGIC[..], &bytes_of(&fields)].concat();
        header.resize(HEADER_BYTES, 0);
        let checksum = checksum(&header, &self.index);
        header[CHECKED_FROM - 4..CHECKED_FROM].copy_from_slice(&checksum.to_le_bytes());
        self.file.write_all(&self.index)?;
        self.file.rewind()?;
        self.file.write_all(&header)?;
        self.file.flush()
    }

    fn add_blob(&mut self, kind: usize, bytes: &[u8]) -> io::Result<BlobId> {
        if self.zstd_level.is_none() || self.open[kind].bytes.len() + bytes.len() > CHUNK_BYTES {
            self.close_chunk(kind)?;
        }
        let (chunk, mut record) = (&mut self.open[kind], [0; BLOB_WORDS]);
        record[1..3].copy_from_slice(&[word(chunk.bytes.len())?, word(bytes.len())?]);
        for (word, digest) in record[3..].iter_mut().zip(blake3::hash(bytes).as_bytes().as_chunks().0) {
            *word = u32::from_le_bytes(*digest);
        }
        chunk.bytes.extend(bytes);
        chunk.bytes.resize(chunk.bytes.len().next_multiple_of(ALIGNMENT), 0);
        chunk.blobs.push(self.blobs.len());
        self.blobs.push(record);
        Ok(BlobId(word(self.blobs.len() - 1)?))
    }

    fn close_chunk(&mut self, kind: usize) -> io::Result<()> {
        let OpenChunk { bytes, blobs } = std::mem::take(&mut self.open[kind]);
        if blobs.is_empty() {
            return Ok(());
        }
        blobs.iter().for_each(|blob| self.blobs[*blob][0] = self.chunks.len() as u32);
        let size = word(bytes.len())?;
        let (method, mut stored) = match self.zstd_level {
            None => (STORED, bytes),
            #[cfg(feature = "zstd")]
            Some(level) => (ZSTD, zstd::bulk::compress(&bytes, level)?),
            #[cfg(not(feature = "zstd"))]
            Some(_) => return Err(io::Error::other("this needs the `zstd` feature")),
        };
        let ([low, high], stored_size) = (halves(self.file.stream_position()?), word(stored.len())?);
        stored.resize(stored.len().next_multiple_of(ALIGNMENT), 0);
        self.chunks.push([low, high, stored_size, size, method, crc32fast::hash(&stored)]);
        self.file.write_all(&stored)
    }

    fn string(&mut self, text: &str) -> u32 {
        *self.strings.entry(text.to_owned()).or_insert_with(|| {
            let at = self.index.len();
            self.index.extend(text.as_bytes());
            self.index.resize((self.index.len() + 1).next_multiple_of(4), 0);
            at as u32
        })
    }

    /// [`Self::finish`] refuses an index so large that its offsets would be cut short.
    fn append(&mut self, words: &[u32]) -> u32 {
        let at = self.index.len();
        self.index.extend(bytes_of(words));
        at as u32
    }
}

fn word(number: usize) -> io::Result<u32> {
    number.try_into().map_err(|_| io::Error::other("a pack's index and each artifact must be under 4 GiB"))
}

fn halves(number: u64) -> [u32; 2] {
    [number as u32, (number >> 32) as u32]
}

fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}
