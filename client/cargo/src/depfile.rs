//! Make-style depfiles, which Make, Ninja and CMake all read.

use std::io;

const MAX_WORDS_IN_A_PATH: usize = 16;

/// One rule. `target` is already escaped.
pub fn rule<'a>(target: &str, prerequisites: impl IntoIterator<Item = &'a str>) -> io::Result<String> {
    let mut list = String::new();
    for path in prerequisites {
        list.push(' ');
        list += &escape(path)?;
    }
    Ok(format!("{target}:{list}\n"))
}

/// The rule, and an empty one for each prerequisite, without which Make stops once that is deleted.
pub fn rules(targets: &[String], prerequisites: &[&str]) -> io::Result<String> {
    let targets = targets.iter().map(|target| escape(target)).collect::<io::Result<Vec<_>>>()?;
    let mut text = rule(&targets.join(" "), prerequisites.iter().copied())?;
    for path in prerequisites {
        // With `=`, the empty rule would be an assignment.
        if !path.contains('=') {
            text += &rule(&escape(path)?, [])?;
        }
    }
    Ok(text)
}

/// Refuses what those tools can't all be made to take as a name: Make would run what follows `;` or `!=`.
pub fn escape(path: &str) -> io::Result<String> {
    let path = if cfg!(windows) { &path.replace('\\', "/") } else { path };
    if path.contains(|character: char| character.is_control() || ";|\\".contains(character)) || path.contains("!=") {
        return Err(io::Error::other(format!("a depfile can't name `{}`; rename it", path.escape_debug())));
    }
    // They all know a drive when they see one, and not all of them know it with a `\` in it.
    let has_drive = cfg!(windows) && path.starts_with(char::is_alphabetic) && path.get(1..3) == Some(":/");
    let (drive, rest) = path.split_at(if has_drive { 2 } else { 0 });
    Ok(drive.to_owned() + &rest.replace('$', "$$").replace(' ', "\\ ").replace('#', "\\#").replace(':', "\\:"))
}

/// The prerequisites of the first rule. `Err` has the text that names no file.
///
/// Some compilers, glslc among them, don't escape spaces. So words are joined until they name a file that `exists`.
pub fn prerequisites(text: &str, exists: impl Fn(&str) -> bool) -> Result<Vec<String>, String> {
    let text = text.replace("\\\r\n", " ").replace("\\\n", " ");
    let rule = text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    let (_, list) = rule.split_once(": ").ok_or_else(|| rule.to_owned())?;
    let mut paths = Vec::new();
    let mut path = String::new();
    let mut characters = list.chars().chain([' ']).peekable();
    while let Some(character) = characters.next() {
        match (character, characters.peek()) {
            // A share starts with two, whether or not the compiler escapes them.
            ('\\', Some('\\')) if cfg!(windows) && path.is_empty() => path.push(character),
            ('\\', Some(' ' | '#' | ':' | '\\' | '[' | ']')) | ('$', Some('$')) => path.extend(characters.next()),
            (' ' | '\t', _) if path.is_empty() => {}
            (' ' | '\t', _) if exists(&path) => paths.push(std::mem::take(&mut path)),
            _ => path.push(character),
        }
    }
    if path.is_empty() { Ok(paths) } else { Err(path.trim_end().to_owned()) }
}

/// The files that the text names if nothing in it is an escape. [`prerequisites`] takes `a b.h` for two files if both
/// exist, and `c$$.h` for `c$.h`, which is wrong where the compiler does not escape.
pub fn unescaped_readings(text: &str, exists: impl Fn(&str) -> bool) -> Vec<String> {
    let mut paths = Vec::new();
    for line in text.lines() {
        let words: Vec<&str> = line.split_once(": ").map_or(line, |(_, list)| list).split(' ').collect();
        let runs = (1..=MAX_WORDS_IN_A_PATH).flat_map(|count| words.windows(count));
        paths.extend(runs.map(|run| run.join(" ")).filter(|path| exists(path)));
    }
    paths
}

#[cfg(test)]
mod tests {
    #[test]
    fn escaped_and_unescaped_spaces_and_continued_lines() {
        let read = |text| super::prerequisites(text, |path| ["a b.h", "é#$.h", "c.h"].contains(&path));
        assert_eq!(read("o ut: a\\ b.h \\\r\n é\\#$$.h\tc.h\nc.h:\n").unwrap(), ["a b.h", "é#$.h", "c.h"]);
        assert_eq!(read("out: a b.h c.h").unwrap(), ["a b.h", "c.h"]);
        assert_eq!(read("out: c.h gone.h"), Err("gone.h".to_owned()));
        assert!(read("").is_err());
    }

    #[test]
    #[cfg(windows)]
    fn drives_shares_and_backslashes() {
        assert_eq!(super::rule("out", [r"C:\a b\c.h", r"\\host\d.h"]).unwrap(), "out: C:/a\\ b/c.h //host/d.h\n");
        let read = |text| super::prerequisites(text, |_| true).unwrap();
        assert_eq!(read(r"C:\out: C:\a\b.h C\:\\c\\d.h \\host\e.h"), [r"C:\a\b.h", r"C:\c\d.h", r"\\host\e.h"]);
    }

    proptest::proptest! {
        #[test]
        #[cfg(unix)] // On Windows, `\` is written as `/`.
        fn what_is_written_is_read_back(paths in proptest::collection::vec(r"[a-cé /:#$%()\[\]=!;\\\n]{1,6}", 1..4)) {
            match super::rule("out", paths.iter().map(String::as_str)) {
                Ok(rule) => assert_eq!((super::prerequisites(&rule, |_| true), rule.lines().count()), (Ok(paths), 1)),
                Err(_) => assert!(paths.iter().any(|path| path.contains([';', '\\', '\n']) || path.contains("!="))),
            }
        }

        #[test]
        fn any_text_gives_only_files_that_exist(text in r"(a|é|: | |\\|\n|\r|\t|\$|#){0,20}") {
            let exists = |path: &str| path.len().is_multiple_of(2);
            assert!(super::prerequisites(&text, exists).iter().flatten().all(|path| exists(path)));
        }
    }
}
