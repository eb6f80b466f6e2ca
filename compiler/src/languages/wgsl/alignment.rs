//! In WGSL, a member's `@align` raises the alignment of its struct. naga forgets that where the struct is itself a member.

use std::collections::HashMap;

use naga::proc::Layouter;
use naga::{Handle, Module, Span, Type, TypeInner};
use wgsl_parse::lexer::Token;

use super::words::{Word, extent, length_until, words};

/// A text in which each member that is such a struct has an `@align` of its own.
pub struct Aligned {
    pub text: String,
    /// Where in the original each attribute went in, and its length.
    insertions: Vec<(usize, usize)>,
}

/// A member as it is written.
struct WrittenMember<'a> {
    name_start: usize,
    /// The expression of its `@align`.
    align: Option<&'a str>,
}

impl Aligned {
    /// `module` is what naga has made of `text`. `None` if that is right.
    pub fn new(text: &str, module: &Module) -> Option<Self> {
        if !text.contains("align") {
            return None;
        }
        let structs = written_structs(text);
        let mut layouter = Layouter::default();
        layouter.update(module.to_ctx()).ok()?;
        // The alignment of each type that has an `@align` inside. A type comes after its parts.
        let mut raised: HashMap<Handle<Type>, String> = HashMap::new();
        let mut attributes = Vec::new();
        for (handle, ty) in module.types.iter() {
            let mut terms = Vec::new();
            match &ty.inner {
                TypeInner::Array { base, .. } => terms.extend(raised.get(base).cloned()),
                TypeInner::Struct { members, .. } => {
                    let written = ty.name.as_deref().and_then(|name| structs.get(name));
                    for (member, written) in members.iter().zip(written.into_iter().flatten()) {
                        let inherited = raised.get(&member.ty).filter(|_| written.align.is_none());
                        attributes
                            .extend(inherited.map(|alignment| (written.name_start, format!("@align({alignment}) "))));
                        terms.extend(written.align.map(|own| format!("u32({own})")).or(inherited.cloned()));
                    }
                }
                _ => {}
            }
            terms.sort();
            terms.dedup();
            if !terms.is_empty() {
                let natural = format!("{}u", layouter[handle].alignment);
                raised.insert(handle, terms.iter().fold(natural, |most, term| format!("max({most}, {term})")));
            }
        }
        attributes.sort();
        let mut aligned = text.to_owned();
        for (start, attribute) in attributes.iter().rev() {
            aligned.insert_str(*start, attribute);
        }
        let insertions = Vec::from_iter(attributes.iter().map(|(start, attribute)| (*start, attribute.len())));
        if insertions.is_empty() { None } else { Some(Self { text: aligned, insertions }) }
    }

    pub fn original_span(&self, span: Span) -> Span {
        let original = |mut offset: usize| {
            for &(start, length) in &self.insertions {
                offset -= offset.saturating_sub(start).min(length);
            }
            offset as u32
        };
        span.to_range().map_or(span, |range| Span::new(original(range.start), original(range.end)))
    }
}

fn written_structs(text: &str) -> HashMap<&str, Vec<WrittenMember<'_>>> {
    let words = words(text);
    let mut structs = HashMap::new();
    for (index, word) in words.iter().enumerate() {
        if word.token == Token::KwStruct
            && let [_, name, rest @ ..] = &words[index..]
            && let Some(length) = length_until(rest, Token::SymBraceRight)
        {
            structs.insert(&text[name.bytes.clone()], written_members(text, &rest[..length]));
        }
    }
    structs
}

fn written_members<'a>(text: &'a str, body: &[Word]) -> Vec<WrittenMember<'a>> {
    let mut members = Vec::new();
    let mut align = None;
    for index in 0..body.len() {
        match &body[index..] {
            [at, name, rest @ ..] if at.token == Token::SymAttr && &text[name.bytes.clone()] == "align" => {
                let bracketed = length_until(rest, Token::SymParenRight).map(|length| &text[extent(&rest[..length])]);
                align = bracketed.and_then(|whole| whole.strip_prefix('(')?.strip_suffix(')'));
            }
            [name, colon, ..] if colon.token == Token::SymColon => {
                members.push(WrittenMember { name_start: name.bytes.start, align: align.take() });
            }
            _ => {}
        }
    }
    members
}
