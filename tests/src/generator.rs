//! Generates fragment shaders that go where a scanner can go wrong, and edits them a little at a time.
//!
//! A shader is a fixed row of parts. A part's tokens, its spacing and a function's head each come from their own seed,
//! so an edit can change a function that is called, one that is not, a macro, or only what lies between the tokens.

use fastrand::Rng;

/// Names of functions. Without their extensions, the last two are no keywords.
const FUNCTIONS: [&str; 5] = ["f0", "f1", "f2", "f16vec2", "i64vec3"];

const MAIN_HEADS: [&str; 5] =
    ["void main ( )", "void main ( )", "void main ( void )", "MAIN", "void main ( ) [ [ maximally_reconverges ] ]"];

const VERSIONS: [&str; 3] = ["#version 450", "#version 460 core", "# version 450 // a comment"];
const ODD_VERSIONS: [&str; 7] = [
    "#version 450 //aaaaaaaaaaaaaaaaaaaa",
    "#version 450/**/",
    "#/**/version 450",
    "#version 400",
    "#version 310 es\nprecision highp float ;",
    "/**/#version 310 es\nprecision highp float ;",
    "// first\n#version 450",
];

const EXTENSIONS: [&str; 7] = [
    "#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require",
    "#extension GL_EXT_shader_explicit_arithmetic_types_int64 : warn",
    "#extension GL_EXT_debug_printf : enable",
    "#extension GL_NO_such : warn",
    "#extension all : disable",
    "#pragma STDGL invariant ( all )",
    "#pragma once",
];

const NUMBERS: [&str; 12] = ["1", "2", "3", "7", "0xE", "0xFE", "0Xe", "017", "1e1", "2.", ".5f", "1.e+1F"];
const ODD_NUMBERS: [&str; 14] =
    ["1ul", "0xFFl", "1.0lf", "1.0hf", "2us", "1f", "09", "1e", "0x", "4294967296", "2D", "1.x", "1.5.x", "0xEu"];

const CONDITIONS: [&str; 16] = [
    "#if 0xE + N == 15",
    "#if N > 1",
    "#if 0",
    "#if 1",
    "#ifdef GL_EXT_debug_printf",
    "#ifndef GL_NO_such",
    "#if defined ( N ) && ! defined OTHER",
    "#if 1 << 31 < 0",
    "#if TWICE ( N ) == 2",
    "#if __VERSION__ > 450",
    "#if - N % 2 + 010 == 7",
    "#if UNDEFINED",
    "#if 1u",
    "#if 0 && 1 / 0",
    "#if CAT ( N , 1 )",
    "#if ( N",
];

/// Lines that seem to do nothing.
const FILLERS: [&str; 6] = [
    "#define UNUSED 1",
    "#undef UNUSED",
    "#if 0\nit's @ here\n#endif",
    "#ifdef OTHER\n#error no\n#else\n#endif",
    "#include \"empty.h\"",
    "#",
];
const ODD_FILLERS: [&str; 20] = [
    "#if 0\n5\" long\n#endif",
    "#if 0\n09 1e\n#endif",
    "#if 0\n#include \"a\\c.h\"\n#endif",
    "#if 0\n#include <1e.h>\n#endif",
    "#if 0\n## endif\n#endif",
    "#if 0\n#else junk\n#endif",
    "#define MASK 0xFFul",
    "#if 1\n#define MASK 0xFFul\n#endif",
    "#define HALF 1.0hf",
    "#define BAD( a ) # b",
    "#define BAD( a ) a # # a",
    "#define BAD( a ) a ##",
    "#define TWIN 1 + 2\n#define TWIN 1 + 2",
    "#define N__ 1",
    "#define GL_MINE 1",
    "#define TEXT \"\\q\"",
    "// continued \\",
    "/* * \\\n / */",
    "#line 70",
    "#include \"open.h\"",
];

/// The files that a generated shader may include.
pub const HEADERS: [(&str, &str); 4] =
    [("empty.h", "// Nothing.\n"), ("open.h", "TWICE"), ("step.h", "x += STEP ;\n"), ("value.h", "2")];

const MACROS: usize = 3;

#[derive(Clone)]
pub struct Shader {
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
    pub fn new(random: &mut Rng) -> Self {
        let mut kinds = vec![Kind::Version, Kind::Filler, Kind::Extension];
        kinds.extend((0..MACROS).map(Kind::Macro));
        kinds.extend([Kind::Filler, Kind::Globals]);
        kinds.extend((0..FUNCTIONS.len()).map(Kind::Function));
        kinds.extend([Kind::Main, Kind::Last]);
        let part = |kind| Part { kind, head: random.u64(..), tokens: random.u64(..), spacing: random.u64(..) };
        Self { parts: kinds.into_iter().map(part).collect() }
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
            let tokens = Writer { random: Rng::with_seed(part.tokens), callable: 0 }.part(part);
            if part.kind == Kind::Version { tokens + "\n" } else { space(&tokens, &mut Rng::with_seed(part.spacing)) }
        };
        self.parts.iter().map(text_of).collect()
    }
}

/// Writes tokens with one space between each two, and each directive on a line of its own.
struct Writer {
    random: Rng,
    /// How many of the functions have been declared.
    callable: usize,
}

impl Writer {
    fn part(&mut self, part: &Part) -> String {
        match part.kind {
            Kind::Version => self.usual_or_odd(&VERSIONS, &ODD_VERSIONS).to_owned(),
            Kind::Extension => {
                let more = if self.one_in(3) { self.pick(&EXTENSIONS) } else { "" };
                format!("#extension GL_EXT_maximal_reconvergence : enable\n{more}")
            }
            Kind::Filler => filler(&mut self.random, 6).to_owned(),
            Kind::Macro(index) => self.definition(index),
            Kind::Globals => {
                let precise = if self.one_in(12) { "precise" } else { "" };
                let size = self.pick(&["[ ]", "[ ]", "[ 9 ]", "[ NOTHING ]"]);
                format!(
                    "layout ( location = 0 ) {precise} out vec4 o ;\nlayout ( location = 0 ) in float v [ 2 ] ;\n\
                     layout ( binding = 0 ) uniform U {{ float u {size} ; }} block ;\nfloat g , h ;\nconst int N1 = 4 , N12 = 5 ;"
                )
            }
            Kind::Function(index) => {
                self.callable = index;
                self.function(FUNCTIONS[index], part.head)
            }
            Kind::Last => {
                self.callable = FUNCTIONS.len();
                self.function("last", part.head)
            }
            Kind::Main => {
                self.callable = FUNCTIONS.len();
                let head = self.pick(&MAIN_HEADS);
                format!(
                    "{head} {{ h = v [ 0 ] * v [ 1 ] + 1. ; float x = h ; {} o = vec4 ( x * g ) ; }}",
                    self.statement()
                )
            }
        }
    }

    fn definition(&mut self, index: usize) -> String {
        match index {
            0 => format!(
                "#define N {}\n#define NOTHING\n#define MAIN void main ( )\n#define REAL float",
                self.random.u8(1..3)
            ),
            1 => {
                let body = self.usual_or_odd(&["( a + a )", "( ( a ) * 2 )"], &["a + a", "( a +", "TWICE"]);
                format!("#define TWICE( a ) {body}\n#define FIRST( a , b ) a\n#define CAT( a , b ) a ## b")
            }
            _ => {
                let condition = self.usual_or_odd(&CONDITIONS[..12], &CONDITIONS[12..]);
                let condition = if self.one_in(2) { "#ifndef GUARD" } else { condition };
                format!("{condition}\n#define M {}\n#else\n#define M {}\n#endif", self.number(), self.number())
            }
        }
    }

    fn function(&mut self, name: &str, head_seed: u64) -> String {
        let usual = format!("float {name} ( float x )");
        let head = match Rng::with_seed(head_seed).u8(..30) {
            0 => format!("REAL {name} ( float x )"),
            1 => format!("FIRST ( {usual} , 0 )"),
            2 => format!("{usual} ; {usual}"),
            3 => format!("highp {usual} NOTHING"),
            _ => usual,
        };
        format!("{head} {{ {} return x ; }}", self.statement())
    }

    fn statement(&mut self) -> String {
        match self.random.u8(..40) {
            0 => format!("x += block . u [ {} ] ;", self.random.u8(..8)),
            1 => "g = h ;".to_owned(),
            2 => format!("o . x = g = {} ;", self.expression(1)),
            3 => self.pick(&["gl_FragDepth = x ;", "discard ;", "oops ;", "main ( ) ;", "FIRST ( { , } )"]).to_owned(),
            4 => "\n#define STEP 1.\n#include \"step.h\"\n#undef STEP\n#define STEP M\n#include \"step.h\"\n#undef STEP\n"
                .to_owned(),
            5..=7 => {
                let condition = self.usual_or_odd(&CONDITIONS[..12], &CONDITIONS[12..]);
                format!("\n{condition}\n{}\n#else\n{}\n#endif\n", self.statement(), self.statement())
            }
            8 => format!("if ( x > 1. )\n#if N\n{}\n#endif\n", self.statement()),
            _ => format!("x += {} ;", self.expression(2)),
        }
    }

    fn expression(&mut self, depth: u8) -> String {
        let Some(below) = depth.checked_sub(1) else {
            return match self.random.u8(..60) {
                0 => self.pick(&["__LINE__", "CAT ( __LI , NE__ )", "CAT ( N , 1 2 )", "CAT ( N , 1 )"]).to_owned(),
                1 => "\n#include \"value.h\"\n".to_owned(),
                2..=25 => self.pick(&["x", "N", "M", "g"]).to_owned(),
                _ => self.number().to_owned(),
            };
        };
        match self.random.u8(..8) {
            0 | 1 if self.callable > 0 => {
                format!("{} ( float ( {} ) )", FUNCTIONS[self.random.usize(..self.callable)], self.expression(below))
            }
            2 => format!("TWICE ( {} )", self.expression(below)),
            3 => format!("max ( x , float ( {} ) )", self.expression(below)),
            _ => format!("{} {} {}", self.expression(below), self.pick(&["+", "-", "*"]), self.expression(below)),
        }
    }

    fn number(&mut self) -> &'static str {
        if self.one_in(80) { self.pick(&ODD_NUMBERS) } else { self.pick(&NUMBERS) }
    }

    fn usual_or_odd(&mut self, usual: &[&'static str], odd: &[&'static str]) -> &'static str {
        if self.one_in(16) { self.pick(odd) } else { self.pick(usual) }
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.random.usize(..choices.len())]
    }

    fn one_in(&mut self, count: u8) -> bool {
        self.random.u8(..count) == 0
    }
}

fn filler(random: &mut Rng, odd_one_in: u8) -> &'static str {
    let choices: &[&str] = if random.u8(..odd_one_in) == 0 { &ODD_FILLERS } else { &FILLERS };
    choices[random.usize(..choices.len())]
}

/// Replaces each space with nothing, with other spacing, with a comment or, outside directives, with lines.
fn space(tokens: &str, random: &mut Rng) -> String {
    let is_word = |character: char| character.is_alphanumeric() || matches!(character, '_' | '.');
    let mut text = String::new();
    for line in tokens.lines() {
        let is_directive = line.starts_with('#');
        // These two words must keep what follows them apart.
        let fixed_words = if line.starts_with("#define") { 2 } else { 0 };
        for (index, word) in line.split(' ').filter(|word| !word.is_empty()).enumerate() {
            let may_touch = index > fixed_words && !(text.ends_with(is_word) && word.starts_with(is_word));
            match random.u16(..1000) {
                _ if index == 0 => {}
                0..400 if may_touch => {}
                400..420 => text += " /* é */ ",
                420..424 => text += " \\\n ",
                424..480 if !is_directive => text += "\n",
                480..500 if !is_directive => text += " // c\n\t",
                500..503 if !is_directive => text += &format!("\n{}\n", filler(random, 8)),
                _ => text += " ",
            }
            text += word;
        }
        text.push('\n');
    }
    text
}
