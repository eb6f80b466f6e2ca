//! `usage`, and the file of variants that it writes.

use std::path::Path;

use shaderd_proto::{GetUsageRequest, VariantName};
use shaderd_tools::count;

use super::args::Globals;
use super::backend::with_connection;
use super::failure::Result;
use super::files::{create_folder_of, is_stdout, print, save};
use super::render;
use super::usage_list::{file_text, read, sorted_lines};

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
