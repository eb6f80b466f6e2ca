//! The records of results. Each says which key leads to it; `keys` says what those hold.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use shaderd_cache::{Digest, Key, Record};
use shaderd_compiler::{Message, Outcome, SharedResult};

use crate::vfs::ProjectPath;

/// Under step 1 with its files: one variant's result of the front end.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FrontRecord {
    /// The digest of the unoptimised SPIR-V or final text, which is itself never stored. `None` if it failed.
    pub intermediate: Option<Digest>,
    pub messages: Vec<Message>,
    /// It was taken over from a text that differs in dead code, and must not leave this machine.
    pub is_inferred: bool,
    /// The key of step 2, if other variants can take this result from there.
    pub shared_as: Option<Key>,
}

/// Under step 2: the same, for every variant with that fingerprint.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SharedRecord {
    pub result: SharedResult,
    /// It was taken over from a text that differs in dead code.
    pub is_inferred: bool,
}

/// Under a live key: the keys of step 2 that were compiled with this live code, the latest first.
#[derive(Default, Serialize, Deserialize)]
pub struct Relatives(pub Vec<Key>);

/// Under step 3.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct BackRecord {
    /// `None` if it failed.
    pub product: Option<Product>,
    pub messages: Vec<Message>,
}

/// The blobs of a variant that compiled.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Product {
    pub code: Digest,
    pub layout: Digest,
    /// The size of the code, in bytes.
    pub size: u64,
    pub pdb: Option<StoredPdb>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredPdb {
    /// The file's name is this in hex.
    pub hash: [u8; 16],
    pub blob: Digest,
}

impl Product {
    pub fn blobs(self) -> impl Iterator<Item = Digest> {
        [self.code, self.layout].into_iter().chain(self.pdb.map(|pdb| pdb.blob))
    }
}

/// Under step 1: the lists of paths that compiles have read, the latest first.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct PathLists(pub Vec<Vec<ProjectPath>>);

/// Under the key of an excerpt.
#[derive(Serialize, Deserialize)]
pub struct CheckRecord {
    /// What the compiler said of it. `None` if it failed.
    pub warnings: Option<Vec<Message>>,
}

/// Under the key of a derived step: its blob.
#[derive(Serialize, Deserialize)]
pub struct DerivedRecord(pub Outcome<Digest>);

/// Under the key of a team entry: all that the teammate's own commit needs, so that a hit takes one look-up.
#[derive(Clone, Serialize, Deserialize)]
pub struct TeamRecord {
    pub front: FrontRecord,
    pub back: BackRecord,
    pub shared: Option<SharedRecord>,
    /// What its compile took, if that is known.
    pub cost: Option<Duration>,
}

impl FrontRecord {
    /// Whether a request would get the same from both.
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.intermediate == other.intermediate && self.messages == other.messages
    }
}

impl From<Outcome<Digest>> for FrontRecord {
    fn from(outcome: Outcome<Digest>) -> Self {
        Self { intermediate: outcome.output, messages: outcome.messages, is_inferred: false, shared_as: None }
    }
}

impl Record for SharedRecord {
    const KIND: &'static str = "shared";
    const VERSION: u32 = 1;
}

impl Record for Relatives {
    const KIND: &'static str = "relatives";
    const VERSION: u32 = 1;
}

impl Record for FrontRecord {
    const KIND: &'static str = "front";
    const VERSION: u32 = 3;
}

impl Record for BackRecord {
    const KIND: &'static str = "back";
    const VERSION: u32 = 4;
}

impl Record for PathLists {
    const KIND: &'static str = "path lists";
    const VERSION: u32 = 1;
}

impl Record for DerivedRecord {
    const KIND: &'static str = "derived";
    const VERSION: u32 = 1;
}

impl Record for CheckRecord {
    const KIND: &'static str = "body check";
    const VERSION: u32 = 2;
}

impl Record for TeamRecord {
    const KIND: &'static str = "team entry";
    const VERSION: u32 = 5;
}

#[cfg(test)]
pub(super) mod tests {
    use shaderd_compiler::{DeclarationDigests, Note};

    use super::*;

    /// If this fails because a record's fields have changed, raise its version along with the bytes.
    #[track_caller]
    pub fn check_format<R: Record>(record: R, version: u32, postcard: &[&[u8]]) {
        assert_eq!((R::VERSION, shaderd_cache::encode(&record)), (version, postcard.concat()), "{}", R::KIND);
    }

    #[test]
    fn each_version_of_a_record_has_one_encoding() {
        const SOME: &[u8] = &[1];
        const ONE_ITEM: &[u8] = &[1];
        let message = Message {
            file: "f".into(),
            line: 7,
            column: Some(9),
            code: Some("E".into()),
            notes: vec![Note { file: "g".into(), line: 3, column: None, text: "n".into(), token: Some(4) }],
            token: Some(6),
            ..Message::error("x")
        };
        let note_bytes: &[u8] = &[1, b'g', 3, 0, 1, b'n', 1, 4];
        let message_bytes =
            [&[1, 1, b'f', 7, 1, 9, 1, b'x', 0], SOME, &[1, b'E'], ONE_ITEM, note_bytes, SOME, &[6]].concat();
        let front = FrontRecord {
            intermediate: Some(Digest([2; 32])),
            messages: vec![message],
            is_inferred: true,
            shared_as: Some(Key(Digest([8; 32]))),
        };
        let front_bytes = [SOME, &[2; 32], ONE_ITEM, &message_bytes, &[1], SOME, &[8; 32]].concat();
        let pdb = Some(StoredPdb { hash: [1; 16], blob: Digest([9; 32]) });
        let product = Product { code: Digest([3; 32]), layout: Digest([4; 32]), size: 5, pdb };
        let back = BackRecord { product: Some(product), messages: Vec::new() };
        let back_bytes = [SOME, &[3; 32], &[4; 32], &[5], SOME, &[1; 16], &[9; 32], &[0]].concat();

        check_format(front.clone(), 3, &[&front_bytes]);
        check_format(back.clone(), 4, &[&back_bytes]);
        check_format(PathLists(vec![vec![ProjectPath::parse("a")]]), 1, &[ONE_ITEM, ONE_ITEM, &[1, b'a']]);
        check_format(CheckRecord { warnings: Some(Vec::new()) }, 2, &[SOME, &[0]]);
        check_format(DerivedRecord(Outcome::success(Digest([2; 32]))), 1, &[SOME, &[2; 32], &[0]]);
        check_format(Relatives(vec![Key(Digest([8; 32]))]), 1, &[ONE_ITEM, &[8; 32]]);
        let declarations = Some(DeclarationDigests { live: [7; 32], dead: vec![[6; 16]] });
        let result = SharedResult { intermediate: Some([2; 32]), messages: Vec::new(), declarations };
        let shared = SharedRecord { result, is_inferred: true };
        let shared_bytes = [SOME, &[2; 32], &[0], SOME, &[7; 32], ONE_ITEM, &[6; 16], &[1]].concat();
        check_format(shared.clone(), 1, &[&shared_bytes]);
        let entry = TeamRecord { front, back, shared: Some(shared), cost: Some(Duration::new(8, 9)) };
        check_format(entry, 5, &[&front_bytes, &back_bytes, SOME, &shared_bytes, SOME, &[8, 9]]);
    }
}
