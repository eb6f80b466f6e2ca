//! `usage`, and the file of variants that it writes.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Deserialize;
use shaderd_engine::Error;
use shaderd_proto::{GetUsageRequest, UsageList, VariantName};
use shaderd_tools::count;

use super::args::Globals;
use super::backend::with_connection;
use super::failure::Result;
use super::files::{create_folder_of, is_stdout, print, read_text, save};
use super::render;

const VERSION: u32 = 1;

pub async fn run(globals: &Globals, output: Option<&Path>, clear: bool) -> Result<()> {
    let project = globals.project()?;
    let request = GetUsageRequest { project: Some(project), ..GetUsageRequest::default() };
    let recorded = fetch(globals, &request).await?;
    let mut names = recorded.clone();
    match output.filter(|path| !is_stdout(path)) {
        None => print(file_text(&sorted_lines(&names)))?,
        Some(path) => {
            create_folder_of(path)?;
            if path.is_file() {
                names.extend(read(path)?.variants);
            }
            let lines = sorted_lines(&names);
            save(path, file_text(&lines).as_bytes())?;
            render::note(format!("`{}` lists {}", path.display(), count(lines.len() as u64, "variant")));
        }
    }
    // Only what has been written is forgotten, so neither a failure nor a running game loses anything.
    if clear {
        fetch(globals, &GetUsageRequest { forget: recorded, ..request }).await?;
    }
    Ok(())
}

async fn fetch(globals: &Globals, request: &GetUsageRequest) -> Result<Vec<VariantName>> {
    with_connection(globals, async |mut connection| {
        let mut stream = connection.get_usage(request.clone()).await?.into_inner();
        let mut names = Vec::new();
        while let Some(name) = stream.message().await? {
            names.push(name);
        }
        Ok(names)
    })
    .await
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
fn sorted_lines(names: &[VariantName]) -> Vec<String> {
    let line = |name| format!("\n  {}", serde_json::to_string(name).expect("a name is plain data"));
    let lines: BTreeSet<String> = names.iter().map(line).collect();
    lines.into_iter().collect()
}

fn file_text(lines: &[String]) -> String {
    format!("{{\"version\": {VERSION}, \"variants\": [{}\n]}}\n", lines.join(","))
}
