//! Random compute shaders that have one right result. Each loop ends, each index is in range, no expression has a side
//! effect, and every float is a small multiple of a power of two, so that no order of operations rounds it.
//!
//! In a pattern, `$u`, `$i`, `$b`, `$f` and `$v` stand for a uint, an int, a bool, a float and a uvec4, and `$s` for a
//! statement. [`Writer::symbol`] has the others. A pattern that starts with `!` is not for HLSL.

use fastrand::Rng;

const UINT_LEAVES: &[&str] = &[
    "a",
    "b",
    "c",
    "total",
    "$x",
    "$x",
    "$l",
    "$c",
    "$c",
    "t[$d]",
    "v.y",
    "v[$d]",
    "WORD($d)",
    "RESULT(8 + $d)",
    "pair.second",
    "nest.row[1]",
    "nest.xy.x",
    "nest.pair.first",
    "shared_words[$d]",
    "uint(m[1].y)",
    "!hidden($K)",
];
const UINTS: &[&str] = &[
    "($u + $u)",
    "($u - $u)",
    "($u * $u)",
    "($u * 3u ^ $u)",
    "(($u + $l) - $l)",
    "($l - ($l - $u))",
    "(a * $u + $u * a)",
    "(b * $u - b * $u)",
    "($u & $u | ~$u)",
    "($u >> ($u & 31u))",
    "($u << ($u & 31u))",
    "($u / ($u | 1u))",
    "($u % ($u | 1u))",
    "min($u, $u)",
    "clamp($u, $du, 70000u)",
    "uint($i)",
    "uint($i)",
    "uint(int($f * 8.0))",
    "uint($b)",
    "($b ? $u : $u)",
    "$v.z",
    "$v[$u & 3u]",
    "t[$u & 3u]",
    "TABLE[$u & 3u]",
    "nest.row[$u & 1u]",
    "WORD($u & 15u)",
    "floatBitsToUint(uintBitsToFloat($u & 0xffffu | 0x3f800000u))",
    "!OTHER($u).words[$u & 3u]",
    "!LOOK_UP($u)",
    "!bitfieldReverse($u)",
    "!bitfieldExtract($u, $d, 9)",
    "!pack32(u8vec4($v))",
    "!uint(pack32(i8vec4($v)))",
    "!pack32(u16vec2($v.xy))",
    "!uint(pack32(i16vec2($v.zw)))",
    "!uint(pack16(u8vec2($v.xw)))",
    "!uint(pack16(i8vec2($v.yz)))",
    "!uint(unpack8($u)[$d])",
    "!uint(unpack8(int16_t($u)).y)",
    "!uint(unpack16($i).y)",
    "!uint(pack64($v.xy) >> ($u & 63u))",
    "!uint(pack64(u16vec4($v)) >> ($u & 63u))",
    "!uint(pack64(i16vec4($v)) >> ($u & 63u))",
    "!unpack32(uint64_t($u) * uint64_t($u) + 0x123456789ul).y",
    "!uint(unpack16(int64_t($i) * int64_t($i))[$d])",
    "!uint(-int64_t($i) / int64_t($u | 1u))",
    "!uint(uint8_t($u) * uint8_t($u) + uint8_t($u))",
    "!uint(int8_t($u) >> int8_t($d))",
    "!uint(-int16_t($u) / int16_t($u & 127u | 1u))",
    "!uint(uint16_t($u) / uint16_t($u | 1u))",
    "!uint(max(int16_t($u), int16_t($u)))",
    "!packFloat2x16(f16vec2($h, $h) + 900.0hf)",
    "!uint(int(unpackFloat2x16($u & 0x83ff83ffu | 0x64006400u).y))",
    "!uint(float16BitsToInt16(int16BitsToFloat16(int16_t($u & 0x83ffu | 0x6400u))))",
    "!uint(int($h * 4.0hf))",
    "!unpackDouble2x32(double($u) + 1.0lf - 1.0lf).y",
    "!uint(packDouble2x32(uvec2($u, 0x41d00000u)))",
];
const INTS: &[&str] = &[
    "int($u)",
    "($i >> ($u & 31u))",
    "(-(-$i))",
    "(-($i * int($l)))",
    "(-(int($l) - $i))",
    "(-($i / int($l & 0x8000007fu | 2u)))",
    "(-($i / int(hidden(0x80000000u))))",
    "(-(int(hidden(0x80000000u)) / int($u & 7u | 2u)))",
    "(int($u >> 1) % int($u & 7u | 1u))",
    "($i / int($u & 0xffu | 1u))",
    "max($i, $i)",
    "clamp($i, -5, 70000)",
    "($b ? $i : -1)",
];
const BOOL_LEAVES: &[&str] = &["($u % 3u == 0u)", "(($u & 2u) != 0u)", "($u < $u)", "(hidden($du) > 1u)", "!WIDE"];
const BOOLS: &[&str] = &[
    "($u % 3u == 0u)",
    "($u >= $u)",
    "($i < $i)",
    "($f <= $f)",
    "(clamp($f, 1.0, 3.0) > $d.0)",
    "($b && $b)",
    "($b || !$b)",
    "($b != $b)",
    "any(lessThan($v, $v))",
    "!($v == $v)",
    "!(pair == Pair($u, pair.second))",
];
const FLOATS: &[&str] = &[
    "($f + $f)",
    "($f - $d.0)",
    "($d.0 - (-$f))",
    "($f * $e)",
    "(-($f * $d.0))",
    "((-$f) / 2.0)",
    "(float(a & 7u) * $f - float(a & 7u) * $f)",
    "min($f, $f)",
    "mix($f, $f, float(hidden($du) & 1u))",
    "mix(vec3($f, $f, 1.0), vec3($f, 2.0, $f), vec3(0.0, 1.0, 0.5))[$d % 3]",
    "dot(vec2($f, $f), vec2(float(hidden($du) & 1u), 0.0))",
    "(vec2($f, $f) * $e).y",
    "m[$u & 1u][$u & 1u]",
    "!(mat2($e, $e, $e, $e) * vec2($f, $f)).y",
    "!(vec2($f, $f) * transpose(mat2($e, $e, 0.0, $e))).x",
];
const HALVES: &[&str] = &[
    "float16_t($e)",
    "(-float16_t($e) / 2.0hf)",
    "(float16_t($e) * float16_t($e) - 3.0hf)",
    "mix(f16vec2($e, $e), f16vec2($e, $e), f16vec2(hidden($du) & 1u, 1.0)).y",
    "mix(f16vec2($e, $e), f16vec2($e, $e), f16vec2(0.0, 0.5))[$d & 1]",
];
const VECTOR_LEAVES: &[&str] = &["v", "uvec4($u, $u, $u, $u)", "uvec4($c, $c, $l, $c)", "!uvec4($V, hidden($K), $K)"];
const VECTORS: &[&str] = &[
    "uvec4($u, $u, $u, $u)",
    "uvec4($v.wx, $v.yy)",
    "uvec4($u, $v.zxy)",
    "$v.wzxy",
    "($v + $v)",
    "($v * $u)",
    "($v >> ($v & 31u))",
    "($v ^ uvec4(0u, 0u, 0u, 0u))",
    "($b ? $v : $v)",
    "uvec4(-ivec4($v))",
    "min($v, $v)",
    "!mix($v, $v, lessThan($v, $v))",
    "!uvec4(unpack8($u))",
    "!uvec4(unpack8($i))",
    "!uvec4(unpack16(pack64($v.xy)))",
    "!uvec4(i16vec4($v) + i16vec4($v))",
];
/// Of specialization constants, which the optimiser must leave and `constants` must fold.
const SPECIAL_LEAVES: &[&str] =
    &["SIZE", "uint(BIAS)", "uint(WIDE)", "gl_WorkGroupSize.x", "uint(SMALL)", "uint(LONG)"];
const SPECIALS: &[&str] = &[
    "($K + $K)",
    "($K * $l)",
    "($K / ($K | 1u))",
    "($K % ($K | 1u))",
    "($K >> ($K & 31u))",
    "(~$K & $l)",
    "uint(-int($K) >> 3)",
    "uint(int($K) / 3)",
    "($K > $K ? $K : $l)",
    "(int($K) < BIAS && WIDE ? $K : $K)",
    "uint(uint8_t($K))",
    "uint(int16_t($K) + SMALL)",
    "uint((LONG + uint64_t($K)) >> 20)",
    "uint(int64_t(int($K)) * -3l)",
    "$V.y",
];
const SPECIAL_VECTORS: &[&str] = &[
    "uvec2($K, $l)",
    "gl_WorkGroupSize.yx",
    "(WIDE ? uvec2($l, $K) : uvec2($K, $l))",
    "(uvec2($K, $K) * uvec2($l, 4u))",
    "uvec2(-ivec2(BIAS, $K) >> 1)",
    "uvec3($K, $l, $K).zx",
];
const LITERALS: &[&str] =
    &["0u", "0u", "1u", "1u", "2u", "4u", "7u", "255u", "0x80000000u", "0xffffffffu", "0xff0080ffu"];

const SIMPLE_STATEMENTS: &[&str] = &[
    "a = $u;",
    "b += $u;",
    "c = $d;",
    "c += $u;",
    "total = total * 31u + $u;",
    "total++;",
    "t[$d] ^= $u;",
    "t[$u & 3u] = $u;",
    "v = $v;",
    "v.zx = $v.xy;",
    "v[$d] = $u;",
    "v[$u & 3u] = $u;",
    "m[$d & 1][$d & 1] = $e;",
    "m[$d & 1] = vec2($e, $e);",
    "{ m[0].x = $e; m[$d & 1] = vec2($e, $e); m[0].y = $e; }",
    "pair = pair_of(pair.second, $u);",
    "nest.pair = pair;",
    "pair = nest.pair;",
    "nest.row[$u & 1u] = $u;",
    "nest.xy.y += $u;",
    "RESULT(8u + ($u & 3u)) += $u;",
    "shared_words[$u & 3u] = $u;",
    "{ uint first = a; a = b; b = c; c = first; }",
    "{ uint argument = $u, given, taken = $g(argument, b, given, pair); a += taken ^ given; }",
    "$j",
    "$j",
    "!nest = OTHER($u).nest;",
    "!{ Nest whole = OTHER($u).nest; c += whole.row[$u & 1u] + whole.xy.y; }",
    "!{ uint words[4] = OTHER($u).words; c += words[$u & 3u]; }",
    "!{ uint added = $u, before = atomicAdd(RESULT(8 + $d), added); a ^= before; }",
    // glslang never ends on a precise value that comes from a struct which is assigned from its own members.
    "!{ precise double exact = double(WORD($x & 3u) & 255u) * double(WORD($d) & 255u) + 1.0lf; c += uint(exact); }",
];
const STATEMENTS: &[&str] = &[
    "UNROLL for (int $n = 0; $n < $d; $n++) {\n$s$s}",
    "UNROLL for (int $n = $d; $n >= 1; $n--) {\n$s$s}",
    "UNROLL for (int $n = -$d; $n <= 1; $n += 2) {\n$s$s}",
    "UNROLL for (uint $n = 5u; $n > $du + 1u; $n -= 2u) {\n$s$s}",
    "UNROLL for (int $n = 0; $n++ < $d;) {\n$s$s}",
    "{ int $n = 0; UNROLL for (; $d > $n; $n++) {\n$s} c += uint($n); }",
    "{ int $n = 0; UNROLL for (; a += 3u, $n < $d; $n++) {\n$s} }",
    "{ int $n = 0; UNROLL do { $n++;\n$s$s} while ($n < $d); }",
    "for (uint $n = 0u; $n < (WORD($d) & 3u); $n++) {\n$j\n$j\n$s$s$s}",
    "for (uint $n = 0u; $n < 3u; $n++) {\n$j\n$j\nc = $du;\n$s\nc += $u; }",
    "for (int $n = 0; $n < 2; $n++) {\n$s}",
    "{ uint $n = 0u; while (true) { if (++$n > 2u) break;\n$s$s} }",
    "{ uint $n = 0u; do { $n++;\n$s$s} while ($n < 3u && $b); }",
    "if ($b) {\n$s} else {\n$s}",
    "if ($b) {\n$s$s}",
    "if ($b) return $u;",
    "switch ($u & 3u) { case 0u: {\n$s} break; case 2u: {\n$s} break; default: {\n$s} break; }",
    "!switch ($u & 3u) { case 0:\n$s case 1:\n$s break; default:\n$s case 3:\n$s}",
    "{ uint $n_copy[4] = t;\n$s t[2] = $n_copy[$u & 3u]; }",
    "{ Nest $n_copy = nest;\n$s b += $n_copy.row[$u & 1u]; }",
    "{\n$s$s}",
];

/// The body of the shader, for either language's prelude.
pub fn program(seed: u64, is_for_hlsl: bool) -> String {
    let mut writer = Writer {
        random: Rng::with_seed(seed),
        is_for_hlsl,
        is_constant: false,
        counters: Vec::new(),
        names: 0,
        function: 0,
    };
    let mut text =
        "uint f0(uint a, inout uint b, out uint c, inout Pair pair) { c = a + b++; return pair.first; }\n".to_owned();
    for function in 1..=2 {
        writer.function = function;
        let body = writer.filled("$s$s$s$s", 3);
        text += &format!(
            "uint f{function}(uint a, inout uint b, out uint c, inout Pair pair) {{ LOCALS\n{body}return ALL_LOCALS; }}\n"
        );
    }
    // A constant argument lets the optimiser fold much more.
    text + "MAIN { START
        RESULT(0) = f2(WORD(0), b, c, pair); RESULT(1) = b ^ c * 3u;
        RESULT(2) = f1(5u, b, c, pair); RESULT(3) = b ^ c * 3u;
        RESULT(4) = total; RESULT(5) = pair.first; RESULT(6) = pair.second; RESULT(7) = shared_words[1] + shared_words[2];\n}\n"
}

struct Writer {
    random: Rng,
    is_for_hlsl: bool,
    /// While it is set, each number comes from a literal, so that the optimiser can fold the expression.
    is_constant: bool,
    /// Those of the loops around this place.
    counters: Vec<String>,
    names: usize,
    function: usize,
}

impl Writer {
    fn filled(&mut self, pattern: &str, depth: u32) -> String {
        self.names += 1;
        let name = format!("n{}", self.names);
        let loops = self.counters.len();
        let mut pieces = pattern.split('$');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (symbol, rest) = piece.split_at(1);
            let is_in_loop = ["for (", "while (", "do {"].iter().any(|head| pattern.contains(head));
            if is_in_loop && matches!(symbol, "s" | "j") && self.counters.len() == loops {
                self.counters.push(name.clone());
            }
            text += &if symbol == "n" { name.clone() } else { self.symbol(symbol, depth) };
            text += rest;
        }
        self.counters.truncate(loops);
        text
    }

    fn symbol(&mut self, symbol: &str, depth: u32) -> String {
        // Some branches end early, so that others can be deep.
        let is_leaf = depth == 0 || self.random.u8(..4) == 0;
        let inner = depth.saturating_sub(1);
        match symbol {
            "s" if is_leaf => self.one_of(SIMPLE_STATEMENTS, 2) + "\n",
            "s" => self.one_of(STATEMENTS, inner) + "\n",
            "u" if is_leaf && self.is_constant => self.filled("hidden($l)", 0),
            "u" if is_leaf => self.one_of(UINT_LEAVES, 0),
            "u" if self.random.u8(..5) == 0 => self.constant(depth),
            "u" => self.one_of(UINTS, inner),
            "i" if is_leaf => self.filled("int($u)", 0),
            "i" => self.one_of(INTS, inner),
            "b" => self.one_of(if is_leaf { BOOL_LEAVES } else { BOOLS }, inner),
            "f" if !is_leaf => self.one_of(FLOATS, inner),
            // A float from 0 to 7.
            "e" | "f" => self.filled("float($u & 7u)", 0),
            "h" => self.one_of(HALVES, 0),
            "v" if is_leaf && self.is_constant => self.filled("uvec4($u, $u, $u, $u)", 0),
            "v" => self.one_of(if is_leaf { VECTOR_LEAVES } else { VECTORS }, inner),
            "K" if self.random.u8(..5) < 3 => self.one_of(SPECIAL_LEAVES, 0),
            "K" => self.one_of(SPECIALS, 0),
            "V" => self.one_of(SPECIAL_VECTORS, 0),
            // A constant that only the optimiser sees through.
            "c" => self.constant(0),
            "l" if self.random.bool() => format!("{:#x}u", self.random.u32(..)),
            "l" => self.one_of(LITERALS, 0),
            "d" => self.random.u8(..4).to_string(),
            "g" => format!("f{}", self.random.usize(..self.function)),
            "x" => self.random.choice(&self.counters).map_or("a".to_owned(), |counter| format!("uint({counter})")),
            "j" if self.counters.is_empty() => self.filled("c ^= $u;", 1),
            "j" => self.one_of(&["if ($b) continue;", "if ($b) break;", "if ($x == WORD($d) % 3u) continue;"], 1),
            _ => panic!("no pattern has ${symbol}"),
        }
    }

    fn constant(&mut self, depth: u32) -> String {
        let before = std::mem::replace(&mut self.is_constant, true);
        let text = if depth == 0 { self.symbol("u", 0) } else { self.one_of(UINTS, depth - 1) };
        self.is_constant = before;
        text
    }

    fn one_of(&mut self, patterns: &[&str], depth: u32) -> String {
        loop {
            let pattern = self.random.choice(patterns).expect("no list is empty");
            match pattern.strip_prefix('!') {
                Some(_) if self.is_for_hlsl => {}
                for_glsl => return self.filled(for_glsl.unwrap_or(pattern), depth),
            }
        }
    }
}
