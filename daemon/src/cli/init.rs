//! `init`: a first manifest, from the shaders that a folder already has.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use shaderd_compiler::{AnyCompiler, FrontOptions, Language, Request, Stage, looks_like_hlsl, source_macro_tokens};
use shaderd_engine::project::manifest::{Limits, mib};
use shaderd_engine::vfs::{Files, Glob, MidSave, ProjectPath, Reader, Snapshot};

use super::args::Globals;
use super::failure::Result;
use super::render;

/// What build tools and package managers fill with copies of other people's shaders.
const GENERATED_FOLDERS: [&str; 3] = ["build", "target", "node_modules"];

pub fn run(globals: &Globals) -> Result<()> {
    let (path, root) = globals.new_manifest()?;
    let snapshot = Snapshot::new(Files::in_folder(&root), MidSave::TakeAsIs);
    snapshot.limit_sources(mib(Limits::default().source_mib));
    let everything = Glob::new(&ProjectPath::parse("**"), &ProjectPath::parse("target")).expect("the pattern is valid");
    let listing = snapshot.list(&everything);
    let is_own = |file: &&ProjectPath| file.split_once('/').is_none_or(|(top, _)| !GENERATED_FOLDERS.contains(&top));
    let files: Vec<&ProjectPath> = listing.files.iter().filter(is_own).collect();
    let shaders: Vec<&ProjectPath> = files.iter().copied().filter(|file| is_shader(file, &snapshot)).collect();
    let text = manifest(&tables(&shaders, &snapshot), &include_folders(&shaders, &files, &snapshot));
    fs_err::File::create_new(&path)?.write_all(text.as_bytes())?;
    let found = shaderd_tools::count(shaders.len() as u64, "shader");
    render::note(format!("wrote `{}` for {found}; `shaderd build` compiles them", path.display()));
    Ok(())
}

/// It only decides which globs to write, so the built-in preprocessors are asked, with no defines and no include folders.
fn is_shader(file: &ProjectPath, snapshot: &Snapshot) -> bool {
    let language = Language::from_file_name(file);
    if Stage::from_file_name(file).is_some() {
        return true;
    }
    let limits = Limits::default();
    let is_source = language != Language::Glsl || file.to_ascii_lowercase().ends_with(".glsl");
    if !is_source || snapshot.read(file).source().is_none_or(|source| source_macro_tokens(source) > limits.macro_tokens)
    {
        return false;
    }
    let request = limits.apply_to(Request { source: file.clone(), ..Request::default() });
    let survey =
        AnyCompiler::stand_in(language).survey(&FrontOptions::for_survey(), &request, &mut Reader::new(snapshot));
    !survey.declared.is_empty()
}

/// The keys of each `[[shader]]` table.
fn tables(shaders: &[&ProjectPath], snapshot: &Snapshot) -> Vec<String> {
    let is_named_as_glsl = |file: &&ProjectPath| Language::from_file_name(file) == Language::Glsl;
    let is_hlsl = |file: &&ProjectPath| snapshot.read(file).source().is_some_and(|source| looks_like_hlsl(source));
    let (disguised, rest): (Vec<&ProjectPath>, Vec<_>) =
        shaders.iter().partition(|file| is_named_as_glsl(file) && is_hlsl(file));
    let table = |source: toml::Value| format!("source = {source}\n");
    let as_hlsl = |source| table(source) + "language = \"hlsl\"\n";
    let mut tables = Vec::new();
    if disguised.is_empty() || !rest.is_empty() {
        tables.extend(globs(&rest).into_iter().map(|glob| table(glob.into())));
    }
    if disguised.is_empty() {
        return tables;
    }
    if rest.iter().any(is_named_as_glsl) {
        // No glob takes a file that a table names.
        tables.push(as_hlsl(Vec::from_iter(disguised.iter().map(|file| file.as_str())).into()));
    } else {
        tables.extend(globs(&disguised).into_iter().map(|glob| as_hlsl(glob.into())));
    }
    tables
}

/// One glob for each top folder, with the extensions that are in use there.
fn globs(shaders: &[&ProjectPath]) -> Vec<String> {
    let mut extensions: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
    for shader in shaders {
        let folder = shader.split_once('/').map_or(String::new(), |(top, _)| format!("{}/**/", globset::escape(top)));
        let extension = shader.rsplit('.').next().unwrap_or_default();
        extensions.entry(folder).or_default().insert(extension);
    }
    if extensions.is_empty() {
        extensions.insert("shaders/**/".to_owned(), ["vert", "frag", "comp"].into());
    }
    let glob = |(folder, extensions): (String, BTreeSet<&str>)| match Vec::from_iter(extensions)[..] {
        [only] => format!("{folder}*.{only}"),
        ref several => format!("{folder}*.{{{}}}", several.join(",")),
    };
    extensions.into_iter().map(glob).collect()
}

/// The folders that hold headers which are not found beside their includer.
fn include_folders<'a>(shaders: &[&ProjectPath], files: &[&'a ProjectPath], snapshot: &Snapshot) -> BTreeSet<&'a str> {
    let mut folders = BTreeSet::new();
    let mut seen = BTreeSet::new();
    let mut pending: Vec<ProjectPath> = shaders.iter().copied().cloned().collect();
    while let Some(file) = pending.pop() {
        let content = snapshot.read(&file);
        let Some(source) = content.source() else { continue };
        if !seen.insert(file.clone()) {
            continue;
        }
        for directive in source.text().lines().filter_map(|line| line.trim_start().strip_prefix("#include")) {
            let Some(header) = directive.split(['"', '<', '>']).nth(1) else { continue };
            let beside = ProjectPath::verbatim(&file.folder().join(header).tidy());
            if !directive.contains('<') && snapshot.read(&beside).source().is_some() {
                pending.push(beside);
            } else if let Some(folder) = files.iter().find_map(|found| include_folder(found, header)) {
                folders.insert(if folder.is_empty() { "." } else { folder.trim_end_matches('/') });
                pending.push(ProjectPath::verbatim(folder).join(header));
            }
        }
    }
    folders
}

/// The folder from which an `#include` of `header` would find `file`.
fn include_folder<'a>(file: &'a ProjectPath, header: &str) -> Option<&'a str> {
    file.strip_suffix(header).filter(|folder| folder.is_empty() || folder.ends_with('/'))
}

fn manifest(tables: &[String], include: &BTreeSet<&str>) -> String {
    let include = toml::Value::from(Vec::from_iter(include.iter().copied()));
    let mut text = format!(
        "[project]\ninclude = {include}\nout = \"build/shaders\"\n\n[targets.spirv]\nformat = \"spirv\"\nenv = \"vulkan1.2\"\n"
    );
    text.extend(tables.iter().map(|keys| format!("\n[[shader]]\n{keys}")));
    text + "\n# To give a shader variants, name it in a table of its own:\n#\n# [[shader]]\n# name = \"lit\"\n\
            # source = \"shaders/lit.frag\"\n# axes = { SHADOWS = [0, 1], QUALITY = [\"LOW\", \"HIGH\"] }\n"
}
