//! Slang ignores `row_major` and `column_major` on an array, but not on the type of its elements.
//!
//! So `row_major T` is shown to it as `vector<row_major T>.Element`, which is that type. Macros make that fit the same columns.

use std::ops::Range;

use super::log::code;
use crate::languages::hlsl::declarations::{self, Declaration};
use crate::languages::hlsl::lexer::is_name;
use crate::languages::hlsl::tokens::Tokens;
use crate::languages::hlsl::words::bracketed;
use crate::pattern::pattern;
use crate::{MatrixOrder, Message};

const OPENER: &str = "_zO_";
const CLOSER: &str = "_zC";

/// The word for the order that is not the default. The other one changes nothing.
pub fn keyword(default: MatrixOrder) -> &'static str {
    match default {
        MatrixOrder::Column => "row_major",
        MatrixOrder::Row => "column_major",
    }
}

pub fn macros(default: MatrixOrder) -> [String; 2] {
    [format!("-D{OPENER}=vector<{}", keyword(default)), format!("-D{CLOSER}=>.Element")]
}

/// Moves the [`keyword`] at `index` into its type, if that is or may become the type of an array.
pub fn move_into_type(text: &mut String, tokens: &Tokens, index: usize) -> Option<()> {
    let is_in_macro = tokens.is_in_directive(index);
    let is_past_end = |at: &usize| tokens.word(*at) == ";" || (is_in_macro && tokens.starts_line(*at));
    let end = (index + 1..tokens.len()).find(is_past_end).unwrap_or(tokens.len());
    let words = tokens.words(index + 1..end);
    let element = type_in(&words)?;
    let is_matrix = pattern!(r"^matrix$|\dx\d$").is_match(words[element.start]);
    let is_left_to_a_macro = is_matrix && matches!(words.get(element.end), None | Some(&","));
    if !is_left_to_a_macro && !declares_array(&words[element.end..]) {
        return None;
    }
    let keyword = tokens.bytes(index)?;
    let element = tokens.bytes(index + 1 + element.start)?.start..tokens.bytes(index + element.end)?.end;
    let moved = format!("{}{OPENER} {} {CLOSER}", &text[keyword.end..element.start], &text[element.clone()]);
    let whole = keyword.start..element.end;
    text.replace_range(whole.clone(), &format!("{moved:0$}", text[whole].chars().count()));
    Some(())
}

/// Refuses preprocessed text in which a macro or an alias has kept a [`keyword`] from its type. In a function's body it means nothing.
pub fn check(text: &str, default: MatrixOrder) -> Result<(), Message> {
    let keyword = keyword(default);
    let declarations = text.contains(keyword).then(|| declarations::split(text)).flatten().unwrap_or_default();
    let heads = declarations.iter().map(|Declaration { words, function, .. }| {
        &words[..function.as_ref().map_or(words.len(), |function| function.head_length)]
    });
    // The names of the array types that have the default order.
    let mut arrays = vec!["Array"];
    for statement in heads.flat_map(|head| head.split(|word| *word == ";")) {
        for words in statement.split(|word| *word == keyword).skip(1) {
            let mut heading = words.iter().take_while(|word| !matches!(**word, "," | ")" | "{" | "="));
            if let Some(name) = heading.find(|word| arrays.contains(word)) {
                let problem = format!("Slang ignores `{keyword}` before `{name}`, which stands for a whole array");
                return Err(Message::unsupported(problem, "put it before the matrix's type, or set `matrix_order`"));
            }
            if type_in(words).is_some_and(|element| declares_array(&words[element.end..])) {
                let problem = format!("Slang ignores `{keyword}` on an array, if a macro parts it from its type");
                return Err(Message::unsupported(problem, "write the two side by side, or set `matrix_order`"));
            }
        }
        if !statement.contains(&keyword) {
            arrays.extend(alias_of_array(statement, &arrays));
        }
    }
    Ok(())
}

/// The name that a statement gives to an array type, or to one of the `arrays`.
fn alias_of_array<'a>(statement: &[&'a str], arrays: &[&str]) -> Option<&'a str> {
    let alias = &statement[statement.iter().position(|word| matches!(*word, "typedef" | "typealias"))?..];
    let bracket = alias.iter().position(|word| *word == "[");
    if bracket.is_none() && !alias.iter().any(|word| arrays.contains(word)) {
        return None;
    }
    match alias {
        ["typealias", name, ..] | [.., name] if is_name(name) => Some(name),
        _ => Some(alias[bracket? - 1]),
    }
}

/// Rewords the error in which Slang says that it expected a type and got the same one.
pub fn explain(message: &mut Message) {
    let types = pattern!(r"type '(matrix<[^']+\])', got '([^']+)'").captures(&message.text);
    if message.has_code(code::TYPE_MISMATCH) && types.is_some_and(|types| types[1] == types[2]) {
        let problem = "Slang can't copy an array of matrices to one of the other order";
        let Message { text, code, .. } = Message::unsupported(problem, "copy each matrix, or set `matrix_order`");
        (message.text, message.code) = (text, code);
    }
}

/// Where the type is among the words of a declaration, which may start with more qualifiers.
fn type_in(words: &[&str]) -> Option<Range<usize>> {
    let names = words.iter().take_while(|word| is_name(word)).count();
    let last = names.checked_sub(1)?;
    if words.get(names) == Some(&"<") {
        return Some(last..words.iter().position(|word| *word == ">")? + 1);
    }
    Some(last.saturating_sub(1)..last.max(1))
}

/// Whether the words after a type declare an array, as in `a : packoffset(c0), b[2]`.
fn declares_array(mut words: &[&str]) -> bool {
    loop {
        words = match words {
            ["[", ..] => return true,
            [] | [")" | "{" | "=" | ">", ..] => return false,
            // The next parameter has its own type.
            [",", first, second, ..] if !is_name(first) || is_name(second) || *second == "<" => return false,
            ["(", ..] => bracketed(words).1,
            [_, rest @ ..] => rest,
        };
    }
}
