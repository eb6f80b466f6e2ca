//! What a compiler can see of the files that it reads.

use super::tags;
use super::tokens::{Tokens, may_depend_on_lines};
use crate::languages::name::can_be_pasted;
use crate::{ReadFiles, Source};

pub const IMPORT_KEYWORDS: [&str; 4] = ["import", "__import", "__include", "implementing"];

/// Whether a compile of these files can see nothing but their tokens. `defines` has every macro that it is given.
pub fn are_seen_only_as_tokens(files: &ReadFiles, defines: &str) -> bool {
    let may_import = || IMPORT_KEYWORDS.iter().any(|keyword| may_come_to(keyword, files, &[defines]));
    if files.iter().any(|(_, source)| sets_warnings(source)) && may_import() {
        return false;
    }
    let defines = Source::new(defines.into());
    let has_markdown = files.iter().any(|(path, _)| is_markdown(path));
    let sources = files.iter().map(|(_, source)| *source).chain([&defines]);
    let all: Option<Vec<&Tokens>> = sources.map(Tokens::of).collect();
    !has_markdown && all.is_some_and(|all| !may_depend_on_lines(&all))
}

/// Whether it may have a `#pragma warning` for Slang. One in a module also acts on the same bytes of every other module.
pub fn sets_warnings(source: &Source) -> bool {
    Tokens::of(source)
        .is_none_or(|tokens| tags::settings(tokens).any(|setting| tokens.word(setting.start + 1) == "pragma"))
}

/// Whether a preprocessor that has read these files may have come to a macro's name. `given` are the texts of its defines
/// and arguments.
pub fn may_read_macro(name: &str, files: &ReadFiles, given: &[&str]) -> bool {
    // The compiler may define or read such a name by itself.
    name.starts_with("__") || may_come_to(name, files, given)
}

fn may_come_to(name: &str, files: &ReadFiles, given: &[&str]) -> bool {
    let all: Option<Vec<&Tokens>> = files.iter().map(|(_, source)| Tokens::of(source)).collect();
    let Some(all) = all else { return true };
    let is_token =
        |word: &str| all.iter().any(|tokens| tokens.has_word(word)) || given.iter().any(|text| text.contains(word));
    // The compiler's own macros, such as `__LINE__`, give numbers.
    let is_fragment = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit()) || is_token(word);
    let pastes = all.iter().any(|tokens| tokens.pastes) || given.iter().any(|text| text.contains("##"));
    is_token(name) || (pastes && can_be_pasted(name, is_fragment))
}

/// Slang takes only the code blocks of such a file.
pub fn is_markdown(path: &str) -> bool {
    path.to_ascii_lowercase().ends_with(".md")
}
