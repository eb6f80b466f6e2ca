//! Follows one variant through includes and conditions.

use std::sync::Arc;

use nohash_hasher::{IntMap, IntSet};
use typed_arena::Arena;

use super::unit::Unit;
use crate::scan::condition::{Meaning, Scope};
use crate::scan::outline::{Branch, Item, Macro, Name, Outline, Span};
use crate::source::{Included, find_include};
use crate::{Request, Source, Sources};

/// This runs with no time or memory limit around it, so larger inputs are left to a worker.
const MAX_STEPS: usize = 1 << 20;
const MAX_BYTES: usize = 32 << 20;
const MAX_NESTING: usize = 256;

/// The first versions that allow a `\` at the end of a line.
const CONTINUATION_VERSION: u32 = 420;
const CONTINUATION_VERSION_ES: u32 = 300;

const POSITION_MACROS: [Name; 2] = [Name::constant("__LINE__"), Name::constant("__FILE__")];

/// A stretch of a file that the variant comes to.
struct Piece<'a> {
    /// An index into the files read; `None` for the request's defines.
    file: Option<usize>,
    outline: &'a Outline,
    span: &'a Span,
    role: Role<'a>,
}

#[derive(Clone, Copy)]
enum Role<'a> {
    Code,
    /// A directive of a conditional that glslang decides.
    Condition,
    /// A directive in which macros are not expanded.
    Setting,
    Define(&'a Macro),
    Undef(Name),
}

/// `None` if positions could reach the code (`__LINE__`, `#line`), or if the source is at fault or unusual in a way
/// that glslang must judge.
pub fn slice(request: &Request, sources: &mut dyn Sources) -> Option<Unit> {
    let Ok(Some(root)) = sources.read(&request.source) else { return None };
    let Some(&Item::Version { number, es, .. }) = root.outline()?.items.first() else { return None };
    let defines = Outline::parse(&request.define_lines())?;
    let arena = Arena::new();
    let mut walk = Walk {
        request,
        sources,
        arena: &arena,
        es,
        allows_continuation: number >= if es { CONTINUATION_VERSION_ES } else { CONTINUATION_VERSION },
        files: Vec::new(),
        pieces: Vec::new(),
        macros: IntMap::default(),
        redefined: Vec::new(),
        undo: Vec::new(),
        steps: 0,
        bytes: 0,
    };
    let start = Place { file: None, outline: &defines, include_depth: 0, nesting: 0, undecided: false };
    walk.items(&defines.items, start)?;
    walk.file(Included { path: request.source.clone(), source: root }, start)?;

    let pieces = without_unused_macros(walk.pieces, walk.redefined)?;
    let mut unit = Unit::new(walk.files);
    for piece in pieces {
        match piece.file {
            Some(file) => unit.add_code(file, piece.span),
            None => unit.add_defines(&piece.outline.text[piece.span.bytes.clone()]),
        }
    }
    Some(unit.finish())
}

struct Walk<'a, 'r> {
    request: &'r Request,
    sources: &'r mut dyn Sources,
    /// Keeps the files alive while pieces and macros point into their outlines.
    arena: &'a Arena<Arc<Source>>,
    es: bool,
    allows_continuation: bool,
    files: Vec<Included>,
    pieces: Vec<Piece<'a>>,
    macros: IntMap<Name, Meaning<'a>>,
    /// Macros defined over an earlier definition, which may be an error even if they are never used.
    redefined: Vec<Name>,
    /// The earlier meaning of each macro changed inside an undecided branch.
    undo: Vec<(Name, Meaning<'a>)>,
    steps: usize,
    bytes: usize,
}

#[derive(Clone, Copy)]
struct Place<'a> {
    file: Option<usize>,
    outline: &'a Outline,
    /// The includes that led here.
    include_depth: usize,
    /// The includes and conditionals that led here.
    nesting: usize,
    /// Inside a branch that glslang may or may not take.
    undecided: bool,
}

impl<'a> Walk<'a, '_> {
    fn file(&mut self, file: Included, from: Place<'a>) -> Option<()> {
        let outline = self.arena.alloc(file.source.clone()).outline()?;
        if from.include_depth > self.request.max_include_depth || self.files.len() > self.request.max_includes {
            return None;
        }
        // A unit keeps its offsets in 32 bits.
        if u32::try_from(outline.text.len()).is_err() {
            return None;
        }
        if outline.continues_lines && !self.allows_continuation {
            return None;
        }
        self.files.push(file);
        self.items(&outline.items, Place { file: Some(self.files.len() - 1), outline, ..from })
    }

    fn items(&mut self, items: &'a [Item], place: Place<'a>) -> Option<()> {
        self.steps += items.len() + 1;
        if self.bytes >= MAX_BYTES || place.nesting >= MAX_NESTING {
            return None;
        }
        let place = Place { nesting: place.nesting + 1, ..place };
        for item in items {
            if self.steps >= MAX_STEPS {
                return None;
            }
            match item {
                Item::Code(span) => self.keep(span, Role::Code, place),
                Item::Setting(span) => self.keep(span, Role::Setting, place),
                Item::Version { span, .. } if place.include_depth == 0 => self.keep(span, Role::Setting, place),
                Item::Error(span) if place.undecided => self.keep(span, Role::Setting, place),
                Item::Define(definition) => self.define(definition, place),
                Item::Undef(span, name) => {
                    self.set_macro(*name, Meaning::Undefined, place);
                    self.keep(span, Role::Undef(*name), place);
                }
                Item::Include { header, quoted } => self.include(header, *quoted, place)?,
                Item::Conditional { branches, endif } => self.conditional(branches, endif, place)?,
                Item::Version { .. } | Item::Error(_) | Item::Unsupported => return None,
            }
        }
        Some(())
    }

    fn define(&mut self, definition: &'a Macro, place: Place<'a>) {
        let earlier = self.set_macro(definition.name, Meaning::Defined(&definition.value), place);
        if definition.is_reserved || !matches!(earlier, Meaning::Undefined) {
            self.redefined.push(definition.name);
        }
        self.keep(&definition.span, Role::Define(definition), place);
    }

    fn include(&mut self, header: &str, quoted: bool, place: Place<'a>) -> Option<()> {
        let includer = match place.file {
            Some(file) if quoted => Some(&self.files[file].path),
            _ => None,
        };
        let Ok(Some(file)) = find_include(self.request, self.sources, header, includer) else { return None };
        self.file(file, Place { include_depth: place.include_depth + 1, ..place })
    }

    fn conditional(&mut self, branches: &'a [Branch], endif: &'a Span, place: Place<'a>) -> Option<()> {
        self.steps += branches.iter().map(|branch| 1 + branch.condition.len()).sum::<usize>();
        for branch in branches {
            match self.decide(branch) {
                Some(false) => {}
                Some(true) => return self.items(&branch.items, place),
                None => return self.keep_conditional(branches, endif, place),
            }
        }
        Some(())
    }

    /// Keeps the conditional for glslang, with every branch that it might take.
    fn keep_conditional(&mut self, branches: &'a [Branch], endif: &'a Span, place: Place<'a>) -> Option<()> {
        let mut changed = Vec::new();
        for branch in branches {
            self.keep(&branch.directive, Role::Condition, place);
            let decision = self.decide(branch);
            let undo_start = self.undo.len();
            if decision != Some(false) {
                self.items(&branch.items, Place { undecided: true, ..place })?;
            }
            for (name, earlier) in self.undo.drain(undo_start..).rev() {
                self.macros.insert(name, earlier);
                changed.push(name);
            }
            if decision == Some(true) {
                break;
            }
        }
        self.keep(endif, Role::Condition, place);
        for name in changed {
            self.set_macro(name, Meaning::Unknown, place);
        }
        Some(())
    }

    fn decide(&self, branch: &Branch) -> Option<bool> {
        let lookup = |name| self.macros.get(&name).copied().unwrap_or(Meaning::Undefined);
        Scope { lookup: &lookup, undefined_is_zero: !self.es }.decide(&branch.condition)
    }

    /// Returns the macro's earlier meaning.
    fn set_macro(&mut self, name: Name, meaning: Meaning<'a>, place: Place) -> Meaning<'a> {
        let earlier = self.macros.insert(name, meaning).unwrap_or(Meaning::Undefined);
        if place.undecided {
            self.undo.push((name, earlier));
        }
        earlier
    }

    fn keep(&mut self, span: &'a Span, role: Role<'a>, place: Place<'a>) {
        self.bytes += span.bytes.len();
        self.pieces.push(Piece { file: place.file, outline: place.outline, span, role });
    }
}

/// Drops the macros that no kept text can expand. `None` if positions or spacing could reach the code.
fn without_unused_macros(mut pieces: Vec<Piece>, redefined: Vec<Name>) -> Option<Vec<Piece>> {
    let used = used_macros(&pieces, redefined)?;
    if POSITION_MACROS.iter().any(|name| used.contains(name)) {
        return None;
    }
    pieces.retain(|piece| match piece.role {
        Role::Define(&Macro { name, .. }) | Role::Undef(name) => used.contains(&name),
        _ => true,
    });
    Some(pieces)
}

/// The `redefined` macros, and all that they or the pieces can expand. `None` if one of them stringifies.
fn used_macros(pieces: &[Piece], redefined: Vec<Name>) -> Option<IntSet<Name>> {
    let mut definitions: IntMap<Name, Vec<&Macro>> = POSITION_MACROS.iter().map(|name| (*name, Vec::new())).collect();
    for piece in pieces {
        if let Role::Define(definition) = piece.role {
            definitions.entry(definition.name).or_default().push(definition);
        }
    }
    let expanded = pieces.iter().filter(|piece| matches!(piece.role, Role::Code | Role::Condition));
    let mut pending = redefined;
    pending.extend(expanded.flat_map(|piece| &piece.span.names).filter(|name| definitions.contains_key(name)));

    let mut used = IntSet::default();
    let mut has_met_pasting = false;
    while let Some(name) = pending.pop() {
        let Some(own_definitions) = definitions.get(&name) else { continue };
        if !used.insert(name) {
            continue;
        }
        for definition in own_definitions {
            if definition.stringifies {
                return None;
            }
            pending.extend(&definition.span.names);
            if definition.pastes && !has_met_pasting {
                has_met_pasting = true;
                // Pasting can spell any macro's name.
                pending.extend(definitions.keys().filter(|name| !POSITION_MACROS.contains(name)));
            }
        }
    }
    Some(used)
}
