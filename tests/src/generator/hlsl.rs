//! The parts of a compute shader in HLSL or Slang. `V` is an axis, whose variants often come to the same tokens.

use fastrand::Rng;

use super::{Choices, Kind, Language, Part, filler};

pub const FILLERS: [&str; 6] = [
    "#define UNUSED 1",
    "#undef UNUSED",
    "#if 0\nit's { here ;\n#endif",
    "#ifdef OTHER\n#error no\n#else\n#endif",
    "#include \"empty.h\"",
    "#pragma warning ( disable : 3571 )",
];
pub const ODD_FILLERS: [&str; 17] = [
    "#if UNDEFINED\n#endif",
    "#if V == 1\n#warning only here\n#endif",
    "#if V == 1\n#pragma warning ( disable : 30081 )\n#endif",
    "#pragma warning ( suppress : 30081 )",
    "#if V == 2\n#pragma unheard_of\n#endif",
    "#pragma pack_matrix ( column_major )",
    "#pragma pack_matrix ( row_major )",
    "#if V == 1\n#define row_major column_major\n#endif\n#pragma pack_matrix ( row_major )",
    "#include \"core/once.h\"\n#include \"linked/once.h\"",
    "#define TWIN 1 + 2\n#define TWIN 1 + V",
    "#line 70",
    "#if V\n#line 70 \"elsewhere\"\n#endif",
    "#if __LINE__ % 2\n#warning odd\n#endif",
    "// continued \\",
    "/* * \\\n / */",
    "#if 0\nR\"(\n#endif\n)\"\n#endif",
    "#define NV_SHADER_EXTN_SLOT u7",
];

pub const HEADERS: [(&str, &str); 9] = [
    ("empty.h", "// Nothing.\n"),
    ("step.h", "if (bits & 1) x += STEP;\n"),
    ("value.h", "2"),
    (
        "some-part.slang",
        "public float imported(float x) {\n#if V == 2\n\treturn x * 5;\n#else\n\treturn x * 4;\n#endif\n}\n",
    ),
    ("core/once.h", "#pragma once\nstatic const float once = 1;\n"),
    ("core/config.slang", "public static const int kScale = V + 2;\n"),
    // No path leads to this import from its folder.
    ("render/lights.slang", "import core.config;\npublic float imported(float x) { return x * kScale; }\n"),
    (
        "vendor.slang",
        "#pragma warning(push)\n#pragma warning(disable : 30081)\n\
         public float imported(float x) {\n    int whole = 1.5;\n    return x * whole;\n}\n#pragma warning(pop)\n",
    ),
    (
        SHADER_AND_MODULE,
        "#if UNDEFINED\n#endif\npublic float imported(float x) { return x * 7; }\n[numthreads(1, 1, 1)] void other() {}\n",
    ),
];
pub const SHADER_AND_MODULE: &str = "both.slang";

/// Each gives the function `imported`. The folder `linked` is a link to `core`.
const IMPORTS: [&str; 7] = [
    "import some_part ;",
    "import some_part ;",
    "import some_part ;",
    "import core . config ; import render . lights ;",
    "import linked . config ; import core . config ; import render . lights ;",
    "import vendor ; int early ( ) { int whole = 2.5 ; return whole ; }",
    "import both ;",
];

const CONDITIONS: [&str; 5] = ["#if V == 1", "#if V", "#if N > 1", "#ifdef OTHER", "#if V + N == 3"];
const NUMBERS: [&str; 8] = ["1", "2", "3", "0xE", "1e1", "2.", ".5f", "1.e+1F"];
const ODD_VALUES: [&str; 9] = [
    "__LINE__",
    "CAT ( __LI , NE__ )",
    "017",
    "1.xx . y",
    "1.#INF",
    "getStringHash ( TEXT ( a + b ) )",
    "( E :: A ) - 1",
    "V",
    "\n#include \"value.h\"\n",
];

/// Each gives a warning.
const DOUBTFUL: [&str; 5] = [
    "if ( bits & 2 ) x += 1 ;",
    "if ( FIRST ( bits & 4 , bits & 4 ) ) x += 1 ;",
    "{ float unset ; x += unset ; }",
    "if ( x > 9 ) { return x ; x += 1 ; }",
    "DOUBT",
];

/// The same for DXC. Some depend on their spacing, on macros or on a pragma.
const DOUBTFUL_TO_DXC: [&str; 8] = [
    "x += float2 ( 1 , 2 ) ;",
    "x += FIRST ( float2 ( 1 , 2 ) , 0 ) ;",
    "x = - 1 ;",
    "if ( ( bits == 2 ) ) x += 1 ;",
    "if ( FIRST ( ( bits == 2 ) , 0 ) ) x += 1 ;",
    "x == 1 ;",
    "\n#pragma dxc diagnostic ignored \"-Wconversion\"\n",
    "\n#if V == 1\n#pragma dxc diagnostic error \"-Wunused-variable\"\n#endif\n{ float idle ; }",
];

const ODD_STATEMENTS: [&str; 21] = [
    "oops ;",
    "x += data ;",
    "break ;",
    "if ( x > 3 ) return ;",
    "spare [ 0 ] = x ;",
    "x += 1 / ( N - 1 ) + ( 1 << 40 ) ;",
    "{ static const float table [ 2 ] = { 1 , 2 } ; x += table [ N ] ; }",
    "if ( x > 7 ) discard ;",
    "[ ForceUnroll ] while ( x > 0 ) x -= 1 ;",
    "data [ 2 ] = x ;",
    "for ( int i = 0 ; i < 2 ; i ++ ) x += i ; for ( int i = 0 ; i < 3 ; i ++ ) x *= i ;",
    "for ( int k = 0 ; k < 2 ; k ++ ) x += k ; x += k ;",
    "{ static float kept = 1 ; kept += x ; x = kept ; }",
    "{ struct Local { float y ; } ; Local local = { x } ; x = local . y * 2 ; }",
    "x += WaveActiveSum ( x ) ;",
    "x += ddx ( x ) ;",
    "x += spare [ 1 ] ;",
    "x += last ( x ) ;",
    "GroupMemoryBarrierWithGroupSync ( ) ;",
    "FIRST ( { x += 1 ; } , 0 )",
    "\n#define STEP 1.\n#include \"step.h\"\n#undef STEP\n#define STEP M\n#include \"step.h\"\n#undef STEP\n",
];

pub fn write(part: &Part, language: Language) -> String {
    Writer { random: Rng::with_seed(part.tokens), language, callable: 0 }.part(part)
}

struct Writer {
    random: Rng,
    language: Language,
    /// How many of the functions have been declared.
    callable: usize,
}

impl Writer {
    fn part(&mut self, part: &Part) -> String {
        let is_slang = self.language == Language::Slang;
        match part.kind {
            Kind::Version if is_slang => {
                self.random.usual_or_odd(&["", "#language slang 2025"], &["#lang 2018"]).to_owned()
            }
            Kind::Version => String::new(),
            Kind::Extension if self.random.one_in(if is_slang { 3 } else { 12 }) => {
                self.random.pick(&IMPORTS).to_owned()
            }
            Kind::Extension => "float imported ( float x ) { return x * 6 ; }".to_owned(),
            Kind::Filler => filler(self.language, &mut self.random, 6).to_owned(),
            Kind::Macro(index) => self.definition(index),
            Kind::Globals => {
                let end = if is_slang { self.random.pick(&[";", "\n", "\n", "\n#if 0\n#endif\n", ""]) } else { ";" };
                let register = self.random.usual_or_odd(&[""], &[": register ( u3 )"]);
                format!(
                    "RWStructuredBuffer < float > data {register} ;\nStructuredBuffer < float > spare ;\nenum E {{ A , B }} ;\n\
                     struct S {{ float y ; float twice ( ) {{ return y * 2 ; }} }} {end} static float g ;\n\
                     cbuffer C {{ uint bits ; float2x3 turn ; }}"
                )
            }
            Kind::Function(index) => {
                self.callable = index;
                self.function(&format!("f{index}"), part.head)
            }
            Kind::Last => self.function("last", part.head),
            Kind::Main => {
                self.callable = super::FUNCTION_COUNT;
                format!(
                    "float run ( float x ) {{ {} return x ; }}\n\
                     [ numthreads ( 1 , 1 , 1 ) ] void main ( ) {{ data [ 0 ] = run ( imported ( data [ 1 ] ) ) + g + turn [ 1 ] [ 2 ] ; }}",
                    self.statement()
                )
            }
        }
    }

    fn definition(&mut self, index: usize) -> String {
        match index {
            0 => format!(
                "#define N {}\n#define REAL float\n#define DOUBT if ( bits & 8 ) {{ x += 1 ; }}",
                self.random.u8(1..3)
            ),
            1 => {
                let first = self.random.usual_or_odd(&["a"], &["b"]);
                format!("#define FIRST( a , b ) {first}\n#define CAT( a , b ) a ## b\n#define TEXT( a ) # a")
            }
            _ => format!("{}\n#define M 2\n#else\n#define M {}\n#endif", self.random.pick(&CONDITIONS), self.value()),
        }
    }

    fn function(&mut self, name: &str, head_seed: u64) -> String {
        let usual = format!("float {name} ( float x )");
        let head = match Rng::with_seed(head_seed).u8(..30) {
            0 => format!("REAL {name} ( float x )"),
            1 => format!("[ ForceInline ] {usual}"),
            2 => format!("{usual} ; {usual}"),
            3 => format!("export {usual}"),
            4 => format!("float {name} ( int x ) {{ return 1 ; }} {usual}"),
            _ => usual,
        };
        format!("{head} {{ {} return x ; }}", self.statement())
    }

    fn statement(&mut self) -> String {
        match self.random.u8(..40) {
            0..=4 => self.random.pick(&ODD_STATEMENTS).to_owned(),
            5..=7 if self.language == Language::HlslForDxc => self.random.pick(&DOUBTFUL_TO_DXC).to_owned(),
            5..=7 => self.random.pick(&DOUBTFUL).to_owned(),
            8..=11 => {
                let statement = self.statement();
                let other = if self.random.bool() { statement.clone() } else { self.statement() };
                format!("\n{}\n{statement}\n#else\n{other}\n#endif\n", self.random.pick(&CONDITIONS))
            }
            12 => format!("for ( int j = 0 ; j < 2 ; j ++ ) {{ g += {} ; }}", self.expression(1)),
            13 => format!("{{ S s = {{ x }} ; x = s . twice ( ) + {} ; }}", self.expression(1)),
            _ => format!("x += {} ;", self.expression(2)),
        }
    }

    fn expression(&mut self, depth: u8) -> String {
        let Some(below) = depth.checked_sub(1) else {
            let is_name = self.random.one_in(3);
            return if is_name { self.random.pick(&["x", "N", "M", "g"]) } else { self.operand() }.to_owned();
        };
        match self.random.u8(..8) {
            0 | 1 if self.callable > 0 => {
                let callee = self.random.usize(..self.callable);
                let name = if self.random.one_in(6) { format!("CAT ( f , {callee} )") } else { format!("f{callee}") };
                format!("{name} ( float ( {} ) )", self.expression(below))
            }
            2 => format!("max ( x , float ( {} ) )", self.expression(below)),
            _ => {
                format!("{} {} {}", self.expression(below), self.random.pick(&["+", "-", "*"]), self.expression(below))
            }
        }
    }

    fn operand(&mut self) -> &'static str {
        if self.random.one_in(60) { self.random.pick(&ODD_VALUES) } else { self.value() }
    }

    fn value(&mut self) -> &'static str {
        self.random.pick(&NUMBERS)
    }
}
