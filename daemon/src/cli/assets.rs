//! `pack`, `blobs`, `bindings`, `embed` and `report`. Each builds first, so none of them can take in a stale output.

use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use clap::Args;
use serde::Serialize;
use shaderd_engine::Error;
use shaderd_engine::project::slug;
use shaderd_tools::bindings::{self, Language};
use shaderd_tools::{count, pack, report, shadermake};

use super::args::{Depfile, Format, Globals, Selection};
use super::build::{Finished, Inferred};
use super::destination::{FileSet, Guard, note_written};
use super::failure::Result;
use super::files::{is_stdout, print, print_json, save, save_with};
use super::{build, render};

#[derive(Args)]
pub struct Pack {
    #[command(flatten)]
    selection: Selection,
    /// Write TARGET.pack files into this folder, or one target's pack to this file if it has an extension [default: the output folder]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Compress the packs, at a level from 1 to 22 [default level: 9]
    #[arg(long, value_name = "LEVEL", num_args = 0..=1, require_equals = true, default_missing_value = "9", value_parser = clap::value_parser!(i32).range(1..=22))]
    zstd: Option<i32>,
    #[command(flatten)]
    depfile: Depfile,
    #[command(flatten)]
    format: Format,
}

#[derive(Args)]
pub struct Blobs {
    #[command(flatten)]
    selection: Selection,
    /// Write the files into DIR
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// End their names in EXT, such as .bin [default: .dxil or .spirv]
    #[arg(long, value_name = "EXT")]
    extension: Option<String>,
    /// Write each file as an array in a C header, with .h added to its name
    #[arg(long)]
    headers: bool,
    #[command(flatten)]
    depfile: Depfile,
}

#[derive(Args)]
pub struct Bindings {
    #[command(flatten)]
    selection: Selection,
    /// The language to write
    #[arg(long)]
    lang: Language,
    /// Write to FILE instead of printing
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// For Rust, also derive this trait for each struct, such as bytemuck::Pod; repeat the option for several
    #[arg(long, value_name = "PATH", value_parser = bindings::rust_path)]
    derive: Vec<String>,
}

#[derive(Args)]
pub struct Embed {
    #[command(flatten)]
    bindings: Bindings,
    #[command(flatten)]
    depfile: Depfile,
}

#[derive(Args)]
pub struct Report {
    #[command(flatten)]
    selection: Selection,
    /// Write the report to FILE, or print it if FILE is - [default: report.html in the output folder, or - with --json]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Packed<'a> {
    target: &'a str,
    path: PathBuf,
    variants: u64,
    bytes: u64,
}

pub async fn pack(globals: &Globals, arguments: &Pack) -> Result<()> {
    let finished = build::with_catalog(globals, &arguments.selection, Inferred::Confirm).await?;
    let note = "nothing was packed: a variant that fails has no output, or a stale one";
    finished.succeeded().inspect_err(|_| render::note(note))?;
    let catalog = finished.catalog()?;
    let targets = catalog.group_by(|family| &family.target);
    let output = arguments.output.as_deref().unwrap_or(finished.out());
    let is_file = output.extension().is_some() && !output.is_dir();
    if targets.is_empty() {
        return Err(Error::invalid("there is nothing to pack").hint("declare a shader in the manifest").into());
    }
    if is_file && targets.len() > 1 {
        return Err(Error::invalid("a pack holds one target")
            .hint("pick one with `--target`, or give `-o` a folder")
            .into());
    }
    let path_of = |target: &&str| if is_file { output.to_owned() } else { output.join(pack_name(target)) };
    let paths = Vec::from_iter(targets.keys().map(path_of));
    finished.guard(globals).check(&paths).await?;
    let mut packs = Vec::new();
    for ((target, families), path) in targets.into_iter().zip(paths.clone()) {
        check_replaceable(&path)?;
        save_with(&path, |file| pack::write(&catalog, target, &families, arguments.zstd, file))?;
        let variants = families.iter().map(|family| family.variants.len() as u64).sum();
        let bytes = fs_err::metadata(&path)?.len();
        render::note(format!("`{}` holds {} in {}", path.display(), count(variants, "variant"), ByteSize(bytes)));
        if arguments.selection.usage.is_none() {
            for skipped in families.iter().filter(|family| family.on_demand) {
                render::note(format!(
                    "warning: `{}` is `on_demand`, so it is packed only with `--usage`",
                    skipped.shader
                ));
            }
        }
        packs.push(Packed { target, path, variants, bytes });
    }
    let Selection { shaders, targets, .. } = &arguments.selection;
    if arguments.output.is_none() && shaders.is_empty() && targets.is_empty() {
        remove_other_packs(output, &packs)?;
    }
    if arguments.output.is_some() && !is_file {
        let files = packs.iter().map(|pack| (pack.path.clone(), pack.target)).collect();
        FileSet { folder: output, name: "packs".to_owned(), files, left_out: Vec::new() }
            .replace_earlier(globals, &arguments.selection)?;
    }
    finished.write_depfile(globals, &arguments.depfile, &paths).await?;
    if arguments.format.json { print_json(&serde_json::json!({ "packs": packs })) } else { Ok(()) }
}

fn pack_name(target: &str) -> String {
    format!("{}.pack", slug(target))
}

/// A game would go on loading the pack of a target that is gone. One that has been given another name is the user's.
fn remove_other_packs(folder: &Path, written: &[Packed]) -> Result<()> {
    for entry in fs_err::read_dir(folder)? {
        let path = entry?.path();
        let Some(target) = target_of_pack(&path) else { continue };
        if path.ends_with(pack_name(&target)) && written.iter().all(|pack| pack.target != target) {
            shaderd_cache::remove_file(&path)?;
            render::note(format!("removed `{}`, since nothing is packed for `{target}` now", path.display()));
        }
    }
    Ok(())
}

fn target_of_pack(path: &Path) -> Option<String> {
    if path.extension()? != "pack" || !path.is_file() {
        return None;
    }
    let pack = shaderd_client::Pack::open(path).ok()?;
    pack.target().ok().map(str::to_owned)
}

/// A pack that a newer shaderd wrote is not replaced.
fn check_replaceable(path: &Path) -> Result<()> {
    if path.is_file()
        && let Err(newer @ shaderd_client::Error::NewerPack(_)) = shaderd_client::Pack::open(path)
    {
        let error = Error::environment(format!("cannot replace `{}`: {newer}", path.display()));
        return Err(error.hint("upgrade shaderd, or remove the file").into());
    }
    Ok(())
}

pub async fn blobs(globals: &Globals, arguments: &Blobs) -> Result<()> {
    if arguments.extension.as_ref().is_some_and(|extension| extension.contains(['/', '\\'])) {
        return Err(Error::invalid("an extension can't hold a folder").into());
    }
    if !arguments.selection.shaders.is_empty() {
        let error = Error::invalid("`blobs` takes no shader's name, since several shaders can share a blob");
        return Err(error.hint("leave the names out; a blob that has not changed is not written again").into());
    }
    let finished = build::with_catalog(globals, &arguments.selection, Inferred::Confirm).await?;
    finished.succeeded().inspect_err(|_| render::note("no blob was written, since a variant fails"))?;
    let catalog = finished.catalog()?;
    let targets = catalog.group_by(|family| &family.target);
    if targets.len() > 1 {
        return Err(Error::invalid("a folder of blobs can hold only one target")
            .hint("pick one with `--target`")
            .into());
    }
    let folder = &arguments.output;
    let blobs = shadermake::blobs::gather(catalog.families)?;
    let ending = if arguments.headers { ".h" } else { "" };
    let paths = Vec::from_iter(blobs.iter().map(|(name, blob)| {
        let extension = arguments.extension.clone().unwrap_or_else(|| format!(".{}", blob.platform));
        folder.join(format!("{name}{extension}{ending}"))
    }));
    finished.guard(globals).check(&paths).await?;
    for ((name, blob), path) in blobs.iter().zip(&paths) {
        let bytes = if arguments.headers { blob.header(name, &catalog)?.into_bytes() } else { blob.bytes(&catalog)? };
        save(path, &bytes)?;
        note_written(path, &bytes);
    }
    let target = targets.keys().next().copied().unwrap_or_default();
    let name = format!("blobs{}{ending}", arguments.extension.as_deref().unwrap_or_default());
    let files = paths.iter().map(|path| (path.clone(), target)).collect();
    let on_demand = catalog.families.iter().filter(|family| family.on_demand);
    let left_out = on_demand
        .map(|family| shadermake::blobs::path(family) + arguments.extension.as_deref().unwrap_or("."))
        .collect();
    FileSet { folder, name, files, left_out }.replace_earlier(globals, &arguments.selection)?;
    render::note(format!("`{}` holds {}", folder.display(), count(paths.len() as u64, "blob")));
    finished.write_depfile(globals, &arguments.depfile, &paths).await
}

pub async fn bindings(globals: &Globals, arguments: &Bindings) -> Result<()> {
    write_bindings(globals, arguments, false).await.map(drop)
}

pub async fn embed(globals: &Globals, Embed { bindings, depfile }: &Embed) -> Result<()> {
    if depfile.depfile.is_some() && bindings.output.is_none() {
        return Err(Error::invalid("`--depfile` needs `-o FILE`").into());
    }
    write_bindings(globals, bindings, true).await?.write_depfile(globals, depfile, bindings.output.as_slice()).await
}

async fn write_bindings(globals: &Globals, arguments: &Bindings, embeds: bool) -> Result<Finished> {
    if arguments.lang == Language::C && !arguments.derive.is_empty() {
        return Err(Error::invalid("`--derive` is for `--lang rust`").into());
    }
    // Embedded code is shipped, as a pack is.
    let inferred = if embeds { Inferred::Confirm } else { Inferred::Take };
    let finished = build::with_catalog(globals, &arguments.selection, inferred).await?;
    finished.succeeded()?;
    if embeds && finished.catalog()?.families.is_empty() {
        return Err(Error::invalid("there is nothing to embed").hint("declare a shader in the manifest").into());
    }
    let (text, warnings) = bindings::generate(&finished.catalog()?, arguments.lang, &arguments.derive, embeds)?;
    render::diagnostics(globals, &warnings);
    save_or_print(finished.guard(globals), arguments.output.as_deref(), &text).await?;
    Ok(finished)
}

/// A variant that fails is left out, and sets the exit code.
pub async fn report(globals: &Globals, arguments: &Report) -> Result<()> {
    let finished = build::with_catalog(globals, &arguments.selection, Inferred::Take).await?;
    let report = report::Report::of(&finished.catalog()?, finished.summary.failed)?;
    if arguments.format.json {
        let json = serde_json::to_string(&report).map_err(std::io::Error::from)? + "\n";
        save_or_print(finished.guard(globals), arguments.output.as_deref(), &json).await?;
    } else {
        let path = arguments.output.clone().unwrap_or_else(|| finished.out().join("report.html"));
        save_or_print(finished.guard(globals), Some(&path), &report::page(&report)).await?;
    }
    finished.succeeded()
}

async fn save_or_print(guard: Guard<'_>, path: Option<&Path>, text: &str) -> Result<()> {
    let Some(path) = path.filter(|path| !is_stdout(path)) else { return print(text) };
    guard.save(path, text.as_bytes()).await?;
    render::note(format!("the result is in `{}`", path.display()));
    Ok(())
}
