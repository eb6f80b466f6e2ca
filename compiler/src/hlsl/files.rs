//! What a compiler can see of the files that it reads.

use crate::scan::hlsl::tokens::{Tokens, may_depend_on_lines};
use crate::{ReadFiles, Source};

/// Whether a compile of these files can see nothing but their tokens. `defines` has every macro that it is given.
pub fn are_seen_only_as_tokens(files: &ReadFiles, defines: &str) -> bool {
    let defines = Source::new(defines.into());
    let has_markdown = files.iter().any(|(path, _)| is_markdown(path));
    let sources = files.iter().map(|(_, source)| *source).chain([&defines]);
    let all: Option<Vec<&Tokens>> = sources.map(Source::hlsl_tokens).collect();
    !has_markdown && all.is_some_and(|all| !may_depend_on_lines(&all))
}

/// Slang takes only the code blocks of such a file.
pub fn is_markdown(path: &str) -> bool {
    path.to_ascii_lowercase().ends_with(".md")
}
