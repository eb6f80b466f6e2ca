//! The records of a pack's index, and the order of their words. A text is an offset in the index.

pub const WORD_BYTES: usize = size_of::<u32>();

/// The sizes of records, in words.
pub const FAMILY_WORDS: usize = 7;
pub const AXIS_WORDS: usize = 3;
pub const BLOB_WORDS: usize = 11;
pub const CHUNK_WORDS: usize = 6;
/// What follows a row's values.
pub const ROW_TAIL_WORDS: usize = 3;

/// Records of one size, from an offset in the index.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct List {
    pub count: u32,
    pub at: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct FamilyRecord {
    pub shader: u32,
    pub entry: u32,
    pub stage: u32,
    pub axes: List,
    pub rows: List,
}

pub struct AxisRecord {
    pub name: u32,
    /// The default is the first.
    pub values: List,
}

pub struct BlobRecord {
    pub chunk: u32,
    /// Where it starts in the chunk's contents.
    pub offset: u32,
    pub size: u32,
    pub digest: [u32; 8],
}

pub struct ChunkRecord {
    /// Where it starts in the file.
    pub at: u64,
    pub stored_size: u32,
    pub size: u32,
    pub method: u32,
    /// It covers the stored bytes and their padding.
    pub checksum: u32,
}

impl FamilyRecord {
    pub fn from_words(words: [u32; FAMILY_WORDS]) -> Self {
        let [shader, entry, stage, axis_count, axes_at, row_count, rows_at] = words;
        let axes = List { count: axis_count, at: axes_at };
        let rows = List { count: row_count, at: rows_at };
        Self { shader, entry, stage, axes, rows }
    }

    pub fn words(&self) -> [u32; FAMILY_WORDS] {
        [self.shader, self.entry, self.stage, self.axes.count, self.axes.at, self.rows.count, self.rows.at]
    }
}

impl AxisRecord {
    pub fn from_words([name, count, at]: [u32; AXIS_WORDS]) -> Self {
        Self { name, values: List { count, at } }
    }

    pub fn words(&self) -> [u32; AXIS_WORDS] {
        [self.name, self.values.count, self.values.at]
    }
}

impl BlobRecord {
    pub fn from_words([chunk, offset, size, digest @ ..]: [u32; BLOB_WORDS]) -> Self {
        Self { chunk, offset, size, digest }
    }

    pub fn words(&self) -> [u32; BLOB_WORDS] {
        let mut words = [0; BLOB_WORDS];
        let (place, digest) = words.split_at_mut(BLOB_WORDS - self.digest.len());
        place.copy_from_slice(&[self.chunk, self.offset, self.size]);
        digest.copy_from_slice(&self.digest);
        words
    }
}

impl ChunkRecord {
    pub fn from_words([low, high, stored_size, size, method, checksum]: [u32; CHUNK_WORDS]) -> Self {
        Self { at: join_offset(low, high), stored_size, size, method, checksum }
    }

    pub fn words(&self) -> [u32; CHUNK_WORDS] {
        let [low, high] = split_offset(self.at);
        [low, high, self.stored_size, self.size, self.method, self.checksum]
    }
}

/// A file offset is two words, with the low one first.
pub fn split_offset(offset: u64) -> [u32; 2] {
    [offset as u32, (offset >> 32) as u32]
}

pub fn join_offset(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}
