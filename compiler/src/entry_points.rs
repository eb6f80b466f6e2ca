//! Finds the entry points that a source declares, without compiling it.

use std::collections::{BTreeMap, HashMap};

use crate::preprocess::Name;
use crate::preprocess::condition::{MAX_TERMS, Meaning, Scope, Term};
use crate::preprocess::lexer::{Kind, Token, lex};
use crate::{Language, Source, Stage};

/// No list of generic parameters is longer. Looking further would make the scan quadratic.
const MAX_LOOKAHEAD: usize = 128;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EntryPoint {
    pub name: String,
    pub stage: Stage,
    /// From WESL's `@if`; empty if there is none.
    condition: Vec<Term>,
}

impl EntryPoint {
    pub fn new(name: &str, stage: Stage) -> Self {
        Self { name: name.to_owned(), stage, condition: Vec::new() }
    }

    pub fn is_conditional(&self) -> bool {
        !self.condition.is_empty()
    }

    /// False if `@if` removes it. A condition that makes no sense is left for the compiler to report.
    pub fn exists_with(&self, defines: &BTreeMap<String, String>) -> bool {
        let enabled = defines.iter().filter(|(_, value)| is_enabled(value)).map(|(name, _)| name.as_str());
        let enabled: Vec<Name> = enabled.chain(["true"]).map(Name::of).collect();
        let lookup =
            |name| if enabled.contains(&name) { Meaning::Defined(&[Term::Number(1)]) } else { Meaning::Undefined };
        Scope { lookup: &lookup, undefined_is_zero: true }.decide(&self.condition).unwrap_or(true)
    }
}

/// Whether a define with this value turns a WESL feature on.
pub(crate) fn is_enabled(value: &str) -> bool {
    !matches!(value, "0" | "false")
}

/// Those that attributes mark; for GLSL, `main` if `#pragma shader_stage(...)` names its stage, as in glslc.
pub fn entry_points(language: Language, source: &Source) -> Vec<EntryPoint> {
    if language == Language::Glsl && !source.text().contains("shader_stage") {
        return Vec::new();
    }
    let tokens = tokens(source);
    let found = match language {
        Language::Glsl => glsl(&tokens),
        Language::Hlsl | Language::Slang => hlsl(&tokens),
        Language::Wgsl => wgsl(&tokens),
    };
    // Two branches of a conditional may each define it.
    let (mut merged, mut positions) = (Vec::<EntryPoint>::new(), HashMap::new());
    for entry in found {
        let position = *positions.entry(entry.name.clone()).or_insert(merged.len());
        match merged.get_mut(position) {
            Some(earlier) if earlier.is_conditional() => {
                earlier.condition = combine(&earlier.condition, *b"||", &entry.condition)
            }
            Some(_) => {}
            None => merged.push(entry),
        }
    }
    merged
}

/// Empty if the source can't be lexed, which its compiler will explain.
pub(crate) fn tokens(source: &Source) -> Vec<Token<'_>> {
    lex(source.text()).map(|lexed| lexed.tokens).unwrap_or_default()
}

/// The tokens inside the brackets that `tokens` starts with, and those after them.
pub(crate) fn bracketed<'t, 'a>(tokens: &'t [Token<'a>]) -> (&'t [Token<'a>], &'t [Token<'a>]) {
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate() {
        depth += i32::from(matches!(token.text, "(" | "[" | "{")) - i32::from(matches!(token.text, ")" | "]" | "}"));
        if depth <= 0 {
            return (&tokens[1.min(index)..index], &tokens[index + 1..]);
        }
    }
    (&[], &[])
}

fn glsl(tokens: &[Token]) -> Vec<EntryPoint> {
    let pragmas = tokens
        .array_windows()
        .filter(|[hash, a, b, _, _]| [hash.text, a.text, b.text] == ["#", "pragma", "shader_stage"]);
    pragmas.filter_map(|[.., stage]| Some(EntryPoint::new("main", Stage::from_name(stage.text)?))).collect()
}

fn hlsl(mut rest: &[Token]) -> Vec<EntryPoint> {
    let (mut found, mut stage) = (Vec::new(), None);
    while let [first, after @ ..] = rest {
        rest = match (first.text, stage, after) {
            ("[", ..) => {
                let (attribute, after) = bracketed(rest);
                for [name, _, argument] in attribute.array_windows() {
                    stage = match name.text {
                        "shader" => Stage::from_name(argument.text.trim_matches('"')),
                        "numthreads" => stage.or(Some(Stage::Compute)),
                        _ => stage,
                    };
                }
                after
            }
            ("<", Some(_), _) => {
                &after[after.iter().take(MAX_LOOKAHEAD).position(|token| token.text.starts_with('>')).unwrap_or(0)..]
            }
            (name, Some(known), [next, ..])
                if first.kind == Kind::Name && (next.text == "(" || is_generic_function(after)) =>
            {
                found.push(EntryPoint::new(name, known));
                stage = None;
                after
            }
            _ => after,
        };
    }
    found
}

/// `<...>(` rather than the arguments of a generic return type.
fn is_generic_function(tokens: &[Token]) -> bool {
    if tokens.first().is_none_or(|first| first.text != "<") {
        return false;
    }
    let open = tokens.iter().take(MAX_LOOKAHEAD).position(|token| token.text == "(").unwrap_or(0);
    tokens[..open].iter().filter(|token| token.text == "<").count()
        == tokens[..open].iter().map(|token| token.text.matches('>').count()).sum::<usize>()
        && tokens[..open].last().is_some_and(|last| last.text.ends_with('>'))
        && tokens[..open].array_windows().all(|[a, b]| !(a.text == ">" && b.kind == Kind::Name))
}

fn wgsl(mut rest: &[Token]) -> Vec<EntryPoint> {
    let mut found = Vec::new();
    // `untaken` holds if no earlier branch of the current `@if` chain does.
    let (mut stage, mut condition, mut untaken) = (None, Vec::new(), Vec::new());
    while let [first, after @ ..] = rest {
        rest = match (first.text, after) {
            ("@", [word, arguments @ ..]) if matches!(word.text, "if" | "elif") => {
                let (own, after) = bracketed(arguments);
                let (own, earlier) =
                    (Vec::from_iter(own.iter().map(Term::of)), if word.text == "if" { &[][..] } else { &untaken });
                condition = combine(earlier, *b"&&", &own);
                untaken = combine(earlier, *b"&&", &[&[Term::NOT, Term::OPEN], &own[..], &[Term::CLOSE]].concat());
                after
            }
            ("@", [word, after @ ..]) => {
                match word.text {
                    "else" => condition = untaken.clone(),
                    "vertex" | "fragment" | "compute" | "task" | "mesh" => stage = Stage::from_name(word.text),
                    _ => {}
                }
                after
            }
            ("fn", [name, after @ ..]) => {
                found.extend(
                    stage
                        .take()
                        .map(|stage| EntryPoint { condition: condition.clone(), ..EntryPoint::new(name.text, stage) }),
                );
                after
            }
            ("(", _) => bracketed(rest).1,
            ("{" | ";", _) => {
                condition.clear();
                bracketed(rest).1
            }
            _ => after,
        };
    }
    found
}

/// An empty condition is true.
fn combine(left: &[Term], operator: [u8; 2], right: &[Term]) -> Vec<Term> {
    if left.len() + right.len() > MAX_TERMS {
        return vec![Term::Opaque];
    }
    let operand = |terms: &[Term]| {
        [&[Term::OPEN][..], if terms.is_empty() { &[Term::Number(1)][..] } else { terms }, &[Term::CLOSE]].concat()
    };
    [operand(left), vec![Term::Operator(operator)], operand(right)].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(language: Language, text: &str, defined: &[&str]) -> String {
        let defines = defined.iter().map(|name| (name.to_string(), "1".to_owned())).collect();
        let entries =
            entry_points(language, &Source::new(text.into())).into_iter().filter(|entry| entry.exists_with(&defines));
        entries.map(|entry| format!("{}:{}", entry.name, entry.stage.name())).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn slang_attributes() {
        let text = r#"// [shader("vertex")] void no() {}
            [shader("pixel")] vector<float, 4> a<L : ILight, T : IFoo<int>>(L light) : SV_Target { x[0] = f(1); }
            [numthreads(1, 1, 1)] [shader("mesh")] void b() {}
            [numthreads(8, 8, 1)] void c() {} void helper() {}"#;
        assert_eq!(names(Language::Slang, text, &[]), "a:fragment b:mesh c:compute");
    }

    #[test]
    fn wesl_conditions() {
        let text =
            "@if(A) const x = 1; @elif(B && !C) @vertex fn a(@if(D) p: u32) { @if(E) { } } @else @fragment fn b() {}
            @compute @workgroup_size(1) fn c() {}";
        assert_eq!(names(Language::Wgsl, text, &["A", "B"]), "c:compute");
        assert_eq!(names(Language::Wgsl, text, &["B"]), "a:vertex c:compute");
        assert_eq!(names(Language::Wgsl, text, &["B", "C"]), "b:fragment c:compute");
    }
}
