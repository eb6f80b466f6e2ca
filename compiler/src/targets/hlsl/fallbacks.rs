//! GLSL's functions that SPIRV-Cross calls in HLSL too.

/// `$I` and `$U` stand for each width of int and uint in turn. No shader model before 6.0 has 64-bit integers.
const FUNCTIONS: [(&str, &str); 4] = [
    ("uaddCarry(", "$U uaddCarry($U a, $U b, out $U carry) { $U sum = a + b; carry = $U(sum < a); return sum; }"),
    ("usubBorrow(", "$U usubBorrow($U a, $U b, out $U borrow) { borrow = $U(a < b); return a - b; }"),
    (
        "mulExtended(",
        "void umulExtended($U a, $U b, out $U high, out $U low) { $U a0 = a & 0xffffu, a1 = a >> 16, b0 = b & 0xffffu, \
         b1 = b >> 16; $U middle = a1 * b0 + (a0 * b0 >> 16); \
         high = a1 * b1 + (middle >> 16) + ((a0 * b1 + (middle & 0xffffu)) >> 16); low = a * b; }",
    ),
    (
        "imulExtended(",
        "void imulExtended($I a, $I b, out $I high, out $I low) { $U h, l; umulExtended($U(a), $U(b), h, l); \
         high = $I(h) - ((a >> 31) & b) - ((b >> 31) & a); low = $I(l); }",
    ),
];

pub fn add(text: String) -> String {
    let mut definitions = String::new();
    for (_, template) in FUNCTIONS.iter().filter(|(call, _)| text.contains(call)) {
        for width in ["", "2", "3", "4"] {
            definitions += &template.replace("$I", &format!("int{width}")).replace("$U", &format!("uint{width}"));
            definitions.push('\n');
        }
    }
    if definitions.is_empty() { text } else { format!("{definitions}\n{text}") }
}
