//! `get`, `layout` and `explain`: the commands about one variant.

use std::io::IsTerminal;
use std::path::Path;

use shaderd_client::Shader;
use shaderd_engine::Error;
use shaderd_proto::{Diagnostic, Explanation, VariantRequest};

use super::args::{Globals, Query, Variant};
use super::backend::with_connection;
use super::destination::{Guard, note_written};
use super::failure::{Failure, Result};
use super::files::{is_stdout, print, print_json, refuse_index};
use super::{layout_table, render};

/// The width of the column that names the parts of a key.
const PART_NAME_WIDTH: usize = 20;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Emit {
    /// As text: SPIR-V and DXIL are disassembled
    Assembly,
}

pub async fn get(globals: &Globals, variant: &Variant, emit: Option<Emit>, output: Option<&Path>) -> Result<()> {
    let request = request(globals, variant)?;
    let shader = with_connection(globals, async |mut connection| {
        let reply = match emit {
            None => connection.get_variant(request.clone()).await?.into_inner(),
            Some(Emit::Assembly) => connection.get_assembly(request.clone()).await?.into_inner(),
        };
        render::diagnostics(globals, &reply.diagnostics);
        let variant = reply.variant.ok_or(Failure::Shader)?;
        Ok(Shader::complete(variant, Vec::new(), &mut connection).await?)
    });
    let code = shader.await?.code;
    match output.filter(|path| !is_stdout(path)) {
        Some(path) => {
            Guard { globals, inputs: &[], arguments: Vec::new() }.check(&[path.to_owned()]).await?;
            refuse_index(path)?;
            // The path may be a pipe or a device, and Make expects a file to be new even if it is the same.
            fs_err::write(path, &code)?;
            note_written(path, &code);
            Ok(())
        }
        None if std::io::stdout().is_terminal() && code.contains(&0) => {
            Err(Error::invalid("the code is binary, and stdout is a terminal")
                .hint("pass `-o FILE`, or `--emit assembly`")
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
    render::diagnostics(globals, &reply.diagnostics);
    let layout = reply.layout.ok_or(Failure::Shader)?;
    if query.format.json { print_json(&layout) } else { print(layout_table::render(&layout)) }
}

pub async fn explain(globals: &Globals, query: &Query) -> Result<()> {
    let request = request(globals, &query.variant)?;
    let reply =
        with_connection(globals, async |mut connection| Ok(connection.explain(request.clone()).await?.into_inner()))
            .await?;
    if query.format.json {
        print_json(&reply)?;
    } else {
        print(describe(&reply))?;
    }
    render::diagnostics(globals, &reply.diagnostics);
    if reply.diagnostics.iter().any(Diagnostic::is_error) { Err(Failure::Shader) } else { Ok(()) }
}

fn request(globals: &Globals, variant: &Variant) -> Result<VariantRequest> {
    Ok(VariantRequest { project: Some(globals.project()?), variant: Some(variant.name()) })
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
        let state = if dependency.digest.is_empty() { "(not there)" } else { &dependency.digest };
        text += &format!("  {state:<16.16}  {}\n", dependency.path);
    }
    let continuation = format!("\n  {:PART_NAME_WIDTH$}", "");
    for key in &explanation.keys {
        text += &format!("\nKey, {}: {}\n", key.step, key.key);
        for part in &key.parts {
            let value = part.value.trim_end().replace('\n', &continuation);
            text += &format!("  {:<PART_NAME_WIDTH$}{value}\n", part.name);
        }
    }
    text
}
