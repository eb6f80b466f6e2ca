//! The file that lists variants for `build --usage`.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Deserialize;
use shaderd_engine::Error;
use shaderd_proto::{UsageList, VariantName};

use super::failure::Result;
use super::files::read_text;

const VERSION: u32 = 1;

pub fn read(path: &Path) -> Result<UsageList> {
    #[derive(Deserialize)]
    struct Header {
        version: u32,
    }
    #[derive(Deserialize)]
    struct Body {
        variants: Vec<VariantName>,
    }
    let text = read_text(path)?;
    let malformed = |error| {
        Error::invalid(format!("`{}` is not a usage list: {error}", path.display()))
            .hint("`shaderd usage -o FILE` writes one")
    };
    let Header { version } = serde_json::from_str(&text).map_err(malformed)?;
    if version > VERSION {
        let error = Error::invalid(format!("`{}` was written by a newer shaderd (format {version})", path.display()));
        return Err(error.hint("upgrade shaderd").into());
    }
    Ok(UsageList { variants: serde_json::from_str::<Body>(&text).map_err(malformed)?.variants })
}

/// Each variant has one line, and the lines are sorted, so that version control merges the file well.
pub fn sorted_lines(names: &[VariantName]) -> Vec<String> {
    let line = |name| format!("\n  {}", serde_json::to_string(name).expect("a name is plain data"));
    let lines: BTreeSet<String> = names.iter().map(line).collect();
    lines.into_iter().collect()
}

pub fn file_text(lines: &[String]) -> String {
    format!("{{\"version\": {VERSION}, \"variants\": [{}\n]}}\n", lines.join(","))
}
