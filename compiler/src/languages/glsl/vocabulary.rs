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

/// No version lets a source declare one of these.
const STATEMENT_KEYWORDS: [&str; 13] =
    ["if", "else", "for", "while", "do", "switch", "case", "default", "break", "continue", "return", "true", "false"];

const OTHER_KEYWORDS: &str = "discard const in out inout highp mediump lowp unroll dont_unroll flatten branch";

/// What follows `sampler`, `texture` or `image` in the name of a type.
const IMAGE_SHAPES: [&str; 11] =
    ["1D", "2D", "3D", "Cube", "2DRect", "1DArray", "2DArray", "CubeArray", "Buffer", "2DMS", "2DMSArray"];

/// Each is a function of its arguments alone.
const FUNCTIONS: &str = "radians degrees sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh pow exp log exp2 log2 sqrt \
    inversesqrt abs sign floor trunc round roundEven ceil fract mod modf min max clamp mix step smoothstep isnan isinf fma frexp \
    ldexp floatBitsToInt floatBitsToUint intBitsToFloat uintBitsToFloat packUnorm2x16 packSnorm2x16 packUnorm4x8 packSnorm4x8 \
    unpackUnorm2x16 unpackSnorm2x16 unpackUnorm4x8 unpackSnorm4x8 packHalf2x16 unpackHalf2x16 pack16 pack32 pack64 unpack8 unpack16 \
    unpack32 length distance dot cross normalize faceforward reflect refract matrixCompMult outerProduct transpose determinant \
    inverse lessThan lessThanEqual greaterThan greaterThanEqual equal notEqual any all not uaddCarry usubBorrow umulExtended \
    imulExtended bitfieldExtract bitfieldInsert bitfieldReverse bitCount findLSB findMSB";

/// glslang only checks a call of one of these. Its capability or mode is declared when its code is written.
const DEVICE_FUNCTIONS: &str = "texture textureProj textureLod textureOffset textureProjOffset textureLodOffset textureProjLod \
    textureProjLodOffset textureGrad textureGradOffset textureProjGrad textureProjGradOffset textureGather textureGatherOffset \
    textureGatherOffsets textureSize textureQueryLod textureQueryLevels textureSamples texelFetch texelFetchOffset subpassLoad \
    dFdx dFdy dFdxFine dFdyFine dFdxCoarse dFdyCoarse fwidth fwidthFine fwidthCoarse \
    imageLoad imageStore imageSize imageSamples imageAtomicAdd imageAtomicMin imageAtomicMax imageAtomicAnd imageAtomicOr \
    imageAtomicXor imageAtomicExchange imageAtomicCompSwap atomicAdd atomicMin atomicMax atomicAnd atomicOr atomicXor \
    atomicExchange atomicCompSwap barrier memoryBarrier memoryBarrierBuffer memoryBarrierShared memoryBarrierImage \
    groupMemoryBarrier";

/// Inputs that are no arrays and no members of a block. A source that declares one again has made it its own.
const INPUTS: &str = "gl_FragCoord gl_FrontFacing gl_PointCoord gl_VertexIndex gl_InstanceIndex gl_GlobalInvocationID \
    gl_LocalInvocationID gl_LocalInvocationIndex gl_WorkGroupID gl_NumWorkGroups";

/// The words that are searched for in a unit, and that pasting could spell though no file has them.
pub const TELLING_WORDS: [&str; 9] =
    ["main", "precise", "precision", "struct", "uniform", "buffer", "in", "out", "inout"];

pub fn is_built_in_type(word: &str) -> bool {
    if SCALARS.contains(&word) || is_sampler_or_image(word) {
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

pub fn is_statement_keyword(word: &str) -> bool {
    STATEMENT_KEYWORDS.contains(&word)
}

pub fn is_qualifier(word: &str) -> bool {
    QUALIFIERS.contains(&word)
}

/// Whether `word` is a prefix, then `stem`, then a size, as in `ivec3` and `dmat2x4`.
fn is_vector_or_matrix(word: &str, stem: &str) -> bool {
    let Some((prefix, size)) = word.split_once(stem) else { return false };
    VECTOR_PREFIXES.contains(&prefix) && matches!(size.as_bytes(), [b'2'..=b'4'] | [b'2'..=b'4', b'x', b'2'..=b'4'])
}

fn is_sampler_or_image(word: &str) -> bool {
    let word = word.strip_suffix("Shadow").unwrap_or(word);
    let has_shape = |name: &str| {
        let shape = ["sampler", "texture", "image"].iter().find_map(|kind| name.strip_prefix(kind));
        shape.is_some_and(|shape| IMAGE_SHAPES.contains(&shape))
    };
    word == "sampler" || has_shape(word) || word.strip_prefix(['i', 'u']).is_some_and(has_shape)
}

pub fn is_harmless(word: &str) -> bool {
    static WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        [OTHER_KEYWORDS, FUNCTIONS, DEVICE_FUNCTIONS, INPUTS].iter().flat_map(|list| list.split(' ')).collect()
    });
    is_statement_keyword(word) || WORDS.contains(word)
}
