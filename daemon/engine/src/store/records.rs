//! The records of results. Each says which key leads to it; `keys` says what those hold.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use shaderd_cache::{Digest, Record};
use shaderd_compiler::{DeadCodeDigests, Message, Outcome};

use crate::vfs::{ProjectPath, Reads};

/// All that the cache has of one variant's result.
pub struct Records {
    /// The files that it is true of.
    pub reads: Arc<Reads>,
    pub front: FrontRecord,
    /// `None` if the front end failed.
    pub back: Option<BackRecord>,
}

/// Under step 2, or step 1 with its files.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FrontRecord {
    /// The digest of the unoptimised SPIR-V or final text, which is itself never stored. `None` if it failed.
    pub intermediate: Option<Digest>,
    pub messages: Vec<Message>,
    /// It was taken over from a unit that differs in uncalled functions, and must not leave this machine.
    pub is_inferred: bool,
}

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
    /// Of the code.
    pub size: u64,
}

/// Under step 1: the lists of paths that compiles have read, the latest first.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct PathLists(pub Vec<Vec<ProjectPath>>);

/// Under the live key: a clean compile of a unit that had these bodies in its uncalled functions.
#[derive(Serialize, Deserialize)]
pub struct LiveRecord {
    pub intermediate: Digest,
    pub bodies: Vec<[u8; 16]>,
}

/// Under step 2 of a small unit made around one uncalled function.
#[derive(Serialize, Deserialize)]
pub struct BodyCheck {
    /// It compiles, with no message.
    pub is_clean: bool,
}

/// Under the key of a team entry: all that the teammate's own commit needs, so that a hit takes one look-up.
#[derive(Clone, Serialize, Deserialize)]
pub struct TeamRecord {
    pub front: FrontRecord,
    pub back: BackRecord,
    pub dead_code: Option<DeadCodeDigests>,
    /// What its compile took, if that is known.
    pub cost: Option<Duration>,
}

impl FrontRecord {
    /// The intermediate, if the compiler had nothing at all to say.
    pub fn clean(&self) -> Option<Digest> {
        self.intermediate.filter(|_| self.messages.is_empty())
    }
}

impl From<Outcome<Digest>> for FrontRecord {
    fn from(outcome: Outcome<Digest>) -> Self {
        Self { intermediate: outcome.output, messages: outcome.messages, is_inferred: false }
    }
}

impl Record for FrontRecord {
    const KIND: &'static str = "front";
    const VERSION: u32 = 2;
}

impl Record for BackRecord {
    const KIND: &'static str = "back";
    const VERSION: u32 = 2;
}

impl Record for PathLists {
    const KIND: &'static str = "path lists";
    const VERSION: u32 = 1;
}

impl Record for LiveRecord {
    const KIND: &'static str = "live";
    const VERSION: u32 = 1;
}

impl Record for BodyCheck {
    const KIND: &'static str = "body check";
    const VERSION: u32 = 1;
}

impl Record for TeamRecord {
    const KIND: &'static str = "team entry";
    const VERSION: u32 = 2;
}

#[cfg(test)]
pub(super) mod tests {
    use shaderd_compiler::Note;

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
            notes: vec![Note { file: "g".into(), line: 3, column: None, text: "n".into() }],
            token: Some(6),
            ..Message::error("x")
        };
        let note_bytes: &[u8] = &[1, b'g', 3, 0, 1, b'n'];
        let message_bytes =
            [&[1, 1, b'f', 7, 1, 9, 1, b'x', 0], SOME, &[1, b'E'], ONE_ITEM, note_bytes, SOME, &[6]].concat();
        let front = FrontRecord { intermediate: Some(Digest([2; 32])), messages: vec![message], is_inferred: true };
        let front_bytes = [SOME, &[2; 32], ONE_ITEM, &message_bytes, &[1]].concat();
        let product = Product { code: Digest([3; 32]), layout: Digest([4; 32]), size: 5 };
        let back = BackRecord { product: Some(product), messages: Vec::new() };
        let back_bytes = [SOME, &[3; 32], &[4; 32], &[5, 0]].concat();

        check_format(front.clone(), 2, &[&front_bytes]);
        check_format(back.clone(), 2, &[&back_bytes]);
        check_format(PathLists(vec![vec![ProjectPath::parse("a")]]), 1, &[ONE_ITEM, ONE_ITEM, &[1, b'a']]);
        let live = LiveRecord { intermediate: Digest([2; 32]), bodies: vec![[6; 16]] };
        check_format(live, 1, &[&[2; 32], ONE_ITEM, &[6; 16]]);
        check_format(BodyCheck { is_clean: true }, 1, &[&[1]]);
        let dead_code = Some(DeadCodeDigests { live: [7; 32], bodies: vec![[6; 16]] });
        let entry = TeamRecord { front, back, dead_code, cost: Some(Duration::new(8, 9)) };
        check_format(entry, 2, &[&front_bytes, &back_bytes, SOME, &[7; 32], ONE_ITEM, &[6; 16], SOME, &[8, 9]]);
    }
}
