//! Makes a unit of the pieces that a variant comes to, without those that glslang can't notice.

use std::collections::HashMap;

use nohash_hasher::{IntMap, IntSet};

use super::number::Demand;
use super::outline::{Macro, Outline, Span};
use super::unit::{Mark, Unit};
use crate::languages::name::{Name, POSITION_MACROS, can_be_pasted};
use crate::source::Included;

/// All that a walk has come to.
pub struct Walked<'a> {
    /// A file that is included twice is here twice.
    pub files: Vec<Included>,
    pub pieces: Vec<Piece<'a>>,
    /// Macros defined over an earlier definition. glslang compares the two, spacing and all.
    pub redefined: IntSet<Name>,
    /// Macros whose definitions glslang may refuse even if they are never used.
    pub judged: Vec<Name>,
    /// Code in an undecided branch opens or closes a parenthesis.
    pub may_miscount_parentheses: bool,
    /// The most that a literal can demand and be sure of.
    pub met_demand: Demand,
    defines: &'a Outline,
}

/// A stretch of a file that the variant comes to.
pub struct Piece<'a> {
    /// An index into the files read; `None` for the request's defines.
    pub file: Option<usize>,
    pub outline: &'a Outline,
    pub span: &'a Span,
    pub role: Role<'a>,
    /// Whether it is inside a conditional.
    pub is_guarded: bool,
}

#[derive(Clone, Copy)]
pub enum Role<'a> {
    Code,
    /// A directive of a conditional that glslang decides.
    Condition,
    /// A directive in which macros are not expanded.
    Setting,
    Define(&'a Macro),
    Undef(Name),
    /// The first directive after some code, whether or not it is kept for its own sake.
    Interruption {
        mark: Mark,
        may_be_in_arguments: bool,
    },
}

/// The macros that kept text can expand, and what any of them does.
#[derive(Default)]
struct Used {
    names: IntSet<Name>,
    pastes: bool,
    has_string: bool,
    is_unbalanced: bool,
}

impl<'a> Walked<'a> {
    pub fn new(defines: &'a Outline, met_demand: Demand) -> Self {
        Self {
            files: Vec::new(),
            pieces: Vec::new(),
            redefined: IntSet::default(),
            judged: Vec::new(),
            may_miscount_parentheses: false,
            met_demand,
            defines,
        }
    }

    /// `None` if positions could reach the code, or a macro makes a string of its argument.
    pub fn into_unit(mut self) -> Option<Unit> {
        let used = self.used_macros()?;
        if POSITION_MACROS.iter().any(|name| used.names.contains(&Name::of(name)) || (used.pastes && self.spells(name)))
        {
            return None;
        }
        let marks_every_directive = used.is_unbalanced || self.may_miscount_parentheses;
        self.pieces.retain(|piece| match piece.role {
            Role::Define(&Macro { name, .. }) | Role::Undef(name) => used.names.contains(&name),
            Role::Interruption { may_be_in_arguments, .. } => may_be_in_arguments || marks_every_directive,
            Role::Code | Role::Condition | Role::Setting => true,
        });
        let spacing = self.spacing_digest(&used);
        let repeats = self.repeated_readings();

        let mut unit = Unit::new(self.files);
        let mut is_guarded = false;
        let mut is_repeated = false;
        for piece in self.pieces {
            let Some(file) = piece.file else {
                unit.add_defines(&piece.outline.text[piece.span.bytes.clone()]);
                continue;
            };
            if is_repeated != repeats[file] {
                is_repeated = repeats[file];
                unit.add_mark(file, piece.span, if is_repeated { Mark::Repeated } else { Mark::Unrepeated });
            }
            if let Role::Interruption { mark, .. } = piece.role {
                unit.add_mark(file, piece.span, mark);
                continue;
            }
            // A number is checked where it is written, and a string where a macro puts it.
            let may_be_checked = piece.span.demand > self.met_demand || used.has_string;
            if may_be_checked && is_guarded != piece.is_guarded {
                is_guarded = piece.is_guarded;
                unit.add_mark(file, piece.span, if is_guarded { Mark::Guarded } else { Mark::Unguarded });
            }
            unit.add_code(file, piece.span);
        }
        Some(unit.finish(spacing, used.pastes))
    }

    /// `None` if one of them makes a string of its argument.
    fn used_macros(&self) -> Option<Used> {
        let position_macros = POSITION_MACROS.map(Name::of);
        let mut definitions: IntMap<Name, Vec<&Macro>> =
            position_macros.iter().map(|name| (*name, Vec::new())).collect();
        for piece in &self.pieces {
            if let Role::Define(definition) = piece.role {
                definitions.entry(definition.name).or_default().push(definition);
            }
        }
        let expanded = self.pieces.iter().filter(|piece| matches!(piece.role, Role::Code | Role::Condition));
        let mut pending: Vec<Name> = self.redefined.iter().chain(&self.judged).copied().collect();
        pending.extend(expanded.flat_map(|piece| &piece.span.names).filter(|name| definitions.contains_key(name)));

        let mut used = Used::default();
        while let Some(name) = pending.pop() {
            let Some(own_definitions) = definitions.get(&name) else { continue };
            if !used.names.insert(name) {
                continue;
            }
            for definition in own_definitions {
                if definition.stringifies {
                    return None;
                }
                pending.extend(&definition.span.names);
                if definition.pastes && !used.pastes {
                    // Pasting can spell any macro's name.
                    pending.extend(definitions.keys().filter(|name| !position_macros.contains(name)));
                }
                used.pastes |= definition.pastes;
                used.has_string |= definition.has_string;
                used.is_unbalanced |= definition.is_unbalanced;
            }
        }
        Some(used)
    }

    /// Whether names from the files could be pasted together into this one.
    fn spells(&self, name: &str) -> bool {
        let outlines = self.files.iter().filter_map(|file| Outline::of(&file.source)).chain([self.defines]);
        let fragments: Vec<&str> = outlines.flat_map(|outline| &outline.position_fragments).map(Box::as_ref).collect();
        can_be_pasted(name, |part| fragments.contains(&part))
    }

    fn spacing_digest(&self, used: &Used) -> [u8; 32] {
        let mut bytes = Vec::new();
        for piece in &self.pieces {
            let is_seen = match piece.role {
                Role::Define(definition) => used.pastes || self.redefined.contains(&definition.name),
                Role::Condition => used.pastes,
                Role::Code | Role::Setting | Role::Undef(_) | Role::Interruption { .. } => false,
            };
            if is_seen {
                let hashes = &piece.outline.spacing[piece.span.lines.clone()];
                bytes.extend(hashes.iter().flat_map(|hash| hash.to_le_bytes()));
            }
        }
        blake3::hash(&bytes).into()
    }

    /// For each of the files: whether an earlier reading of its path also has pieces.
    fn repeated_readings(&self) -> Vec<bool> {
        let mut first_readings = HashMap::new();
        let mut repeats = vec![false; self.files.len()];
        let files: Vec<usize> = self.pieces.iter().filter_map(|piece| piece.file).collect();
        for run in files.chunk_by(usize::eq) {
            let file = run[0];
            repeats[file] = *first_readings.entry(&self.files[file].path).or_insert(file) != file;
        }
        repeats
    }
}
