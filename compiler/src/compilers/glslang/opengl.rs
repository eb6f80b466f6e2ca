//! Plain OpenGL sources: checked by glslang, and emitted as the unit's own text, so every name stays.

use serde::{Deserialize, Serialize};

use crate::intermediate::Form;
use crate::languages::glsl::lexer::is_name;
use crate::languages::glsl::{UnitText, is_mark, number};
use crate::spirv::module::Module;
use crate::spirv::reflect;
use crate::{Excerpt, Intermediate, Message, Outcome};

/// The error for a source that glslang accepts, but that gives no unit.
pub const NO_UNIT: &str = "with `dialect = \"opengl\"`, a source must start with `#version`, and can't use `__LINE__`, \
    `__FILE__`, `#line`, `#` in a macro, a `\\` inside a word or comment, or a number or string of a rare form";

/// A version of desktop GLSL, and its counterpart in ES.
struct Versions {
    desktop: u32,
    es: u32,
}

/// Version 100 is ES without saying so.
const FIRST_WITH_PROFILE_ES: u32 = 300;
const DEFAULT_VERSION: Versions = Versions { desktop: 330, es: 300 };
const FIRST_WITH_UNIFORM_BLOCKS: Versions = Versions { desktop: 140, es: 300 };
const FIRST_WITH_BUFFER_BLOCKS: Versions = Versions { desktop: 430, es: 310 };

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OpenGl {
    /// With none, the source's own stands if it can.
    pub version: Option<u32>,
    pub es: bool,
}

impl OpenGl {
    /// `check` compiles a text to SPIR-V, from which the layout is read.
    pub fn compile(self, unit: &UnitText, check: impl Fn(&Excerpt) -> Outcome<Intermediate>) -> Outcome<Intermediate> {
        let (source_line, body) = unit.code.split_once('\n').unwrap_or_default();
        let source_is_es = source_line.ends_with(" es") || source_line == "#version 100";
        // The source's number means nothing in the other profile.
        let source_version = if source_is_es == self.es { version_number(source_line) } else { None };
        let version = self.version.or(source_version).unwrap_or(self.pick(DEFAULT_VERSION));
        let version_line = if source_version == Some(version) {
            source_line.to_owned()
        } else if self.es && version >= FIRST_WITH_PROFILE_ES {
            format!("#version {version} es")
        } else {
            format!("#version {version}")
        };

        let defaults = self.default_statements(version, source_is_es);
        // The defaults share a line with the first token, so that no line number moves.
        let (directives, code) = body.split_at(first_declaration(body));
        let checked =
            Excerpt { defines: unit.defines.clone(), code: format!("{version_line}\n{directives}{defaults}{code}") };
        let Outcome { output, messages } = check(&checked);
        let Some(spirv) = output else { return Outcome { output: None, messages } };

        let layout = Module::parse(&spirv.code).and_then(|module| reflect::opengl_layout(&module));
        let statements = reflow(&(defaults.replace(' ', "\n") + code));
        let directives: String = directives.split_inclusive('\n').filter(|line| !is_mark(line)).collect();
        let text = format!("{version_line}\n{}{directives}{statements}", unit.defines);
        let result = layout.map(|layout| Intermediate { code: text.into_bytes(), form: Form::Final(layout) });
        Outcome::of(result.map_err(Message::from), messages)
    }

    fn pick(self, versions: Versions) -> u32 {
        if self.es { versions.es } else { versions.desktop }
    }

    /// What goes before the first declaration, with a space after each token.
    fn default_statements(self, version: u32, source_is_es: bool) -> String {
        let mut statements = String::new();
        if self.es && !source_is_es {
            statements += "precision highp float ; precision highp int ; ";
        }
        // Without a rule, a block's offsets would be the driver's choice, and no layout could give them.
        if version >= self.pick(FIRST_WITH_UNIFORM_BLOCKS) {
            statements += "layout ( std140 ) uniform ; ";
        }
        if version >= self.pick(FIRST_WITH_BUFFER_BLOCKS) {
            statements += "layout ( std430 ) buffer ; ";
        }
        statements
    }
}

fn version_number(version_line: &str) -> Option<u32> {
    version_line.split(' ').nth(1)?.parse().ok()
}

/// The offset of the first token that is in no conditional. `#extension` must come before it.
fn first_declaration(body: &str) -> usize {
    let mut offset = 0;
    let mut outermost = 0;
    let mut depth = 0;
    for line in body.split_inclusive('\n') {
        if depth == 0 {
            outermost = offset;
        }
        if !line.starts_with('#') {
            break;
        }
        if line.starts_with("#if") {
            depth += 1;
        } else if line.starts_with("#endif") {
            depth -= 1;
        }
        offset += line.len();
    }
    outermost
}

/// From one token on each line to one statement on each, for people who read the artifact.
fn reflow(tokens: &str) -> String {
    let mut text = String::new();
    let mut braces = 0usize;
    let mut parentheses = 0usize;
    let mut previous = "";
    for token in tokens.lines().filter(|line| !is_mark(line)) {
        if token == "}" {
            braces = braces.saturating_sub(1);
        }
        let is_directive = token.starts_with('#');
        let follows_statement = matches!(previous, "{" | ";") && parentheses == 0;
        let follows_block = previous == "}" && !matches!(token, ";" | "," | ")");
        if follows_statement || follows_block || is_directive || previous.starts_with('#') {
            if !text.is_empty() {
                text.push('\n');
            }
            if !is_directive {
                text += &"    ".repeat(braces);
            }
        } else if !text.is_empty() && needs_space(previous, token) {
            text.push(' ');
        }
        text += token;
        match token {
            "{" => braces += 1,
            "(" => parentheses += 1,
            ")" => parentheses = parentheses.saturating_sub(1),
            _ => {}
        }
        previous = token;
    }
    text + "\n"
}

fn needs_space(previous: &str, token: &str) -> bool {
    let touches = matches!(previous, "(" | "[")
        || matches!(token, ")" | "]" | "," | ";" | "[")
        || (token == "(" && is_name(previous) && !matches!(previous, "if" | "for" | "while" | "return" | "switch"))
        || (token == "." && (is_name(previous) || matches!(previous, ")" | "]")))
        || (previous == "." && is_name(token))
        // They may be pasted on as one word, such as `2D`.
        || (is_name(token) && number::length(&[previous, token].concat()) == Some(previous.len()));
    !touches
}
