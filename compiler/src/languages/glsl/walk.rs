//! Follows one variant through includes and conditions.

use std::sync::Arc;

use nohash_hasher::IntMap;
use typed_arena::Arena;

use super::condition::{Meaning, Scope};
use super::number::Demand;
use super::outline::{self, Branch, Code, Header, Item, Macro, Outline, Span};
use super::selection::{Piece, Role, Walked};
use super::unit::{Mark, Unit};
use crate::languages::name::Name;
use crate::source::{Included, find_include, read_forced};
use crate::{Request, Source, Sources};

/// This runs with no time or memory limit around it, so larger inputs are left to a worker.
const MAX_STEPS: usize = 1 << 20;
const MAX_BYTES: usize = 32 << 20;
const MAX_INCLUDE_DEPTH: usize = 200;
/// glslang writes a header's path into a `#line` directive, and reads it back as a token.
const MAX_PATH_BYTES: usize = 1000;

/// The first versions that allow a `\` at the end of a line.
const CONTINUATION_VERSION: u32 = 420;
const CONTINUATION_VERSION_ES: u32 = 300;
/// The first versions that allow the suffix `f`.
const SUFFIX_VERSION: u32 = 120;
const SUFFIX_VERSION_ES: u32 = 300;
/// The first version that allows `#` and `##` in a macro. No ES does.
const PASTING_VERSION: u32 = 130;

/// How includes are found.
#[derive(Clone, Copy)]
pub struct IncludeRules {
    /// Whether `#include` works without the source asking for its extension.
    pub are_enabled: bool,
    /// A quoted header is looked for beside every file that leads to it, and not only beside the last.
    pub search_all_includers: bool,
}

impl IncludeRules {
    pub const USUAL: Self = Self { are_enabled: true, search_all_includers: false };

    /// How many of the including files have their folders searched, from the innermost one out.
    pub fn includers_searched(self, is_quoted: bool) -> usize {
        match (is_quoted, self.search_all_includers) {
            (false, _) => 0,
            (true, false) => 1,
            (true, true) => usize::MAX,
        }
    }
}

/// Whether a line is the directive that turns `#include` on.
pub fn enables_includes(line: &str) -> bool {
    let words = Vec::from_iter(line.trim().split([' ', ':']).filter(|word| !word.is_empty()));
    matches!(words[..], ["#extension", "GL_GOOGLE_include_directive", "enable" | "require"]) && line.contains(':')
}

/// `None` if positions could reach the code (`__LINE__`, `#line`), or if the source is at fault or unusual in a way
/// that glslang must judge.
pub fn slice(request: &Request, rules: IncludeRules, sources: &mut dyn Sources) -> Option<Unit> {
    let Ok(Some(root)) = sources.read(&request.source) else { return None };
    let forced = read_forced(request, sources).ok()?;
    let (number, es, assumed_version) = match Outline::of(&root)?.items.first()? {
        &Item::Version { number, es, .. } => (number, es, None),
        _ if root.text().contains("version") => return None,
        _ => (request.default_version?, false, request.default_version),
    };
    let defines = Outline::parse(&request.define_lines()).filter(|defines| !defines.continues_lines)?;
    let has_suffix = number >= if es { SUFFIX_VERSION_ES } else { SUFFIX_VERSION };
    let arena = Arena::new();
    let mut walk = Walk {
        request,
        rules,
        sources,
        arena: &arena,
        includers: Vec::new(),
        es,
        allows_continuation: number >= if es { CONTINUATION_VERSION_ES } else { CONTINUATION_VERSION },
        allows_pasting: !es && number >= PASTING_VERSION,
        walked: Walked::new(&defines, if has_suffix { Demand::Version } else { Demand::Nothing }),
        macros: IntMap::default(),
        undo: Vec::new(),
        open_parentheses: 0,
        ends_statement: true,
        follows_code: false,
        steps: 0,
        bytes: 0,
    };
    let start = Cursor { file: None, outline: &defines, include_depth: 0, conditionals: 0, undecided: false };
    walk.items(&defines.items, start)?;
    let cursor = walk.open(Included { path: request.source.clone(), source: root }, start)?;
    // A forced header is read as if the line after `#version` included it.
    let (version, rest) = cursor.outline.items.split_at(usize::from(assumed_version.is_none()));
    walk.items(version, cursor)?;
    let judged_before = walk.walked.judged.len();
    for header in forced {
        walk.file(header, Cursor { include_depth: 1, ..cursor })?;
        // No `#include` stands here that a mark could be put at.
        if walk.open_parentheses != 0 || !walk.ends_statement {
            return None;
        }
    }
    let judged_in_forced = walk.walked.judged.len() - judged_before;
    walk.items(rest, cursor)?;
    let unit = walk.walked.into_unit()?.with_forced_definitions(judged_in_forced);
    Some(unit.with_version(assumed_version).with_constants(&request.constants))
}

struct Walk<'a, 'r> {
    request: &'r Request,
    rules: IncludeRules,
    /// The files that are being read, outermost first.
    includers: Vec<usize>,
    sources: &'r mut dyn Sources,
    /// Keeps the files alive while pieces and macros point into their outlines.
    arena: &'a Arena<Arc<Source>>,
    es: bool,
    allows_continuation: bool,
    allows_pasting: bool,
    walked: Walked<'a>,
    macros: IntMap<Name, Meaning<'a>>,
    /// The earlier meaning of each macro changed inside an undecided branch.
    undo: Vec<(Name, Meaning<'a>)>,
    /// These three describe the code so far, in order to tell whether a macro may be looking for its arguments.
    open_parentheses: i32,
    ends_statement: bool,
    follows_code: bool,
    steps: usize,
    bytes: usize,
}

/// The file that the walk is in, and how it came there.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    file: Option<usize>,
    outline: &'a Outline,
    /// The includes that led here.
    include_depth: usize,
    /// The conditionals that led here.
    conditionals: usize,
    /// Inside a branch that glslang may or may not take.
    undecided: bool,
}

impl<'a> Walk<'a, '_> {
    fn file(&mut self, file: Included, from: Cursor<'a>) -> Option<()> {
        let cursor = self.open(file, from)?;
        self.items(&cursor.outline.items, cursor)?;
        self.includers.pop();
        Some(())
    }

    fn open(&mut self, file: Included, from: Cursor<'a>) -> Option<Cursor<'a>> {
        let outline = Outline::of(self.arena.alloc(file.source.clone()))?;
        let files = &mut self.walked.files;
        let is_within_limits = from.include_depth <= self.request.max_include_depth.min(MAX_INCLUDE_DEPTH)
            && from.conditionals <= outline::MAX_NESTING
            && files.len() <= self.request.max_includes
            // A unit keeps its offsets in 32 bits.
            && u32::try_from(outline.text.len()).is_ok();
        let has_plain_path = file.path.len() <= MAX_PATH_BYTES && !file.path.contains(['"', '\\', '\n', '\r']);
        if !is_within_limits || !has_plain_path || (outline.continues_lines && !self.allows_continuation) {
            return None;
        }
        files.push(file);
        self.includers.push(files.len() - 1);
        Some(Cursor { file: Some(files.len() - 1), outline, ..from })
    }

    fn items(&mut self, items: &'a [Item], cursor: Cursor<'a>) -> Option<()> {
        self.steps += items.len() + 1;
        for item in items {
            if self.steps >= MAX_STEPS || self.bytes >= MAX_BYTES {
                return None;
            }
            match item {
                Item::Code(code) => self.code(code, cursor),
                Item::Setting(span) => self.setting(span, cursor),
                Item::Version { span, .. } if cursor.include_depth == 0 => self.keep(span, Role::Setting, cursor),
                Item::Error(span) if cursor.undecided => self.keep_directive(span, Role::Setting, cursor),
                Item::Define(definition) => self.define(definition, cursor),
                Item::Undef(span, name) => {
                    self.set_macro(*name, Meaning::Undefined, cursor);
                    self.keep_directive(span, Role::Undef(*name), cursor);
                }
                Item::Include(span, header) => self.include(span, header, cursor)?,
                Item::Conditional { branches, endif } => self.conditional(branches, endif, cursor)?,
                Item::Version { .. } | Item::Error(_) | Item::Unsupported => return None,
            }
        }
        Some(())
    }

    fn code(&mut self, code: &'a Code, cursor: Cursor<'a>) {
        self.walked.may_miscount_parentheses |= cursor.undecided && code.opened != 0;
        self.open_parentheses = self.open_parentheses.saturating_add(code.opened);
        self.ends_statement = code.ends_statement;
        self.follows_code = true;
        self.keep(&code.span, Role::Code, cursor);
    }

    /// One that may turn includes off is not a setting, but is unsupported.
    fn setting(&mut self, span: &'a Span, cursor: Cursor<'a>) {
        self.rules.are_enabled |= !cursor.undecided && enables_includes(&cursor.outline.text[span.bytes.clone()]);
        self.keep_directive(span, Role::Setting, cursor);
    }

    fn define(&mut self, definition: &'a Macro, cursor: Cursor<'a>) {
        let earlier = self.set_macro(definition.name, Meaning::Defined(&definition.value), cursor);
        if !matches!(earlier, Meaning::Undefined) {
            self.walked.redefined.insert(definition.name);
        }
        let has_refused_operator = (definition.pastes || definition.stringifies) && !self.allows_pasting;
        let has_checked_literal = cursor.conditionals == 0 && definition.span.demand > self.walked.met_demand;
        if definition.is_reserved || has_refused_operator || has_checked_literal {
            self.walked.judged.push(definition.name);
        }
        self.keep_directive(&definition.span, Role::Define(definition), cursor);
    }

    fn include(&mut self, span: &'a Span, header: &Header, cursor: Cursor<'a>) -> Option<()> {
        if !self.rules.are_enabled {
            return None;
        }
        let includers = self.includers.iter().rev().map(|file| &self.walked.files[*file].path);
        let includers = includers.take(self.rules.includers_searched(header.is_quoted));
        let Ok(Some(file)) = find_include(self.request, self.sources, &header.name, includers) else { return None };
        self.pass_directive(span, cursor);
        self.file(file, Cursor { include_depth: cursor.include_depth + 1, ..cursor })?;
        // glslang ends each header with a `#line`.
        if std::mem::take(&mut self.follows_code) {
            self.interrupt(span, Mark::EndOfHeader, cursor);
        }
        Some(())
    }

    fn conditional(&mut self, branches: &'a [Branch], endif: &'a Span, cursor: Cursor<'a>) -> Option<()> {
        self.steps += branches.iter().map(|branch| 1 + branch.condition.len()).sum::<usize>();
        self.pass_directive(&branches[0].directive, cursor);
        let mut taken = None;
        for (index, branch) in branches.iter().enumerate() {
            let decision = if taken.is_some() { Some(false) } else { self.decide(branch) };
            match decision {
                Some(false) if branch.can_be_skipped => {}
                Some(false) => return None,
                Some(true) => taken = Some(index),
                None => return self.keep_conditional(branches, endif, cursor),
            }
        }
        if let Some(index) = taken {
            self.items(&branches[index].items, Cursor { conditionals: cursor.conditionals + 1, ..cursor })?;
            self.pass_directive(branches.get(index + 1).map_or(endif, |next| &next.directive), cursor);
        }
        Some(())
    }

    /// Keeps the conditional for glslang, with every branch that it might take.
    fn keep_conditional(&mut self, branches: &'a [Branch], endif: &'a Span, cursor: Cursor<'a>) -> Option<()> {
        if !branches.iter().all(|branch| branch.can_be_skipped) {
            return None;
        }
        let mut changed = Vec::new();
        for branch in branches {
            self.keep_directive(&branch.directive, Role::Condition, cursor);
            let decision = self.decide(branch);
            let undo_start = self.undo.len();
            if decision != Some(false) {
                self.items(&branch.items, Cursor { conditionals: cursor.conditionals + 1, undecided: true, ..cursor })?;
            }
            for (name, earlier) in self.undo.drain(undo_start..).rev() {
                self.macros.insert(name, earlier);
                changed.push(name);
            }
            if decision == Some(true) {
                break;
            }
        }
        self.keep_directive(endif, Role::Condition, cursor);
        for name in changed {
            self.set_macro(name, Meaning::Unknown, cursor);
        }
        Some(())
    }

    fn decide(&self, branch: &Branch) -> Option<bool> {
        let lookup = |name| self.macros.get(&name).copied().unwrap_or(Meaning::Undefined);
        Scope { lookup: &lookup, undefined_is_zero: !self.es }.decide(&branch.condition)
    }

    /// Returns the macro's earlier meaning.
    fn set_macro(&mut self, name: Name, meaning: Meaning<'a>, cursor: Cursor) -> Meaning<'a> {
        let earlier = self.macros.insert(name, meaning).unwrap_or(Meaning::Undefined);
        if cursor.undecided {
            self.undo.push((name, earlier));
        }
        earlier
    }

    /// glslang refuses a directive between a macro's name and the end of its arguments, so the first after any code is noted.
    fn pass_directive(&mut self, span: &'a Span, cursor: Cursor<'a>) {
        if std::mem::take(&mut self.follows_code) {
            self.interrupt(span, Mark::Directive, cursor);
        }
    }

    fn interrupt(&mut self, span: &'a Span, mark: Mark, cursor: Cursor<'a>) {
        let may_be_in_arguments = self.open_parentheses != 0 || !self.ends_statement;
        self.keep(span, Role::Interruption { mark, may_be_in_arguments }, cursor);
    }

    fn keep_directive(&mut self, span: &'a Span, role: Role<'a>, cursor: Cursor<'a>) {
        self.pass_directive(span, cursor);
        self.keep(span, role, cursor);
    }

    fn keep(&mut self, span: &'a Span, role: Role<'a>, cursor: Cursor<'a>) {
        self.bytes += span.bytes.len();
        let is_guarded = cursor.conditionals > 0;
        self.walked.pieces.push(Piece { file: cursor.file, outline: cursor.outline, span, role, is_guarded });
    }
}
