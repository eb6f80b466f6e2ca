//! The words of GLSL that leave no trace in a module when the function that has them is dropped.

use std::collections::HashSet;
use std::sync::LazyLock;

const SCALARS: [&str; 16] = [
    "void",
    "bool",
    "int",
    "uint",
    "float",
    "double",
    "int8_t",
    "uint8_t",
    "int16_t",
    "uint16_t",
    "int32_t",
    "uint32_t",
    "int64_t",
    "uint64_t",
    "float16_t",
    "float32_t",
];
const VECTOR_PREFIXES: [&str; 16] =
    ["", "b", "i", "u", "d", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f16", "f32", "f64"];

const QUALIFIERS: [&str; 14] = [
    "const",
    "in",
    "out",
    "inout",
    "uniform",
    "buffer",
    "shared",
    "layout",
    "struct",
    "readonly",
    "writeonly",
    "highp",
    "mediump",
    "lowp",
];

const KEYWORDS: &str =
    "if else for while do switch case default break continue return const in out inout true false highp mediump lowp";

/// Each is a function of its arguments alone.
const FUNCTIONS: &str = "radians degrees sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh pow exp log exp2 log2 sqrt \
    inversesqrt abs sign floor trunc round roundEven ceil fract mod modf min max clamp mix step smoothstep isnan isinf fma frexp \
    ldexp floatBitsToInt floatBitsToUint intBitsToFloat uintBitsToFloat packUnorm2x16 packSnorm2x16 packUnorm4x8 packSnorm4x8 \
    unpackUnorm2x16 unpackSnorm2x16 unpackUnorm4x8 unpackSnorm4x8 packHalf2x16 unpackHalf2x16 pack16 pack32 pack64 unpack8 unpack16 \
    unpack32 length distance dot cross normalize faceforward reflect refract matrixCompMult outerProduct transpose determinant \
    inverse lessThan lessThanEqual greaterThan greaterThanEqual equal notEqual any all not uaddCarry usubBorrow umulExtended \
    imulExtended bitfieldExtract bitfieldInsert bitfieldReverse bitCount findLSB findMSB";

pub fn is_built_in_type(word: &str) -> bool {
    if SCALARS.contains(&word) {
        return true;
    }
    word.ends_with(['2', '3', '4']) && (is_vector_or_matrix(word, "vec") || is_vector_or_matrix(word, "mat"))
}

/// Whether it is a keyword in every version. The name of any other type may be a variable's or a function's.
pub fn is_core_type(word: &str) -> bool {
    matches!(
        word.trim_end_matches(['2', '3', '4']),
        "void" | "bool" | "int" | "float" | "vec" | "bvec" | "ivec" | "mat"
    )
}

pub fn is_qualifier(word: &str) -> bool {
    QUALIFIERS.contains(&word)
}

/// Whether `word` is a prefix, then `stem`, then a size, as in `ivec3` and `dmat2x4`.
fn is_vector_or_matrix(word: &str, stem: &str) -> bool {
    let Some((prefix, size)) = word.split_once(stem) else { return false };
    VECTOR_PREFIXES.contains(&prefix) && matches!(size.as_bytes(), [b'2'..=b'4'] | [b'2'..=b'4', b'x', b'2'..=b'4'])
}

pub fn is_harmless(word: &str) -> bool {
    static WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| KEYWORDS.split(' ').chain(FUNCTIONS.split(' ')).collect());
    WORDS.contains(word)
}
