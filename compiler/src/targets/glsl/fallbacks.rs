//! Built-in functions that SPIRV-Cross calls whatever the version, for the versions that lack them.

const FIRST_DESKTOP_WITH_ALL: u32 = 400;
const FIRST_ES_WITH_ALL: u32 = 310;
const FIRST_DESKTOP_WITH_PACKING: u32 = 420;

/// GL ES has always had these.
const PACKING: [&str; 3] = ["ackUnorm2x16(", "ackSnorm2x16(", "ackHalf2x16("];

/// `$F`, `$I` and `$U` stand for each width of float, int and uint in turn.
const FUNCTIONS: [(&str, &str); 13] = [
    (
        "packUnorm4x8",
        "uint packUnorm4x8(vec4 v) { uvec4 b = uvec4(round(clamp(v, 0.0, 1.0) * 255.0)) << uvec4(0, 8, 16, 24); \
         return b.x | b.y | b.z | b.w; }",
    ),
    (
        "packSnorm4x8",
        "uint packSnorm4x8(vec4 v) { uvec4 b = uvec4(ivec4(round(clamp(v, -1.0, 1.0) * 127.0)) & 255) << uvec4(0, 8, 16, 24); \
         return b.x | b.y | b.z | b.w; }",
    ),
    ("unpackUnorm4x8", "vec4 unpackUnorm4x8(uint p) { return vec4(uvec4(p) >> uvec4(0, 8, 16, 24) & 255u) / 255.0; }"),
    (
        "unpackSnorm4x8",
        "vec4 unpackSnorm4x8(uint p) { return max(vec4(ivec4(uvec4(p) << uvec4(24, 16, 8, 0)) >> 24) / 127.0, -1.0); }",
    ),
    (
        "bitCount",
        "$I bitCount($U v) { $U n = $U(0); for (int i = 0; i < 32; i++) { n += v >> i & 1u; } return $I(n); }\n\
         $I bitCount($I v) { return bitCount($U(v)); }",
    ),
    (
        "findLSB",
        "$I findLSB($U v) { $I n = $I(-1); for (int i = 31; i >= 0; i--) { n += $I(v >> i & 1u) * (i - n); } return n; }\n\
         $I findLSB($I v) { return findLSB($U(v)); }",
    ),
    (
        "findMSB",
        "$I findMSB($U v) { $I n = $I(-1); for (int i = 0; i < 32; i++) { n += $I(v >> i & 1u) * (i - n); } return n; }\n\
         $I findMSB($I v) { return findMSB($U(v ^ v >> 31)); }",
    ),
    (
        "bitfieldReverse",
        "$U bitfieldReverse($U v) { $U r = $U(0); for (int i = 0; i < 32; i++) { r = r << 1 | v >> i & 1u; } return r; }\n\
         $I bitfieldReverse($I v) { return $I(bitfieldReverse($U(v))); }",
    ),
    (
        "bitfieldExtract",
        "$U bitfieldExtract($U v, int at, int n) { return n == 0 ? $U(0) : v << 32 - at - n >> 32 - n; }\n\
         $I bitfieldExtract($I v, int at, int n) { return n == 0 ? $I(0) : v << 32 - at - n >> 32 - n; }",
    ),
    (
        "bitfieldInsert",
        "$U bitfieldInsert($U v, $U bits, int at, int n) { if (n == 0) { return v; } uint mask = ~0u >> 32 - n << at; \
         return v & ~mask | bits << at & mask; }\n\
         $I bitfieldInsert($I v, $I bits, int at, int n) { return $I(bitfieldInsert($U(v), $U(bits), at, n)); }",
    ),
    (
        "frexp",
        "$F frexp($F v, out $I exponent) { $U bits = floatBitsToUint(v); $F is_set = abs(sign(v)); \
         exponent = ($I(bits >> 23 & 255u) - 126) * $I(is_set); return uintBitsToFloat(bits & 0x807fffffu | 0x3f000000u) * is_set; }",
    ),
    ("ldexp", "$F ldexp($F v, $I exponent) { return v * exp2($F(exponent)); }"),
    ("fma", "$F fma($F a, $F b, $F c) { return a * b + c; }"),
];

const WIDTHS: [[&str; 3]; 4] =
    [["float", "int", "uint"], ["vec2", "ivec2", "uvec2"], ["vec3", "ivec3", "uvec3"], ["vec4", "ivec4", "uvec4"]];

pub fn add(text: String, version: u32, es: bool) -> String {
    let mut text = compare_cube_arrays_by_level(text);
    if !es && version < FIRST_DESKTOP_WITH_PACKING && PACKING.iter().any(|name| text.contains(name)) {
        text = with_extension(&text, "GL_ARB_shading_language_packing");
    }
    if version >= if es { FIRST_ES_WITH_ALL } else { FIRST_DESKTOP_WITH_ALL } {
        return text;
    }
    for (name, template) in FUNCTIONS {
        if calls(&text, name).is_empty() {
            continue;
        }
        let mut definitions: Vec<String> = WIDTHS
            .iter()
            .map(|[float, int, uint]| template.replace("$F", float).replace("$I", int).replace("$U", uint) + "\n")
            .collect();
        definitions.dedup();
        // The directives and default precisions end at the first empty line.
        text = text.replacen("\n\n", &format!("\n\n{}\n", definitions.concat()), 1);
        // A driver may know the name from a later version, and refuse to have it defined.
        for start in calls(&text, name).into_iter().rev() {
            text.insert_str(start, "spv_");
        }
    }
    text
}

pub fn with_extension(text: &str, name: &str) -> String {
    text.replacen('\n', &format!("\n#extension {name} : require\n"), 1)
}

/// For level 0 of a shadow sampler, SPIRV-Cross gives gradients of 0. No GL has that for an array of cube maps.
fn compare_cube_arrays_by_level(text: String) -> String {
    const GRADIENTS: &str = ", vec3(0.0), vec3(0.0))";
    let declarations = text.split(" samplerCubeArrayShadow ").skip(1);
    let samplers: Vec<&str> = declarations.filter_map(|rest| rest.split([';', ',', ')', '[']).next()).collect();
    let mut mended = text.clone();
    for sampler in samplers {
        for ending in [',', '['] {
            while let Some(start) = mended.find(&format!("textureGrad({sampler}{ending}"))
                && let Some(length) = mended[start..].find(GRADIENTS)
            {
                mended.replace_range(start + length..start + length + GRADIENTS.len(), ", 0.0)");
                mended.replace_range(start..start + "textureGrad".len(), "textureLod");
            }
        }
    }
    if mended == text { text } else { with_extension(&mended, "GL_EXT_texture_shadow_lod") }
}

/// Where a function's whole name comes before a bracket.
fn calls(text: &str, name: &str) -> Vec<usize> {
    let starts_word = |start: &usize| !text[..*start].ends_with(|last: char| last.is_alphanumeric() || last == '_');
    text.match_indices(&format!("{name}(")).map(|(start, _)| start).filter(starts_word).collect()
}
