//! A file's lines, without their comments.

/// WGSL ends a line at these too, and so ends a comment.
const RARE_LINE_ENDS: [char; 5] = ['\x0b', '\x0c', '\u{85}', '\u{2028}', '\u{2029}'];
/// No token has one of these beside another character.
const PUNCTUATION: [char; 8] = ['(', ')', '{', '}', '[', ']', ',', ';'];

pub struct Line {
    /// It counts from 1.
    pub number: u32,
    /// It has a space for each character of a comment, so no column moves.
    pub code: String,
}

impl Line {
    /// The word after a `#` that starts the line, and what follows that.
    pub fn directive(&self) -> Option<(&str, &str)> {
        let after_mark = self.code.trim_start().strip_prefix('#')?.trim_start();
        let (word, rest) = after_mark.split_at(first_name(after_mark).len());
        Some((word, rest.trim()))
    }
}

/// Empty if the text starts with something else.
pub fn first_name(text: &str) -> &str {
    text.split(|character: char| !character.is_alphanumeric() && character != '_').next().unwrap_or_default()
}

pub fn split(text: &str) -> impl Iterator<Item = Line> {
    let mut open_comments = 0;
    (1..).zip(text.lines()).map(move |(number, line)| Line { number, code: blank_comments(line, &mut open_comments) })
}

/// The text with one space, or none, for each run of comments and spaces. `None` if a comment's end is in doubt.
pub fn without_comments(text: &str) -> Option<String> {
    let mut kept = String::with_capacity(text.len());
    let mut open_comments = 0;
    for line in text.split('\n') {
        for word in blank_comments(line, &mut open_comments).split([' ', '\t']).filter(|word| !word.is_empty()) {
            if !kept.is_empty() && !kept.ends_with(PUNCTUATION) && !word.starts_with(PUNCTUATION) {
                kept.push(' ');
            }
            kept.push_str(word);
        }
    }
    (open_comments == 0 && !text.contains(RARE_LINE_ENDS)).then_some(kept)
}

/// Block comments nest. The path of an import may hold `//`.
fn blank_comments(line: &str, open_comments: &mut usize) -> String {
    let mut code = String::with_capacity(line.len());
    let mut is_in_quotes = false;
    let mut characters = line.chars().peekable();
    while let Some(character) = characters.next() {
        match (character, characters.peek()) {
            ('/', Some('/')) if !is_in_quotes && *open_comments == 0 => break,
            ('/', Some('*')) if !is_in_quotes => *open_comments += 1,
            ('*', Some('/')) if *open_comments > 0 => *open_comments -= 1,
            _ if *open_comments > 0 => {
                code.push(' ');
                continue;
            }
            _ => {
                is_in_quotes ^= character == '"';
                code.push(character);
                continue;
            }
        }
        characters.next();
        code += "  ";
    }
    code
}

#[test]
fn a_directive_in_a_comment_is_none_and_columns_stay() {
    let lines = Vec::from_iter(split("a /* /* */\n#ifdef X */ b // #c\n # import \"a://b\""));
    assert_eq!(
        Vec::from_iter(lines.iter().map(|line| line.code.trim_end())),
        ["a", "            b", " # import \"a://b\""]
    );
    assert_eq!(lines[2].directive(), Some(("import", "\"a://b\"")));
}

#[test]
fn comments_nest_and_still_part_tokens() {
    assert_eq!(without_comments("// a\nf( /* b /* c */ d */ 1, x/**/y - -z );\n").unwrap(), "f(1,x y - -z);");
    assert_eq!(without_comments("a /* b /* c */"), None);
    assert_eq!(without_comments("// a\u{2028}b"), None);
}
