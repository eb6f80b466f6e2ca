//! The records of results. Each says which key leads to it; `keys` says what those hold.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use shaderd_cache::{Digest, Key, Record};
use shaderd_compiler::{DeadCodeDigests, Message, Outcome, SharedMessage};

use crate::input::Input;
use crate::vfs::{Fidelity, ProjectPath, Reads};

/// All that the cache has of one variant's result.
pub struct Records {
    /// The files that it is true of.
    pub reads: Arc<Reads>,
    /// How much of them it depends on.
    pub fidelity: Fidelity,
    pub front: FrontRecord,
    /// `None` if the front end failed.
    pub back: Option<BackRecord>,
    /// What is to be committed under [`FrontRecord::expanded`].
    pub expanded: Option<ExpandedRecord>,
}

impl Records {
    /// For a front end's result whose messages are as the compiler gave them. It has no back end's yet.
    pub fn new(input: &Input, reads: Arc<Reads>, front: FrontRecord) -> Self {
        Self { reads, fidelity: input.full_fidelity(), front, back: None, expanded: None }
    }

    /// Makes it hold after an edit to comments or spacing, if that is sound.
    pub fn tie_to_tokens(&mut self, input: &Input) {
        let is_worth_it = self.front.intermediate.is_some() && input.fidelities().contains(&Fidelity::HlslTokens);
        if is_worth_it
            && let Some(messages) = input.family().front.anchor_to_hlsl_tokens(
                &input.variant.request(),
                &self.reads.sources(),
                &self.front.messages,
            )
        {
            self.front.messages = messages;
            self.fidelity = Fidelity::HlslTokens;
        }
    }
}

/// Under step 2, or step 1 with its files.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FrontRecord {
    /// The digest of the unoptimised SPIR-V or final text, which is itself never stored. `None` if it failed.
    pub intermediate: Option<Digest>,
    pub messages: Vec<Message>,
    /// It was taken over from a unit that differs in uncalled functions, and must not leave this machine.
    pub is_inferred: bool,
    /// Under step 1: the key of step 2, if other variants can take this result from there.
    pub expanded: Option<Key>,
}

/// Under step 2 of a variant that has no unit. Only a front end that succeeded has one.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ExpandedRecord {
    pub intermediate: Digest,
    pub messages: Vec<SharedMessage>,
    /// As in [`FrontRecord`].
    pub is_inferred: bool,
    /// `None` if no inference may start from it.
    pub dead_code: Option<DeadCodeDigests>,
}

/// Under the live key of an expansion: the keys of step 2 that were compiled with this live code, the latest first.
#[derive(Default, Serialize, Deserialize)]
pub struct LiveExpansions(pub Vec<Key>);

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
    pub pdb: Option<StoredPdb>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredPdb {
    /// As in [`Pdb`](shaderd_compiler::Pdb).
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

/// Under the live key: a clean compile of a unit that had these bodies in its uncalled functions.
#[derive(Serialize, Deserialize)]
pub struct LiveRecord {
    pub intermediate: Digest,
    pub bodies: Vec<[u8; 16]>,
}

/// Under step 2 of a small text made around uncalled functions.
#[derive(Serialize, Deserialize)]
pub struct BodyCheck {
    /// What the compiler said of it. `None` if it failed.
    pub warnings: Option<Vec<Message>>,
}

/// Under the key of a team entry: all that the teammate's own commit needs, so that a hit takes one look-up.
#[derive(Clone, Serialize, Deserialize)]
pub struct TeamRecord {
    pub front: FrontRecord,
    pub back: BackRecord,
    pub dead_code: Option<DeadCodeDigests>,
    pub expanded: Option<ExpandedRecord>,
    /// What its compile took, if that is known.
    pub cost: Option<Duration>,
}

impl FrontRecord {
    /// Whether a request would get the same from both.
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.intermediate == other.intermediate && self.messages == other.messages
    }

    /// The intermediate, if the compiler had nothing at all to say.
    pub fn clean(&self) -> Option<Digest> {
        self.intermediate.filter(|_| self.messages.is_empty())
    }
}

impl From<Outcome<Digest>> for FrontRecord {
    fn from(outcome: Outcome<Digest>) -> Self {
        Self { intermediate: outcome.output, messages: outcome.messages, is_inferred: false, expanded: None }
    }
}

impl From<Outcome<Digest>> for BodyCheck {
    fn from(outcome: Outcome<Digest>) -> Self {
        Self { warnings: outcome.output.map(|_| outcome.messages) }
    }
}

impl Record for ExpandedRecord {
    const KIND: &'static str = "expanded";
    const VERSION: u32 = 1;
}

impl Record for LiveExpansions {
    const KIND: &'static str = "live expansions";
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

impl Record for LiveRecord {
    const KIND: &'static str = "live";
    const VERSION: u32 = 1;
}

impl Record for BodyCheck {
    const KIND: &'static str = "body check";
    const VERSION: u32 = 2;
}

impl Record for TeamRecord {
    const KIND: &'static str = "team entry";
    const VERSION: u32 = 4;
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
            expanded: Some(Key(Digest([8; 32]))),
        };
        let front_bytes = [SOME, &[2; 32], ONE_ITEM, &message_bytes, &[1], SOME, &[8; 32]].concat();
        let pdb = Some(StoredPdb { hash: [1; 16], blob: Digest([9; 32]) });
        let product = Product { code: Digest([3; 32]), layout: Digest([4; 32]), size: 5, pdb };
        let back = BackRecord { product: Some(product), messages: Vec::new() };
        let back_bytes = [SOME, &[3; 32], &[4; 32], &[5], SOME, &[1; 16], &[9; 32], &[0]].concat();

        check_format(front.clone(), 3, &[&front_bytes]);
        check_format(back.clone(), 4, &[&back_bytes]);
        check_format(PathLists(vec![vec![ProjectPath::parse("a")]]), 1, &[ONE_ITEM, ONE_ITEM, &[1, b'a']]);
        let live = LiveRecord { intermediate: Digest([2; 32]), bodies: vec![[6; 16]] };
        check_format(live, 1, &[&[2; 32], ONE_ITEM, &[6; 16]]);
        check_format(BodyCheck { warnings: Some(Vec::new()) }, 2, &[SOME, &[0]]);
        check_format(LiveExpansions(vec![Key(Digest([8; 32]))]), 1, &[ONE_ITEM, &[8; 32]]);
        let dead_code = Some(DeadCodeDigests { live: [7; 32], bodies: vec![[6; 16]] });
        let dead_code_bytes = [SOME, &[7; 32], ONE_ITEM, &[6; 16]].concat();
        let expanded = ExpandedRecord {
            intermediate: Digest([2; 32]),
            messages: Vec::new(),
            is_inferred: true,
            dead_code: dead_code.clone(),
        };
        let expanded_bytes = [&[2; 32][..], &[0, 1], &dead_code_bytes].concat();
        check_format(expanded.clone(), 1, &[&expanded_bytes]);
        let entry = TeamRecord { front, back, dead_code, expanded: Some(expanded), cost: Some(Duration::new(8, 9)) };
        check_format(entry, 4, &[&front_bytes, &back_bytes, &dead_code_bytes, SOME, &expanded_bytes, SOME, &[8, 9]]);
    }
}
