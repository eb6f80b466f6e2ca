//! WGSL without its comments.

/// WGSL ends a line at these too, and so ends a comment.
const RARE_LINE_ENDS: [char; 5] = ['\x0b', '\x0c', '\u{85}', '\u{2028}', '\u{2029}'];
/// No token has one of these beside another character.
const PUNCTUATION: [char; 8] = ['(', ')', '{', '}', '[', ']', ',', ';'];

/// The text with one space, or none, for each run of comments and spaces. `None` if a comment's end is in doubt.
pub fn without_comments(text: &str) -> Option<String> {
    if text.contains(RARE_LINE_ENDS) {
        return None;
    }
    let mut kept = String::with_capacity(text.len());
    let mut follows_gap = false;
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let gap_length = match rest.as_bytes() {
            [b' ' | b'\t' | b'\n', ..] => 1,
            [b'/', b'/', ..] => rest.find('\n').unwrap_or(rest.len()),
            [b'/', b'*', ..] => block_length(rest.as_bytes())?,
            _ => 0,
        };
        if gap_length == 0 {
            if follows_gap && !kept.is_empty() && !kept.ends_with(PUNCTUATION) && !PUNCTUATION.contains(&first) {
                kept.push(' ');
            }
            kept.push(first);
        }
        follows_gap = gap_length > 0;
        rest = &rest[gap_length.max(first.len_utf8())..];
    }
    Some(kept)
}

/// Block comments nest.
fn block_length(bytes: &[u8]) -> Option<usize> {
    let mut depth = 1;
    let mut length = "/*".len();
    while depth > 0 {
        let (change, step) = match bytes[length..] {
            [] => return None,
            [b'/', b'*', ..] => (1, 2),
            [b'*', b'/', ..] => (-1, 2),
            _ => (0, 1),
        };
        depth += change;
        length += step;
    }
    Some(length)
}

#[test]
fn comments_nest_and_still_part_tokens() {
    assert_eq!(without_comments("// a\nf( /* b /* c */ d */ 1, x/**/y - -z );\n").unwrap(), "f(1,x y - -z);");
    assert_eq!(without_comments("a /* b /* c */"), None);
    assert_eq!(without_comments("// a\u{2028}b"), None);
}
