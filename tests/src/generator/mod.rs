//! Generates shaders that go where a shortcut can go wrong, and edits them a little at a time.
//!
//! A shader is a fixed row of parts. A part's tokens, its spacing and a function's head each come from their own seed,
//! so an edit can change a function that is called, one that is not, a macro, or only what lies between the tokens.

mod glsl;
mod hlsl;

use fastrand::Rng;

pub use self::hlsl::SHADER_AND_MODULE;

const MACROS: usize = 3;
const FUNCTION_COUNT: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Glsl,
    Hlsl,
    /// With the code that DXC warns of, in place of what Slang does.
    HlslForDxc,
    Slang,
}

impl Language {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Glsl => "frag",
            Self::Hlsl | Self::HlslForDxc => "hlsl",
            Self::Slang => "slang",
        }
    }

    /// The files that a generated shader may include or import.
    pub fn headers(self) -> &'static [(&'static str, &'static str)] {
        if self == Self::Glsl { &glsl::HEADERS } else { &hlsl::HEADERS }
    }
}

#[derive(Clone)]
pub struct Shader {
    language: Language,
    parts: Vec<Part>,
}

#[derive(Clone, Copy)]
struct Part {
    kind: Kind,
    head: u64,
    tokens: u64,
    spacing: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Version,
    Extension,
    Filler,
    Macro(usize),
    Globals,
    Function(usize),
    Main,
    /// A function after `main`, which nothing can call.
    Last,
}

impl Shader {
    pub fn new(language: Language, random: &mut Rng) -> Self {
        let mut kinds = vec![Kind::Version, Kind::Filler, Kind::Extension];
        kinds.extend((0..MACROS).map(Kind::Macro));
        kinds.extend([Kind::Filler, Kind::Globals]);
        kinds.extend((0..FUNCTION_COUNT).map(Kind::Function));
        kinds.extend([Kind::Main, Kind::Last]);
        let part = |kind| Part { kind, head: random.u64(..), tokens: random.u64(..), spacing: random.u64(..) };
        Self { language, parts: kinds.into_iter().map(part).collect() }
    }

    /// With one seed of one part changed. The bodies of functions are picked most often.
    pub fn edited(&self, random: &mut Rng) -> Self {
        let is_function = |part: &Part| matches!(part.kind, Kind::Function(_) | Kind::Last);
        let mut index = random.usize(..self.parts.len());
        if !is_function(&self.parts[index]) {
            index = random.usize(..self.parts.len());
        }
        let mut edited = self.clone();
        let part = &mut edited.parts[index];
        let seed = match random.u8(..8) {
            0 if is_function(part) => &mut part.head,
            1 | 2 => &mut part.spacing,
            _ => &mut part.tokens,
        };
        *seed = random.u64(..);
        edited
    }

    pub fn text(&self) -> String {
        let text_of = |part: &Part| {
            // These have one space between each two tokens, and each directive on a line of its own.
            let tokens =
                if self.language == Language::Glsl { glsl::write(part) } else { hlsl::write(part, self.language) };
            if part.kind == Kind::Version {
                tokens + "\n"
            } else {
                space(self.language, &tokens, &mut Rng::with_seed(part.spacing))
            }
        };
        self.parts.iter().map(text_of).collect()
    }
}

trait Choices {
    fn one_in(&mut self, count: u8) -> bool;

    fn pick(&mut self, choices: &[&'static str]) -> &'static str;

    fn usual_or_odd(&mut self, usual: &[&'static str], odd: &[&'static str]) -> &'static str {
        if self.one_in(16) { self.pick(odd) } else { self.pick(usual) }
    }
}

impl Choices for Rng {
    fn one_in(&mut self, count: u8) -> bool {
        self.u8(..count) == 0
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.usize(..choices.len())]
    }
}

/// Lines that seem to do nothing.
fn filler(language: Language, random: &mut Rng, odd_one_in: u8) -> &'static str {
    let choices: &[&str] = match (language, random.one_in(odd_one_in)) {
        (Language::Glsl, false) => &glsl::FILLERS,
        (Language::Glsl, true) => &glsl::ODD_FILLERS,
        (_, false) => &hlsl::FILLERS,
        (_, true) => &hlsl::ODD_FILLERS,
    };
    random.pick(choices)
}

/// Replaces each space with nothing, with other spacing, with a comment or, outside directives, with lines.
fn space(language: Language, tokens: &str, random: &mut Rng) -> String {
    let is_word = |character: char| character.is_alphanumeric() || matches!(character, '_' | '.');
    let mut text = String::new();
    for line in tokens.lines() {
        let is_directive = line.starts_with('#');
        // These two words must keep what follows them apart.
        let fixed_words = if line.starts_with("#define") { 2 } else { 0 };
        for (index, word) in line.split(' ').filter(|word| !word.is_empty()).enumerate() {
            let may_touch = index > fixed_words && !(text.ends_with(is_word) && word.starts_with(is_word));
            // Slang reads past the end of an integer that follows a `\`, and then crashes at random.
            let may_continue = language == Language::Glsl || !word.starts_with(|first: char| first.is_ascii_digit());
            match random.u16(..1000) {
                _ if index == 0 => {}
                0..400 if may_touch => {}
                400..420 => text += " /* é */ ",
                420..424 if may_continue => text += " \\\n ",
                424..480 if !is_directive => text += "\n",
                480..500 if !is_directive => text += " // c\n\t",
                500..503 if !is_directive => text += &format!("\n{}\n", filler(language, random, 8)),
                _ => text += " ",
            }
            text += word;
        }
        text.push('\n');
    }
    text
}
