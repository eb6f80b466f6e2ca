//! Plain OpenGL sources: checked by glslang, and emitted as the unit's own text, so every name stays.

use serde::{Deserialize, Serialize};

use crate::intermediate::Form;
use crate::spirv_module::Module;
use crate::{Intermediate, Message, Outcome, UnitText, reflect};

/// The error for a source that glslang accepts, but that gives no unit.
pub const NO_UNIT: &str = "with `dialect = \"opengl\"`, a source must start with `#version`, and can't use `__LINE__`, \
    `__FILE__`, `#line`, `#` in a macro, or a `\\` inside a word or comment";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OpenGl {
    /// With none, the source's own stands if it can.
    pub version: Option<u32>,
    pub es: bool,
}

impl OpenGl {
    /// `check` compiles a text to SPIR-V, from which the layout is read.
    pub fn compile(self, unit: &UnitText, check: impl Fn(&UnitText) -> Outcome<Intermediate>) -> Outcome<Intermediate> {
        let Self { version, es } = self;
        let (version_line, body) = unit.code.split_once('\n').unwrap_or_default();
        let was_es = version_line.ends_with(" es") || version_line == "#version 100";
        let own = version_line.split(' ').nth(1).and_then(|number| number.parse().ok()).filter(|_| was_es == es);
        let number = version.or(own).unwrap_or(if es { 300 } else { 330 });
        let version_line = match (own == Some(number), es) {
            (true, _) => version_line.to_owned(),
            (false, true) => format!("#version {number} es"),
            (false, false) => format!("#version {number}"),
        };

        // Without a rule, a block's offsets would be the driver's choice, and no layout could give them.
        let mut defaults = String::new();
        for (statement, is_needed) in [
            ("precision highp float ; precision highp int ; ", es && !was_es),
            ("layout ( std140 ) uniform ; ", number >= if es { 300 } else { 140 }),
            ("layout ( std430 ) buffer ; ", number >= if es { 310 } else { 430 }),
        ] {
            defaults += if is_needed { statement } else { "" };
        }
        // They share a line with the first token, so that no line number moves.
        let (directives, code) = body.split_at(first_declaration(body));
        let checked =
            UnitText { defines: unit.defines.clone(), code: format!("{version_line}\n{directives}{defaults}{code}") };
        let Outcome { output, messages } = check(&checked);
        let Some(spirv) = output else { return Outcome { output: None, messages } };

        let layout = Module::parse(&spirv.code).and_then(|module| reflect::opengl_layout(&module));
        let text =
            format!("{version_line}\n{}{directives}{}", unit.defines, reflow(&(defaults.replace(' ', "\n") + code)));
        Outcome::of(
            layout
                .map(|layout| Intermediate { code: text.into_bytes(), form: Form::Final(layout) })
                .map_err(Message::from),
            messages,
        )
    }
}

/// The offset of the first token that is in no conditional. `#extension` must come before it.
fn first_declaration(body: &str) -> usize {
    let (mut offset, mut outermost, mut depth) = (0, 0, 0);
    for line in body.split_inclusive('\n') {
        if depth == 0 {
            outermost = offset;
        }
        if !line.starts_with('#') {
            break;
        }
        depth += i32::from(line.starts_with("#if")) - i32::from(line.starts_with("#endif"));
        offset += line.len();
    }
    outermost
}

/// From one token on each line to one statement on each, for people who read the artifact.
fn reflow(tokens: &str) -> String {
    let (mut text, mut braces, mut parentheses, mut previous) = (String::new(), 0usize, 0usize, "");
    for token in tokens.lines() {
        let is_directive = token.starts_with('#');
        braces = braces.saturating_sub((token == "}").into());
        let ends_line =
            matches!(previous, "{" | ";") && parentheses == 0 || previous == "}" && !matches!(token, ";" | "," | ")");
        if ends_line || is_directive || previous.starts_with('#') {
            text += if text.is_empty() { "" } else { "\n" };
            text += &"    ".repeat(if is_directive { 0 } else { braces });
        } else if !text.is_empty() && needs_space(previous, token) {
            text.push(' ');
        }
        text += token;
        braces += usize::from(token == "{");
        parentheses = (parentheses + usize::from(token == "(")).saturating_sub((token == ")").into());
        previous = token;
    }
    text + "\n"
}

fn needs_space(previous: &str, token: &str) -> bool {
    let is_name = |text: &str| text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
    let touches = matches!(previous, "(" | "[")
        || matches!(token, ")" | "]" | "," | ";" | "[")
        || (token == "(" && is_name(previous) && !matches!(previous, "if" | "for" | "while" | "return" | "switch"))
        || (token == "." && (is_name(previous) || matches!(previous, ")" | "]")))
        || (previous == "." && is_name(token));
    !touches
}
