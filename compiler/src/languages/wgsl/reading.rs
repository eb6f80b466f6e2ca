//! Reads WGSL with naga, which knows less of the language than browsers do.

use std::error::Error;

use naga::valid::{
    Capabilities, Disalignment, FunctionError, GlobalVariableError, ModuleInfo, ValidationError, ValidationFlags,
    Validator,
};
use naga::{Module, Span};
use wgsl_parse::lexer::Token;

use super::alignment::Aligned;
use super::words::{Word, blank, extent, words};
use crate::message::with_causes;

/// What naga has whether it is asked for or not, though it refuses to be asked.
const IMPLIED: [&str; 1] = ["subgroups"];

/// How naga says that it lacks a part of the language.
const GAP_PHRASES: [&str; 4] =
    ["not yet supported", "not yet implemented", "Not implemented as constant expression", "assignments to swizzles"];

/// Built-in names that browsers have and naga lacks, apart from those that need a directive.
const NEWER_NAMES: [&str; 7] = [
    "subgroupElect",
    "global_invocation_index",
    "workgroup_index",
    "bufferView",
    "bufferArrayView",
    "bufferLength",
    "atomicStoreMax",
];

pub struct Fault {
    pub text: String,
    pub span: Span,
    /// It may be naga's ignorance, and no fault of the source.
    pub is_gap: bool,
    /// `None` if the text could not be parsed.
    invalid: Option<Box<ValidationError>>,
}

impl Fault {
    /// The validator's error, and then each of its causes.
    pub fn causes(&self) -> impl Iterator<Item = &(dyn Error + 'static)> {
        std::iter::successors(self.invalid.as_deref().map(|error| error as &dyn Error), |&error| error.source())
    }
}

pub struct Checked {
    pub module: Module,
    pub info: ModuleInfo,
    /// What the module's spans point into.
    pub text: String,
}

/// A fault's span is in `text`.
pub fn check(text: &str, capabilities: Capabilities) -> Result<Checked, Fault> {
    let readable = Readable::new(text);
    let doubt = |fault: Fault| Fault { is_gap: fault.is_gap || readable.asks_for_unknown, ..fault };
    let module = parse(&readable.text).map_err(doubt)?;
    let Some(aligned) = Aligned::new(&readable.text, &module) else {
        let info = validate(&module, capabilities).map_err(doubt)?;
        return Ok(Checked { module, info, text: text.to_owned() });
    };
    let in_original = |fault: Fault| doubt(Fault { span: aligned.original_span(fault.span), ..fault });
    let module = parse(&aligned.text).map_err(in_original)?;
    let info = validate(&module, capabilities).map_err(in_original)?;
    Ok(Checked { module, info, text: aligned.text })
}

/// The declarations alone, with every function empty. `None` if not even these can be read.
pub fn declarations(text: &str) -> Option<Module> {
    let mut text = Readable::new(text).text;
    let words = words(&text);
    let mut depth = 0usize;
    // Of the function that is being passed over.
    let mut start = None;
    let mut is_entry_point = false;
    let mut last_end = 0;
    for (index, word) in words.iter().enumerate() {
        let follows_at = index > 0 && words[index - 1].token == Token::SymAttr;
        match &word.token {
            Token::Ident(name) if depth == 0 && follows_at => {
                is_entry_point |= matches!(name.as_str(), "vertex" | "fragment" | "compute");
            }
            Token::KwFn if depth == 0 && !is_entry_point => start = Some(last_end),
            Token::SymBraceLeft => {
                if depth == 0 && is_entry_point {
                    start = Some(word.bytes.end);
                }
                depth += 1;
            }
            Token::SymBraceRight if depth > 1 => depth -= 1,
            Token::SymBraceRight | Token::SymSemicolon if word.token == Token::SymBraceRight || depth == 0 => {
                let end = if is_entry_point { word.bytes.start } else { word.bytes.end };
                if let Some(start) = start.take() {
                    blank(&mut text, start..end);
                }
                depth = 0;
                is_entry_point = false;
                last_end = word.bytes.end;
            }
            _ => {}
        }
    }
    let module = parse(&text).ok()?;
    Aligned::new(&text, &module).map_or(Some(module), |aligned| parse(&aligned.text).ok())
}

pub fn validate(module: &Module, capabilities: Capabilities) -> Result<ModuleInfo, Fault> {
    Validator::new(ValidationFlags::all(), capabilities).validate(module).map_err(|error| {
        let is_gap = match error.as_inner() {
            ValidationError::Function { source, .. } => {
                matches!(source, FunctionError::InvalidArgumentPointerSpace { .. })
            }
            // Browsers with `uniform_buffer_standard_layout` take this, and need not be asked to.
            ValidationError::GlobalVariable {
                source: GlobalVariableError::Alignment(naga::AddressSpace::Uniform, _, why),
                ..
            } => !matches!(why, Disalignment::NonHostShareable | Disalignment::UnsizedMember { .. }),
            _ => false,
        };
        let span = error.spans().last().map_or_else(Span::default, |(span, _)| *span);
        Fault { text: with_causes(error.as_inner()), span, is_gap, invalid: Some(error.as_inner().clone().into()) }
    })
}

fn parse(text: &str) -> Result<Module, Fault> {
    naga::front::wgsl::parse_str(text).map_err(|error| {
        let (span, label) = error.labels().next().unwrap_or_default();
        let mut parts = vec![error.message()];
        if !error.message().contains(label) {
            parts.push(label);
        }
        parts.extend(error.notes());
        let message = parts.join("; ");
        let culprit = span.to_range().and_then(|range| text.get(range)).unwrap_or_default();
        let is_gap = GAP_PHRASES.iter().any(|phrase| message.contains(phrase)) || NEWER_NAMES.contains(&culprit);
        Fault { text: message, span, is_gap, invalid: None }
    })
}

/// A text without the directives and attributes that naga refuses, and that change no code. Nothing else has moved.
struct Readable {
    text: String,
    /// A directive names an extension that naga lacks, so none of its complaints can be trusted.
    asks_for_unknown: bool,
}

impl Readable {
    fn new(text: &str) -> Self {
        let mut readable = Self { text: text.to_owned(), asks_for_unknown: false };
        if !["enable", "requires", "diagnostic"].iter().any(|word| text.contains(word)) {
            return readable;
        }
        let words = words(text);
        for (index, word) in words.iter().enumerate() {
            let rest = &words[index..];
            let until = |last: Token| rest.iter().position(|word| word.token == last).map(|end| &rest[..=end]);
            let spelling = |word: &Word| &text[word.bytes.clone()];
            if matches!(word.token, Token::KwEnable | Token::KwRequires)
                && let Some(directive) = until(Token::SymSemicolon)
            {
                readable.drop_unknown_extensions(text, directive);
            } else if word.token == Token::SymAttr
                && rest.get(1).map(spelling) == Some("diagnostic")
                && let Some(attribute) = until(Token::SymParenRight)
                && is_inside_braces(&words[..index])
            {
                blank(&mut readable.text, extent(attribute));
            }
        }
        readable
    }

    fn drop_unknown_extensions(&mut self, text: &str, directive: &[Word]) {
        let keyword = &text[directive[0].bytes.clone()];
        let names = directive[1..].iter().filter(|word| matches!(word.token, Token::Ident(_)));
        let (known, unknown): (Vec<&str>, Vec<&str>) = names
            .map(|word| &text[word.bytes.clone()])
            .partition(|name| naga::front::wgsl::parse_str(&format!("{keyword} {name};")).is_ok());
        if unknown.is_empty() {
            return;
        }
        self.asks_for_unknown |= unknown.iter().any(|name| !IMPLIED.contains(name));
        let bytes = extent(directive);
        blank(&mut self.text, bytes.clone());
        if !known.is_empty() {
            let shorter = format!("{keyword} {};", known.join(","));
            self.text.replace_range(bytes.start..bytes.start + shorter.len(), &shorter);
        }
    }
}

fn is_inside_braces(before: &[Word]) -> bool {
    let count = |token: Token| before.iter().filter(|word| word.token == token).count();
    count(Token::SymBraceLeft) > count(Token::SymBraceRight)
}
