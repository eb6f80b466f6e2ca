//! `get`, `layout` and `explain`: the commands about one variant.

use std::fmt::Write;
use std::io::IsTerminal;
use std::path::Path;

use shaderd_client::Shader;
use shaderd_engine::Error;
use shaderd_proto::{Diagnostic, Explanation, VariantRequest};

use super::args::{Globals, Query, Variant};
use super::backend::with_connection;
use super::{Failure, Result, layout_table, print, print_json, render};

pub async fn get(globals: &Globals, variant: &Variant, output: Option<&Path>) -> Result<()> {
    let request = request(globals, variant)?;
    let shader = with_connection(globals, async |mut connection| {
        let reply = connection.get_variant(request.clone()).await?.into_inner();
        Ok(Shader::complete(compiled(globals, reply.variant, &reply.diagnostics)?, Vec::new(), &mut connection).await?)
    });
    let code = shader.await?.code;
    match output.filter(|path| *path != "-") {
        Some(path) => Ok(fs_err::write(path, code)?),
        None if std::io::stdout().is_terminal() && code.contains(&0) => {
            Err(Error::invalid("the code is binary, and stdout is a terminal")
                .hint("pass `-o FILE`, or pipe it to a disassembler")
                .into())
        }
        None => print(code),
    }
}

pub async fn layout(globals: &Globals, query: &Query) -> Result<()> {
    let request = request(globals, &query.variant)?;
    let reply =
        with_connection(globals, async |mut connection| Ok(connection.get_layout(request.clone()).await?.into_inner()))
            .await?;
    let layout = compiled(globals, reply.layout, &reply.diagnostics)?;
    if query.format.json { print_json(&layout) } else { print(layout_table::render(&layout)) }
}

pub async fn explain(globals: &Globals, query: &Query) -> Result<()> {
    let request = request(globals, &query.variant)?;
    let reply =
        with_connection(globals, async |mut connection| Ok(connection.explain(request.clone()).await?.into_inner()))
            .await?;
    if query.format.json { print_json(&reply) } else { print(describe(&reply)) }?;
    compiled(globals, Some(()).filter(|()| !reply.diagnostics.iter().any(Diagnostic::is_error)), &reply.diagnostics)
}

fn request(globals: &Globals, variant: &Variant) -> Result<VariantRequest> {
    Ok(VariantRequest { project: Some(globals.project()?), variant: Some(variant.name()) })
}

fn compiled<T>(globals: &Globals, result: Option<T>, diagnostics: &[Diagnostic]) -> Result<T> {
    render::diagnostics(globals, diagnostics);
    result.ok_or(Failure::Shader)
}

fn describe(explanation: &Explanation) -> String {
    let mut text = format!("{}\n\n", explanation.variant.clone().unwrap_or_default());
    if explanation.reasons.is_empty() {
        text += "Not compiled for this project: its result was in the cache.\n";
    } else {
        text += "Last compiled because\n";
        text.extend(explanation.reasons.iter().map(|reason| format!("  {reason}\n")));
    }
    text += "\nDepends on\n";
    for dependency in &explanation.dependencies {
        let state = if dependency.digest.is_empty() { "(being absent)" } else { &dependency.digest };
        let _ = writeln!(text, "  {state:<16.16}  {}", dependency.path);
    }
    for key in &explanation.keys {
        let _ = writeln!(text, "\nKey, {}: {}", key.step, key.key);
        for part in &key.parts {
            let _ =
                writeln!(text, "  {:<20}{}", part.name, part.value.trim_end().replace('\n', &format!("\n{:22}", "")));
        }
    }
    text
}
