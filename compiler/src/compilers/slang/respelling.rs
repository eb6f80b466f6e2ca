//! What Slang is shown in place of the source's own words, where it would give them another meaning.
//!
//! Every other token keeps its line and its column.

use std::ops::Range;

use super::log::code;
use super::matrix_arrays;
use crate::languages::hlsl::lexer::is_name;
use crate::languages::hlsl::tokens::Tokens;
use crate::{MatrixOrder, Message, Note};

/// The last word of each attribute that makes a specialization constant.
pub const CONSTANT_ATTRIBUTES: [&str; 3] = ["constant_id", "specialization_constant", "SpecializationConstant"];

/// Slang allows a varying only one qualifier, and `linear` is the default.
const QUALIFIERS_BESIDE_LINEAR: [&str; 3] = ["centroid", "sample", "noperspective"];

#[derive(Clone, Copy, PartialEq)]
pub struct Respelling {
    /// `half` is `float`, as in DXC and FXC.
    pub widens_halves: bool,
    /// A specialization constant is a plain one. Slang would make it a uniform, and lose its default.
    pub fixes_constants: bool,
    pub matrix_order: MatrixOrder,
}

impl Respelling {
    /// Macros also reach the names that are pasted together.
    pub fn arguments(self) -> Vec<String> {
        let halves = self.shapes().map(|shape| format!("-Dhalf{shape}=float{shape}"));
        halves.chain(matrix_arrays::macros(self.matrix_order)).collect()
    }

    pub fn apply(self, mut text: String) -> String {
        let may_have_literal = self.widens_halves
            && text.as_bytes().array_windows().any(|pair| matches!(pair, [b'0'..=b'9' | b'.', b'h' | b'H']));
        let may_have_constant = self.fixes_constants && CONSTANT_ATTRIBUTES.iter().any(|word| text.contains(word));
        let may_have_linear =
            text.contains("linear") && QUALIFIERS_BESIDE_LINEAR.iter().any(|word| text.contains(word));
        let order = matrix_arrays::keyword(self.matrix_order);
        let may_change = may_have_literal || may_have_constant || may_have_linear || text.contains(order);
        let tokens = may_change.then(|| Tokens::read(&text.as_str().into()));
        let Some(tokens) = tokens.flatten() else { return text };
        for index in 0..tokens.len() {
            if may_have_literal && is_half_literal(tokens.word(index)) && !is_in_include(&tokens, index) {
                let end = tokens.bytes(index).unwrap_or_default().end;
                text.replace_range(end - 1..end, "f");
            } else if may_have_constant && let Some(attribute) = constant_attribute(&tokens, index) {
                make_static(&mut text, &tokens, attribute, index);
            } else if may_have_linear && is_needless_linear(&tokens, index) {
                let bytes = tokens.bytes(index).unwrap_or_default();
                text.replace_range(bytes.clone(), &" ".repeat(bytes.len()));
            } else if tokens.word(index) == order {
                matrix_arrays::move_into_type(&mut text, &tokens, index);
            }
        }
        text
    }

    /// Many sources define `half` themselves, which is no redefinition to their authors.
    pub fn explain(self, messages: &mut Vec<Message>) {
        messages.iter_mut().for_each(matrix_arrays::explain);
        let is_ours = |text: &str| self.shapes().any(|shape| text.contains(&format!("'half{shape}'")));
        messages.retain(|message| !(message.has_code(code::MACRO_REDEFINED) && is_ours(&message.text)));
        for message in messages.iter_mut().filter(|each| self.widens_halves && each.has_code(code::FUNCTION_REDEFINED))
        {
            message.add_note(Note::new("`half` and `float` are one type, unless `enable_16bit_types` is set"));
        }
    }

    fn shapes(self) -> impl Iterator<Item = String> {
        let matrices = (1..=4).flat_map(|rows| (1..=4).map(move |columns| format!("{rows}x{columns}")));
        ["", "1", "2", "3", "4"].map(str::to_owned).into_iter().chain(matrices).filter(move |_| self.widens_halves)
    }
}

fn is_half_literal(word: &str) -> bool {
    let number = word.strip_suffix(['h', 'H']).filter(|number| number.contains(['.', 'e', 'E']));
    number.is_some_and(|number| number.parse::<f64>().is_ok())
}

/// A type follows the qualifiers, unlike in a declaration of something that is called `linear`.
fn is_needless_linear(tokens: &Tokens, index: usize) -> bool {
    let is_qualifier = |at| QUALIFIERS_BESIDE_LINEAR.contains(&tokens.word(at));
    tokens.word(index) == "linear"
        && !tokens.is_in_directive(index)
        && ((is_qualifier(index + 1) && is_name(tokens.word(index + 2)))
            || (is_qualifier(index.wrapping_sub(1)) && is_name(tokens.word(index + 1))))
}

/// Whether a token is part of a path, as `1.h` is in `#include <v2/1.h>`.
fn is_in_include(tokens: &Tokens, index: usize) -> bool {
    tokens.is_in_directive(index) && tokens.directives(&["include"]).any(|directive| directive.contains(&index))
}

/// The tokens of `[[vk::constant_id(1)]]`, `layout(constant_id = 1)` or the like, if its name is at `index`.
fn constant_attribute(tokens: &Tokens, index: usize) -> Option<Range<usize>> {
    if !CONSTANT_ATTRIBUTES.contains(&tokens.word(index)) {
        return None;
    }
    let start =
        (0..index).rev().take_while(|at| matches!(tokens.word(*at), "[" | "vk" | "::" | "(" | "layout")).last()?;
    let mut depth = 0;
    for at in start..tokens.len() {
        match tokens.word(at) {
            "[" | "(" => depth += 1,
            "]" | ")" if depth == 1 => return (at >= index).then_some(start..at + 1),
            "]" | ")" => depth -= 1,
            // Another attribute shares the brackets, or it is none.
            "," | ";" => return None,
            _ => {}
        }
    }
    None
}

fn make_static(text: &mut String, tokens: &Tokens, attribute: Range<usize>, name: usize) {
    let mut rest =
        (attribute.end..tokens.len()).map(|at| tokens.word(at)).take_while(|word| !matches!(*word, "=" | ";"));
    let keyword = if rest.any(|word| word == "static") { "" } else { " static" };
    for at in attribute {
        let bytes = tokens.bytes(at).unwrap_or_default();
        text.replace_range(bytes.clone(), &format!("{:1$}", if at == name { keyword } else { "" }, bytes.len()));
    }
}
