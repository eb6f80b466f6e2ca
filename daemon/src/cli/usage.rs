//! `usage`, and the file of variants that it writes.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Deserialize;
use shaderd_engine::Error;
use shaderd_proto::{GetUsageRequest, UsageList, VariantName};

use super::args::Globals;
use super::backend::with_connection;
use super::{Result, print, read_text, render, save};

const VERSION: u32 = 1;

pub async fn run(globals: &Globals, output: Option<&Path>, clear: bool) -> Result<()> {
    let project = Some(globals.project()?);
    let recorded = async |clear| {
        with_connection(globals, async |mut connection| {
            let mut stream =
                connection.get_usage(GetUsageRequest { project: project.clone(), clear }).await?.into_inner();
            let mut names = Vec::new();
            while let Some(name) = stream.message().await? {
                names.push(name);
            }
            Ok(names)
        })
        .await
    };
    let mut names = recorded(false).await?;
    match output {
        None => print(format(&names).0)?,
        Some(path) => {
            if path.exists() {
                names.extend(read(path)?.variants);
            }
            let (text, count) = format(&names);
            save(path, text.as_bytes())?;
            render::note(format!("`{}` lists {}", path.display(), shaderd_tools::count(count as u64, "variant")));
        }
    }
    // Only now, so that a failure to write loses nothing.
    if clear {
        recorded(true).await?;
    }
    Ok(())
}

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
        Error::invalid(format!("`{}` is no usage list: {error}", path.display()))
            .hint("`shaderd usage -o FILE` writes one")
    };
    let Header { version } = serde_json::from_str(&text).map_err(malformed)?;
    if version > VERSION {
        let error = Error::invalid(format!("`{}` was written by a newer shaderd (format {version})", path.display()));
        return Err(error.hint("upgrade shaderd").into());
    }
    Ok(UsageList { variants: serde_json::from_str::<Body>(&text).map_err(malformed)?.variants })
}

/// Sorted and one to a line, so that version control merges it well. Also gives the number of variants.
fn format(names: &[VariantName]) -> (String, usize) {
    let line = |name| format!("\n  {}", serde_json::to_string(name).expect("a name is plain data"));
    let lines = Vec::from_iter(names.iter().map(line).collect::<BTreeSet<_>>());
    (format!("{{\"version\": {VERSION}, \"variants\": [{}\n]}}\n", lines.join(",")), lines.len())
}
