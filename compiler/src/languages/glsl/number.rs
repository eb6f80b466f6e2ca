//! The numbers that glslang reads without a complaint of their spelling.

use crate::languages::name::is_word_byte;

/// What glslang asks of a literal, but only where it stands outside every conditional.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Demand {
    #[default]
    Nothing,
    /// A version that has the suffix `f`.
    Version,
    Extension,
}

/// The length of the number that `rest` starts with. `None` if it is malformed or too large.
///
/// A name may follow it at once, as in `2D`, unless glslang would take that for a suffix or an exponent.
pub fn length(rest: &str) -> Option<usize> {
    let length = match rest.strip_prefix("0x").or(rest.strip_prefix("0X")) {
        Some(digits) => "0x".len() + integer_length(digits, 16)?,
        None => match float_length(rest) {
            Some(length) => length,
            None => integer_length(rest, if rest.starts_with('0') { 8 } else { 10 })?,
        },
    };
    let Some(next) = rest.as_bytes().get(length).copied().filter(|next| is_word_byte(*next)) else {
        return Some(length);
    };
    let is_bare = rest[..length].bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    let could_continue = next.is_ascii_digit() || b"efhlus".contains(&next.to_ascii_lowercase());
    if is_bare && !could_continue { Some(length) } else { None }
}

/// For a number that [`length`] has recognised.
pub fn demand(number: &str) -> Demand {
    let is_hexadecimal = number.contains(['x', 'X']);
    if number.contains(['l', 'L', 's', 'S', 'h', 'H']) {
        Demand::Extension
    } else if number.ends_with(['f', 'F']) && !is_hexadecimal {
        Demand::Version
    } else {
        Demand::Nothing
    }
}

fn integer_length(text: &str, radix: u32) -> Option<usize> {
    let digits = digit_count(text, radix);
    let value = u64::from_str_radix(&text[..digits], radix).ok()?;
    let suffix = suffix_of(&text[digits..], &["ul", "us", "u", "l", "s"]);
    let max = match suffix {
        "ul" | "l" => u64::MAX,
        "us" | "s" => u16::MAX.into(),
        _ => u32::MAX.into(),
    };
    if value <= max { Some(digits + suffix.len()) } else { None }
}

/// `None` unless it has a point or an exponent.
fn float_length(text: &str) -> Option<usize> {
    let whole_digits = digit_count(text, 10);
    let mut length = whole_digits;
    if let Some(fraction) = text[length..].strip_prefix('.') {
        length += 1 + digit_count(fraction, 10);
    }
    if let Some(exponent) = text[length..].strip_prefix(['e', 'E']) {
        let unsigned = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
        let digits = digit_count(unsigned, 10);
        if digits > 0 {
            length = text.len() - unsigned.len() + digits;
        }
    }
    if length == whole_digits {
        return None;
    }
    Some(length + suffix_of(&text[length..], &["lf", "hf", "f"]).len())
}

fn digit_count(text: &str, radix: u32) -> usize {
    text.bytes().take_while(|byte| char::from(*byte).is_digit(radix)).count()
}

/// The first of the suffixes that `text` starts with in any letter case, or else an empty one.
fn suffix_of(text: &str, suffixes: &[&'static str]) -> &'static str {
    let is_there = |suffix: &&str| text.get(..suffix.len()).is_some_and(|start| start.eq_ignore_ascii_case(suffix));
    suffixes.iter().copied().find(is_there).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::length;

    #[test]
    fn a_number_ends_where_glslang_ends_it() {
        for (text, number) in [
            ("0xE+N", "0xE"),
            ("1e+3f+1", "1e+3f"),
            ("1.5.x", "1.5"),
            (".5LF)", ".5LF"),
            ("09.5", "09.5"),
            ("2D", "2"),
            ("1.xx", "1."),
            ("0xFFFFFFFFFFul", "0xFFFFFFFFFFul"),
        ] {
            assert_eq!(length(text), Some(number.len()), "{text}");
        }
        for refused in ["0x", "09", "1e", "1.e+", "1f", "1.0l", "1uls", "4294967296", "65536s", "1.0fe2m1", "0x1g"] {
            assert_eq!(length(refused), None, "{refused}");
        }
    }
}
