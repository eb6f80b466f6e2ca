//! The parts of a fragment shader in GLSL.

use fastrand::Rng;

use super::{Choices, FUNCTION_COUNT, Kind, Language, Part, filler};

/// Names of functions. Without their extensions, the last two are no keywords.
const FUNCTIONS: [&str; FUNCTION_COUNT] = ["f0", "f1", "f2", "f16vec2", "i64vec3"];

const MAIN_HEADS: [&str; 6] = [
    "void main ( )",
    "void main ( )",
    "void main ( void )",
    "MAIN",
    "EARLY void main ( )",
    "void main ( ) [ [ maximally_reconverges ] ]",
];

/// What stands between the globals and the first function. Each has words that the functions use too.
const MADE_BY_MACROS: [&str; 5] = [
    "",
    "#define MAKE( name ) float name ( float x ) { if ( x > 0. ) return abs ( x ) ; return v [ 1 ] ; }\nMAKE ( made )",
    "#define MAKE( name , size ) layout ( binding = 9 ) uniform sampler2D name [ size ] ;\nMAKE ( x , NOTHING )",
    "#define MAKE( name ) float name = 1. ;\nMAKE ( x )",
    "#extension GL_EXT_buffer_reference : enable\nlayout ( buffer_reference ) buffer Node { float value ; } ;\ncoherent Node node ;",
];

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

/// `@` stands for a value.
const GRAPHICS: [&str; 12] = [
    "texture ( map , vec2 ( @ ) ) . x",
    "textureLod ( maps [ 1 ] , vec2 ( x ) , float ( @ ) ) . y",
    "textureGather ( map , vec2 ( @ ) ) . z",
    "texelFetch ( map , ivec2 ( gl_FragCoord . xy ) , int ( @ ) ) . x",
    "textureSize ( map , int ( @ ) ) . x",
    "textureQueryLod ( map , vec2 ( @ ) ) . x",
    "dFdx ( x + @ )",
    "dFdyFine ( x * @ )",
    "fwidthCoarse ( x - @ )",
    "( gl_FrontFacing ? gl_PointCoord . x : @ )",
    "imageLoad ( picture , ivec2 ( @ ) ) . x",
    "texture ( CAT ( map , s ) [ 4 ] , vec2 ( @ ) ) . x",
];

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

pub const FILLERS: [&str; 6] = [
    "#define UNUSED 1",
    "#undef UNUSED",
    "#if 0\nit's @ here\n#endif",
    "#ifdef OTHER\n#error no\n#else\n#endif",
    "#include \"empty.h\"",
    "#",
];
pub const ODD_FILLERS: [&str; 20] = [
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

pub const HEADERS: [(&str, &str); 4] =
    [("empty.h", "// Nothing.\n"), ("open.h", "TWICE"), ("step.h", "x += STEP ;\n"), ("value.h", "2")];

pub fn write(part: &Part) -> String {
    Writer { random: Rng::with_seed(part.tokens), callable: 0 }.part(part)
}

struct Writer {
    random: Rng,
    /// How many of the functions have been declared.
    callable: usize,
}

impl Writer {
    fn part(&mut self, part: &Part) -> String {
        match part.kind {
            Kind::Version => self.random.usual_or_odd(&VERSIONS, &ODD_VERSIONS).to_owned(),
            Kind::Extension => {
                let more = if self.random.one_in(3) { self.random.pick(&EXTENSIONS) } else { "" };
                format!("#extension GL_EXT_maximal_reconvergence : enable\n{more}")
            }
            Kind::Filler => filler(Language::Glsl, &mut self.random, 6).to_owned(),
            Kind::Macro(index) => self.definition(index),
            Kind::Globals => {
                let precise = if self.random.one_in(12) { "precise" } else { "" };
                let size = self.random.pick(&["[ ]", "[ ]", "[ 9 ]", "[ NOTHING ]", "[ FIRST ( NOTHING , 9 ) ]"]);
                let image = self.random.usual_or_odd(&["picture"], &["CAT ( pic , ture )"]);
                let made = self.random.pick(&MADE_BY_MACROS);
                format!(
                    "layout ( location = 0 ) {precise} out vec4 o ;\nlayout ( location = 0 ) in float v [ 2 ] ;\n\
                     layout ( binding = 0 ) uniform U {{ float u {size} ; }} block ;\nfloat g , h ;\nconst int N1 = 4 , N12 = 5 ;\n\
                     layout ( binding = 1 ) uniform sampler2D map ;\nlayout ( binding = 3 ) uniform sampler2D maps {size} ;\n\
                     layout ( binding = 2 , r32f ) uniform image2D {image} ;\n{made}"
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
                let head = self.random.pick(&MAIN_HEADS);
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
                "#define N {}\n#define NOTHING\n#define MAIN void main ( )\n#define REAL float\n\
                 #define EARLY layout ( early_fragment_tests ) in ;",
                self.random.u8(1..3)
            ),
            1 => {
                let body = self.random.usual_or_odd(&["( a + a )", "( ( a ) * 2 )"], &["a + a", "( a +", "TWICE"]);
                format!("#define TWICE( a ) {body}\n#define FIRST( a , b ) a\n#define CAT( a , b ) a ## b")
            }
            _ => {
                let condition = self.random.usual_or_odd(&CONDITIONS[..12], &CONDITIONS[12..]);
                let condition = if self.random.one_in(2) { "#ifndef GUARD" } else { condition };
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
            1 => self.random.pick(&["g = h ;", "g = h ;", "{ float node = x ; g = node ; } x += node . value ;"]).to_owned(),
            2 => format!("o . x = g = {} ;", self.expression(1)),
            3 => self.random.pick(&["gl_FragDepth = x ;", "discard ;", "oops ;", "main ( ) ;", "FIRST ( { , } )"]).to_owned(),
            4 => "\n#define STEP 1.\n#include \"step.h\"\n#undef STEP\n#define STEP M\n#include \"step.h\"\n#undef STEP\n"
                .to_owned(),
            5..=7 => {
                let condition = self.random.usual_or_odd(&CONDITIONS[..12], &CONDITIONS[12..]);
                format!("\n{condition}\n{}\n#else\n{}\n#endif\n", self.statement(), self.statement())
            }
            8 => format!("if ( x > 1. )\n#if N\n{}\n#endif\n", self.statement()),
            9..=16 => format!("x += {} ;", self.random.pick(&GRAPHICS).replace('@', &self.expression(0))),
            17 if self.callable > 0 => format!("x += CAT ( f , {} ) ( x ) ;", self.random.usize(..self.callable.min(3))),
            18 => self.random.pick(&["imageStore ( picture , ivec2 ( x ) , vec4 ( x ) ) ;", "memoryBarrier ( ) ;"]).to_owned(),
            _ => format!("x += {} ;", self.expression(2)),
        }
    }

    fn expression(&mut self, depth: u8) -> String {
        let Some(below) = depth.checked_sub(1) else {
            return match self.random.u8(..60) {
                0 => self
                    .random
                    .pick(&["__LINE__", "CAT ( __LI , NE__ )", "CAT ( N , 1 2 )", "CAT ( N , 1 )"])
                    .to_owned(),
                1 => "\n#include \"value.h\"\n".to_owned(),
                2..=25 => self.random.pick(&["x", "N", "M", "g"]).to_owned(),
                _ => self.number().to_owned(),
            };
        };
        match self.random.u8(..8) {
            0 | 1 if self.callable > 0 => {
                format!("{} ( float ( {} ) )", FUNCTIONS[self.random.usize(..self.callable)], self.expression(below))
            }
            2 => format!("TWICE ( {} )", self.expression(below)),
            3 => format!("max ( x , float ( {} ) )", self.expression(below)),
            _ => {
                format!("{} {} {}", self.expression(below), self.random.pick(&["+", "-", "*"]), self.expression(below))
            }
        }
    }

    fn number(&mut self) -> &'static str {
        if self.random.one_in(80) { self.random.pick(&ODD_NUMBERS) } else { self.random.pick(&NUMBERS) }
    }
}
