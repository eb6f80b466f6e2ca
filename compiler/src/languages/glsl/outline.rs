//! One file as a tree of code and directives, shared by every variant that reads it.

use std::ops::Range;

use super::condition::Term;
use super::lexer::Position;
use super::number::Demand;
use crate::languages::name::Name;

/// Half of glslang's limit on conditionals. The other half is for those around a file's `#include`.
pub const MAX_NESTING: usize = 32;

#[derive(Default)]
pub struct Outline {
    /// The file without comments or spacing: one line for each directive, and for each token outside them.
    pub text: String,
    /// Where each line of `text` came from.
    pub positions: Vec<Position>,
    /// For each line of `text`, a hash of which of its tokens follow a space. Pasting and redefinitions can see that.
    pub spacing: Vec<u32>,
    pub items: Vec<Item>,
    /// The includes of all branches.
    pub headers: Vec<Header>,
    /// The names in it that could be pasted into `__LINE__` or `__FILE__`.
    pub position_fragments: Vec<Box<str>>,
    /// Whether any branch has a `#pragma shader_stage`.
    pub may_name_stage: bool,
    pub continues_lines: bool,
    pub digest: [u8; 32],
}

/// Whole lines of [`Outline::text`].
pub struct Span {
    pub bytes: Range<usize>,
    pub lines: Range<usize>,
    /// The identifiers in it, once each.
    pub names: Box<[Name]>,
    /// The most that any of its literals demands.
    pub demand: Demand,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Header {
    pub name: String,
    pub is_quoted: bool,
}

pub enum Item {
    Code(Code),
    /// `#extension`, `#pragma`, or a `#` alone.
    Setting(Span),
    Version {
        span: Span,
        number: u32,
        es: bool,
    },
    Define(Macro),
    Undef(Span, Name),
    Include(Span, Header),
    Conditional {
        branches: Vec<Branch>,
        endif: Span,
    },
    Error(Span),
    /// Something that only glslang can judge, should a variant come to it.
    Unsupported,
}

/// All the tokens between two directives.
pub struct Code {
    pub span: Span,
    /// How many more parentheses it opens than it closes.
    pub opened: i32,
    /// Whether its last token is one that no macro can take arguments after.
    pub ends_statement: bool,
}

pub struct Branch {
    pub directive: Span,
    pub condition: Vec<Term>,
    pub items: Vec<Item>,
    /// False if glslang might complain even while it skips the branch.
    pub can_be_skipped: bool,
}

pub struct Macro {
    pub span: Span,
    pub name: Name,
    /// What it expands to in a condition.
    pub value: Vec<Term>,
    /// glslang has something to say about the definition itself, used or not.
    pub is_reserved: bool,
    pub pastes: bool,
    pub stringifies: bool,
    pub has_string: bool,
    /// Whether it may leave the arguments of another macro open, or close them.
    pub is_unbalanced: bool,
}
