//! What Slang's C++ and CUDA call, and their prelude lacks or has with another meaning.

use crate::Format;

/// The prelude ends with its include guard.
const END: &str = "\n#endif\n";
const SHIFTS: [&str; 2] = ["<<", ">>"];

/// The text that follows the prelude.
pub fn code_of(text: &str) -> &str {
    text.rsplit_once(END).map_or(text, |(_, code)| code)
}

pub fn complete(mut text: String, format: Format) -> String {
    let code = code_of(&text);
    let (prelude, is_cuda) = (&text[..text.len() - code.len()], format == Format::Cuda);
    let inline = if is_cuda { "__device__ inline" } else { "inline" };
    let mut added = String::new();
    for name in ["I8_sign(", "I16_sign(", "I32_sign(", "I64_sign("] {
        if code.contains(name) && !prelude.contains(name) {
            added += &format!("template<typename T> {inline} int {name}T x) {{ return (x > 0) - (x < 0); }}\n");
        }
    }
    // A vector may be shifted by one of the other signedness.
    for shift in SHIFTS.into_iter().filter(|shift| code.contains(&format!(" {shift} "))) {
        if is_cuda {
            let has_both =
                |width: &usize| code.contains(&format!(" int{width} ")) && code.contains(&format!("uint{width} "));
            added.extend((2..=4).filter(has_both).map(|width| cuda_shifts(shift, width)));
        } else if code.contains("Vector<int32_t") {
            added += &format!(
                "template<typename T, typename U, int n> inline Vector<T, n> operator{shift}(Vector<T, n> a, const Vector<U, n>& b) \
                 {{ for (int i = 0; i < n; i++) a[i] {shift}= b[i]; return a; }}\n"
            );
        }
    }
    // C's `round` takes a half away from 0, and HLSL's to the even number.
    let rounds = code.contains("_round(");
    text.insert_str(prelude.len(), &added);
    if rounds {
        text = text
            .replace("return ::roundf(f);", "return ::rintf(f);")
            .replace("return ::round(f);", "return ::rint(f);");
    }
    text
}

fn cuda_shifts(shift: &str, width: usize) -> String {
    let steps = String::from_iter("xyzw".chars().take(width).map(|part| format!("a.{part} {shift}= b.{part}; ")));
    let define = |(left, right)| {
        format!(
            "__device__ inline {left}{width} operator{shift}({left}{width} a, {right}{width} b) {{ {steps}return a; }}\n"
        )
    };
    [("int", "uint"), ("uint", "int")].map(define).concat()
}
