//! Writes a pack, holding no more than its index and two chunks in memory.

use std::collections::HashMap;
use std::io::{self, Seek, Write};

use shaderd_proto::{Family, Layout};

use super::records::*;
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
    families: Vec<NamedFamily>,
    blobs: Vec<BlobRecord>,
    chunks: Vec<ChunkRecord>,
    open_code: OpenChunk,
    open_layouts: OpenChunk,
    /// The entry point that each layout names, by the layout's blob.
    entry_points: HashMap<u32, u32>,
}

/// It sorts as the format lists families: by shader, and then by entry point.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct NamedFamily {
    shader: String,
    entry: String,
    record: FamilyRecord,
}

/// Code and layouts go to separate chunks.
#[derive(Clone, Copy)]
enum BlobKind {
    Code,
    Layout,
}

#[derive(Default)]
struct OpenChunk {
    bytes: Vec<u8>,
    blobs: Vec<usize>,
}

impl<W: Write + Seek> PackWriter<W> {
    pub fn new(mut file: W, zstd_level: Option<i32>) -> io::Result<Self> {
        file.write_all(&[0; HEADER_BYTES])?;
        Ok(Self {
            file,
            zstd_level,
            index: Vec::new(),
            strings: HashMap::new(),
            families: Vec::new(),
            blobs: Vec::new(),
            chunks: Vec::new(),
            open_code: OpenChunk::default(),
            open_layouts: OpenChunk::default(),
            entry_points: HashMap::new(),
        })
    }

    /// Call it once for each different code.
    pub fn add_code(&mut self, code: &[u8]) -> io::Result<BlobId> {
        self.add_blob(BlobKind::Code, code)
    }

    /// Call it once for each different layout.
    pub fn add_layout(&mut self, layout: &Layout) -> io::Result<BlobId> {
        let blob = self.add_blob(BlobKind::Layout, &serde_json::to_vec(layout)?)?;
        let entry_point = self.string(&layout.entry_point);
        self.entry_points.insert(blob.0, entry_point);
        Ok(blob)
    }

    /// `blobs` has the code and the layout of each of the family's variants.
    pub fn add_family(&mut self, family: &Family, blobs: &[[BlobId; 2]]) {
        let mut axes = Vec::new();
        for axis in &family.axes {
            let values: Vec<u32> = axis.values.iter().map(|value| self.string(value)).collect();
            let name = self.string(&axis.name);
            let values = self.append(values.len(), &values);
            axes.extend(AxisRecord { name, values }.words());
        }
        let mut rows = Vec::with_capacity(blobs.len());
        for (variant, [code, layout]) in family.variants.iter().zip(blobs) {
            rows.push([&variant.values[..], &[code.0, layout.0, self.entry_points[&layout.0]]].concat());
        }
        rows.sort_unstable();
        let record = FamilyRecord {
            shader: self.string(&family.shader),
            entry: self.string(&family.entry),
            stage: self.string(&family.stage),
            axes: self.append(family.axes.len(), &axes),
            rows: self.append(rows.len(), &rows.concat()),
        };
        self.families.push(NamedFamily { shader: family.shader.clone(), entry: family.entry.clone(), record });
    }

    pub fn finish(mut self, target: &str) -> io::Result<()> {
        self.close_chunk(BlobKind::Code)?;
        self.close_chunk(BlobKind::Layout)?;
        let target = self.string(target);
        let lists = self.append_lists();
        let header = self.header(target, &lists)?;
        self.file.write_all(&self.index)?;
        self.file.rewind()?;
        self.file.write_all(&header)?;
        self.file.flush()
    }

    /// Appends the families, the blobs and the chunks to the index, in the order that the header names them.
    fn append_lists(&mut self) -> [List; 3] {
        self.families.sort_unstable();
        let families: Vec<u32> = self.families.iter().flat_map(|family| family.record.words()).collect();
        let blobs: Vec<u32> = self.blobs.iter().flat_map(BlobRecord::words).collect();
        let chunks: Vec<u32> = self.chunks.iter().flat_map(ChunkRecord::words).collect();
        [
            self.append(self.families.len(), &families),
            self.append(self.blobs.len(), &blobs),
            self.append(self.chunks.len(), &chunks),
        ]
    }

    /// The index must be complete, and is the next thing to be written.
    fn header(&mut self, target: u32, lists: &[List]) -> io::Result<Vec<u8>> {
        let [low, high] = split_offset(self.file.stream_position()?);
        let room_for_checksum = 0;
        let mut fields = vec![VERSION, room_for_checksum, low, high, word(self.index.len())?, target];
        for list in lists {
            fields.extend([list.count, list.at]);
        }
        let mut header = [&MAGIC[..], &bytes_of(&fields)].concat();
        header.resize(HEADER_BYTES, 0);
        let checksum = checksum(&header, &self.index);
        header[CHECKED_FROM - WORD_BYTES..CHECKED_FROM].copy_from_slice(&checksum.to_le_bytes());
        Ok(header)
    }

    fn open_chunk(&mut self, kind: BlobKind) -> &mut OpenChunk {
        match kind {
            BlobKind::Code => &mut self.open_code,
            BlobKind::Layout => &mut self.open_layouts,
        }
    }

    fn add_blob(&mut self, kind: BlobKind, bytes: &[u8]) -> io::Result<BlobId> {
        if self.zstd_level.is_none() || self.open_chunk(kind).bytes.len() + bytes.len() > CHUNK_BYTES {
            self.close_chunk(kind)?;
        }
        let number = self.blobs.len();
        let chunk = self.open_chunk(kind);
        // The chunk gets its number when it is closed.
        let record = BlobRecord {
            chunk: 0,
            offset: word(chunk.bytes.len())?,
            size: word(bytes.len())?,
            digest: digest_words(bytes),
        };
        chunk.bytes.extend(bytes);
        chunk.bytes.resize(chunk.bytes.len().next_multiple_of(ALIGNMENT), 0);
        chunk.blobs.push(number);
        self.blobs.push(record);
        Ok(BlobId(word(number)?))
    }

    fn close_chunk(&mut self, kind: BlobKind) -> io::Result<()> {
        let OpenChunk { bytes, blobs } = std::mem::take(self.open_chunk(kind));
        if blobs.is_empty() {
            return Ok(());
        }
        for blob in blobs {
            self.blobs[blob].chunk = self.chunks.len() as u32;
        }
        let size = word(bytes.len())?;
        let (method, mut stored) = match self.zstd_level {
            None => (STORED, bytes),
            #[cfg(feature = "zstd")]
            Some(level) => (ZSTD, zstd::bulk::compress(&bytes, level)?),
            #[cfg(not(feature = "zstd"))]
            Some(_) => return Err(io::Error::other("this needs the `zstd` feature")),
        };
        let at = self.file.stream_position()?;
        let stored_size = word(stored.len())?;
        stored.resize(stored.len().next_multiple_of(ALIGNMENT), 0);
        self.chunks.push(ChunkRecord { at, stored_size, size, method, checksum: crc32fast::hash(&stored) });
        self.file.write_all(&stored)
    }

    fn string(&mut self, text: &str) -> u32 {
        *self.strings.entry(text.to_owned()).or_insert_with(|| {
            let at = self.index.len();
            self.index.extend(text.as_bytes());
            self.index.resize((self.index.len() + 1).next_multiple_of(WORD_BYTES), 0);
            at as u32
        })
    }

    /// [`Self::finish`] refuses an index so large that its offsets would be cut short.
    fn append(&mut self, count: usize, words: &[u32]) -> List {
        let at = self.index.len();
        self.index.extend(bytes_of(words));
        List { count: count as u32, at: at as u32 }
    }
}

fn word(number: usize) -> io::Result<u32> {
    number.try_into().map_err(|_| io::Error::other("a pack's index and each artifact must be under 4 GiB"))
}

fn digest_words(bytes: &[u8]) -> [u32; 8] {
    let digest = blake3::hash(bytes);
    let (words, _) = digest.as_bytes().as_chunks();
    std::array::from_fn(|index| u32::from_le_bytes(words[index]))
}

fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}
