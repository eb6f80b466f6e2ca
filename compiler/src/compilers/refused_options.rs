//! The options of a compiler that a manifest's `args` can't hold.

use crate::Refusal;

/// Lists of names, in which `*` stands for anything, each with the way out.
pub type RefusedOptions = [(&'static str, &'static str)];

pub fn check(program: &str, args: &[String], refused: &RefusedOptions) -> Result<(), Refusal> {
    let names = |pattern: &str, argument: &str| match pattern.split_once('*') {
        Some((start, end)) => argument.starts_with(start) && argument.ends_with(end),
        None => argument == pattern,
    };
    // A define's value or a folder may be spelt like anything.
    let is_option =
        |argument: &&String| argument.starts_with('-') && !argument.starts_with("-D") && !argument.starts_with("-I");
    for argument in args.iter().filter(is_option) {
        let refusal = refused.iter().find(|(patterns, _)| patterns.split(' ').any(|pattern| names(pattern, argument)));
        if let Some((_, hint)) = refusal {
            return Err(Refusal { problem: format!("`args` can't hold {program}'s option `{argument}`"), hint });
        }
    }
    Ok(())
}
