//! What a compiler can see of the files that it reads.

use crate::scan::hlsl::tokens::{Tokens, may_depend_on_lines};
use crate::scan::name::can_be_pasted;
use crate::{ReadFiles, Source};

/// Whether a compile of these files can see nothing but their tokens. `defines` has every macro that it is given.
pub fn are_seen_only_as_tokens(files: &ReadFiles, defines: &str) -> bool {
    let defines = Source::new(defines.into());
    let has_markdown = files.iter().any(|(path, _)| is_markdown(path));
    let sources = files.iter().map(|(_, source)| *source).chain([&defines]);
    let all: Option<Vec<&Tokens>> = sources.map(Source::hlsl_tokens).collect();
    !has_markdown && all.is_some_and(|all| !may_depend_on_lines(&all))
}

/// Whether a preprocessor that has read these files may have come to a macro's name. `given` are the texts of its defines
/// and arguments.
pub fn may_read_macro(name: &str, files: &ReadFiles, given: &[&str]) -> bool {
    let all: Option<Vec<&Tokens>> = files.iter().map(|(_, source)| source.hlsl_tokens()).collect();
    let Some(all) = all else { return true };
    let is_token =
        |word: &str| all.iter().any(|tokens| tokens.has_word(word)) || given.iter().any(|text| text.contains(word));
    // The compiler's own macros, such as `__LINE__`, give numbers.
    let is_fragment = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit()) || is_token(word);
    let pastes = all.iter().any(|tokens| tokens.pastes()) || given.iter().any(|text| text.contains("##"));
    // The compiler may define or read such a name by itself.
    name.starts_with("__") || is_token(name) || (pastes && can_be_pasted(name, is_fragment))
}

/// Slang takes only the code blocks of such a file.
pub fn is_markdown(path: &str) -> bool {
    path.to_ascii_lowercase().ends_with(".md")
}
