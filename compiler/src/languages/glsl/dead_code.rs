//! Shows, without parsing a whole unit again, that an edit to a function that it never calls changes nothing.
//!
//! Two units give the same SPIR-V and no diagnostics if one of them does, and they differ only in bodies that are
//!
//! 1. **never called**: no name leads to them from `main` or from anything that is not surely a plain function;
//! 2. **inert**: made only of words that leave no trace in the module ([`Inertness`]); and
//! 3. **valid**: glslang accepts each, together with all that shares a name with it ([`DeadCode::check`]).
//!
//! Many variants give a function the same surroundings, so the third takes few compiles. Whatever is not
//! understood here counts as live, and is then parsed.

use std::ops::Range;

use super::declarations::{Declaration, Declarations, is_directive, macro_name};
use super::inertness::Inertness;
use super::unit::{UnitText, is_mark};
use crate::languages::dead_code::{DeclarationDigests, Excerpt};
use crate::languages::name::Name;

const BINDLESS_EXTENSION: &str = "GL_ARB_bindless_texture";

pub struct DeadCode<'a> {
    declarations: Declarations<'a>,
    /// The declarations that are never called and inert.
    inert: Vec<usize>,
    unit: &'a UnitText,
}

impl<'a> DeadCode<'a> {
    /// `None` if the unit has no such function, or has conditionals or macros that could hide its structure.
    pub fn find(unit: &'a UnitText) -> Option<Self> {
        // glslang follows what a `precise` value is made of through all functions, before it drops any. With bindless
        // textures, a sampler in any function changes how all are declared.
        if unit.code.contains("precise") || unit.defines.contains("precise") || unit.code.contains(BINDLESS_EXTENSION) {
            return None;
        }
        let declarations = Declarations::of(unit)?;
        let roots = declarations.all.iter().filter(|declaration| declaration.body.is_none());
        let live = declarations.reached(roots.flat_map(|declaration| declarations.words(declaration)).chain(["main"]));
        let inertness = Inertness::new(&declarations);
        let mut inert = Vec::new();
        for (index, declaration) in declarations.all.iter().enumerate() {
            let is_dead = declaration.body.is_some() && !live.declarations[index];
            if is_dead && inertness.is_inert(declaration) {
                inert.push(index);
            }
        }
        if inert.is_empty() {
            return None;
        }
        Some(Self { declarations, inert, unit })
    }

    pub fn digests(&self) -> DeclarationDigests {
        let Declarations { lines, define_count, all, .. } = &self.declarations;
        let mut live = blake3::Hasher::new();
        live.update(&self.unit.spacing).update(&define_count.to_le_bytes());
        let mut live_start = 0;
        let mut bodies = Vec::new();
        for &index in &self.inert {
            let declaration = &all[index];
            let body_start = declaration.body.unwrap_or(live_start);
            self.hash_lines(&mut live, live_start..body_start);
            let mut body = blake3::Hasher::new();
            self.hash_lines(&mut body, body_start..declaration.lines.end);
            bodies.push(*body.finalize().as_bytes().first_chunk().expect("a hash is longer"));
            live_start = declaration.lines.end;
        }
        self.hash_lines(&mut live, live_start..lines.len());
        DeclarationDigests { live: live.finalize().into(), dead: bodies }
    }

    /// A small unit that compiles cleanly only if the body at this place in [`DeclarationDigests::dead`] is valid.
    pub fn check(&self, body: usize) -> Excerpt {
        let Declarations { lines, define_count, all, .. } = &self.declarations;
        let is_kept = self.lines_needed_by(&all[self.inert[body]]);
        let text = |range: Range<usize>| {
            range.filter(|line| is_kept[*line]).flat_map(|line| [lines[line], "\n"]).collect::<String>()
        };
        // A `main` that a macro writes is no plain function, and may seem to declare a name that is needed.
        let mut declarers_of_main = self.declarations.declarers_of(Name::of("main")).iter();
        let has_main = declarers_of_main.any(|index| is_kept[all[*index].lines.start]);
        Excerpt {
            defines: text(0..*define_count),
            code: text(*define_count..is_kept.len()) + if has_main { "" } else { "void main() {}\n" },
        }
    }

    /// One flag for each line: what the function leads to, default precisions, and the directives that those depend on.
    fn lines_needed_by(&self, function: &Declaration) -> Vec<bool> {
        let declarations = &self.declarations;
        let sets_precision = |declaration: &&Declaration| {
            declaration.body.is_none() && declarations.expand(declarations.words(declaration)).contains(&"precision")
        };
        let precisions: Vec<&Declaration> = declarations.all.iter().filter(sets_precision).collect();
        let starts = precisions.iter().copied().chain([function]);
        let reached = declarations.reached(starts.flat_map(|declaration| declarations.words(declaration)));

        let is_needed_directive = |line: &str| match macro_name(line) {
            Some(name) => reached.names.contains(&Name::of(name)),
            None => is_directive(line) && !is_mark(line),
        };
        let mut is_needed: Vec<bool> = declarations.lines.iter().map(|line| is_needed_directive(line)).collect();
        let named = declarations.all.iter().zip(&reached.declarations).filter(|(_, is_reached)| **is_reached);
        for declaration in named.map(|(declaration, _)| declaration).chain(precisions) {
            for line in declaration.lines.clone() {
                let text = declarations.lines[line];
                is_needed[line] |= !is_directive(text) || is_mark(text);
            }
        }
        is_needed
    }

    fn hash_lines(&self, hasher: &mut blake3::Hasher, range: Range<usize>) {
        let Declarations { lines, define_count, .. } = &self.declarations;
        let in_code = range.start.saturating_sub(*define_count)..range.end.saturating_sub(*define_count);
        hasher.update(lines[range].join("\n").as_bytes()).update(b"\0");
        hasher.update(self.unit.code_spacing.get(in_code).unwrap_or_default());
    }
}
