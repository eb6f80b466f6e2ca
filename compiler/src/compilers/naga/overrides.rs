//! A define sets the override of its name. In SPIR-V that fixes its value, and in WGSL it becomes its default.

use naga::back::PipelineConstants;
use naga::{Module, Override, Scalar, ScalarKind, TypeInner};
use wgsl_parse::lexer::Token;

use super::wesl::Linked;
use crate::Request;
use crate::languages::wgsl::overrides;
use crate::languages::wgsl::words::words;

/// The largest number that an `f16` holds.
const MAX_HALF: f64 = 65504.0;

struct Setting<'a> {
    constant: &'a Override,
    value: f64,
    /// What follows the override's name in a declaration that has this value.
    declaration: String,
}

/// naga can't make specialization constants, so each override takes its default, or one of these.
pub fn values(module: &Module, linked: &Linked, request: &Request) -> Result<PipelineConstants, String> {
    let settings = settings(module, linked, request)?.into_iter();
    Ok(settings.map(|setting| (overrides::key(setting.constant), setting.value)).collect())
}

/// The linked text with new defaults. `None` if no define names an override.
pub fn with_defaults(module: &Module, linked: &Linked, request: &Request) -> Result<Option<String>, String> {
    let settings = settings(module, linked, request)?;
    if settings.is_empty() {
        return Ok(None);
    }
    let mut text = linked.text.clone();
    let words = words(&linked.text);
    for (index, [keyword, name]) in words.array_windows().enumerate().rev() {
        let is_named = |setting: &&Setting| setting.constant.name.as_deref() == Some(&linked.text[name.bytes.clone()]);
        if keyword.token == Token::KwOverride
            && let Some(setting) = settings.iter().find(is_named)
            && let Some(end) = words[index..].iter().find(|word| word.token == Token::SymSemicolon)
        {
            text.replace_range(name.bytes.end..end.bytes.start, &setting.declaration);
        }
    }
    Ok(Some(text))
}

/// The name of an override that a define sets, in a text that naga can't read.
pub fn first_defined<'a>(linked: &'a Linked, request: &Request) -> Option<&'a str> {
    let words = words(&linked.text);
    let declarations = words.array_windows().filter(|[keyword, _]| keyword.token == Token::KwOverride);
    let mut names = declarations.map(|[_, name]| linked.declared_name(&linked.text[name.bytes.clone()]));
    names.find(|name| request.defines.contains_key(*name))
}

fn settings<'a>(module: &'a Module, linked: &Linked, request: &Request) -> Result<Vec<Setting<'a>>, String> {
    let mut settings = Vec::new();
    for (_, constant) in module.overrides.iter() {
        let Some(name) = constant.name.as_deref().map(|name| linked.declared_name(name)) else { continue };
        let Some(define) = request.defines.get(name) else { continue };
        let setting = number(define).and_then(|value| {
            let TypeInner::Scalar(scalar) = module.types[constant.ty].inner else { return None };
            Some(Setting { constant, value, declaration: declaration(scalar, value)? })
        });
        settings.push(setting.ok_or_else(|| format!("the override `{name}` can't take the value `{define}`"))?);
    }
    Ok(settings)
}

/// The value of a literal of WGSL.
fn number(literal: &str) -> Option<f64> {
    match (literal, literal.strip_prefix("0x")) {
        ("true", _) => Some(1.0),
        ("false", _) => Some(0.0),
        (_, Some(digits)) => u32::from_str_radix(digits.trim_end_matches(['u', 'i']), 16).ok().map(f64::from),
        (_, None) => literal.trim_end_matches(['u', 'i', 'f', 'h']).parse().ok(),
    }
}

/// `None` if the type can't hold the value. The type is spelt out, since it may have come from the old default.
fn declaration(scalar: Scalar, value: f64) -> Option<String> {
    let whole = value.trunc();
    let (letter, literal, fits) = match scalar.kind {
        ScalarKind::Bool => return Some(format!(": bool = {}", value != 0.0)),
        ScalarKind::Float if scalar.width == 2 => ('f', format!("{value:?}"), value.abs() <= MAX_HALF),
        ScalarKind::Float => ('f', format!("{value:?}"), scalar.width > 4 || (value as f32).is_finite()),
        ScalarKind::Uint => ('u', whole.to_string(), f64::from(whole as u32) == whole),
        _ => ('i', whole.to_string(), f64::from(whole as i32) == whole),
    };
    (fits && value.is_finite()).then(|| format!(": {letter}{} = {literal}", 8 * scalar.width))
}
