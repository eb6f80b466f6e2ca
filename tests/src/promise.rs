//! The promise, as a property: after any edit, a build gives what a clean build gives.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::edits::edit;
use crate::{Project, Run, files_under};

const SOURCE_ENDINGS: [&str; 10] =
    [".glsl", ".h", ".comp", ".vert", ".frag", ".hlsl", ".hlsli", ".slang", ".wgsl", ".wesl"];
const HEADER_ENDINGS: [&str; 3] = [".glsl", ".h", ".hlsli"];

#[derive(Default)]
pub struct Compiles {
    pub incremental: u64,
    pub clean: u64,
}

/// Makes `rounds` random edits to the sources under `shaders/`, and compares with a clean build after each.
///
/// With the address of a team cache, a second checkout with a cache of its own follows each edit, and is compared too.
pub fn check_promise(project: &Project, team_cache: Option<&str>, seed: u64, rounds: usize) -> Compiles {
    let originals = sources(project);
    let choices = weighted_paths(&originals);
    let teammate = team_cache.map(|_| Project::copy_of(&project.root));
    let build = |checkout: &Project| {
        Run::of(checkout.command("build --json").env("SHADERD_REMOTE_CACHE", team_cache.unwrap_or_default()))
    };
    let mut random = fastrand::Rng::with_seed(seed);
    let mut path = choices[0];
    let mut compiles = Compiles::default();
    build(project).success();

    let mut is_broken = false;
    for round in 0..rounds {
        let before = project.read(path);
        let edited = if is_broken && random.u8(..4) > 0 {
            originals[path].clone()
        } else {
            if !is_broken && !random.bool() {
                path = choices[random.usize(..choices.len())];
            }
            edit(project, path, round, &mut random)
        };
        project.write(path, &edited);

        let run = build(project);
        let summary = run.json();
        let (clean_files, clean) = project.clean_build();
        let context = format!("seed {seed}, round {round}, {path}, from\n{before:.3000}\nto\n{edited:.3000}");
        assert_same(project, &summary, &clean_files, &clean, &context);
        if let Some(teammate) = &teammate {
            for (path, text) in sources(project) {
                teammate.write(&path, text);
            }
            assert_same(teammate, &build(teammate).json(), &clean_files, &clean, &format!("the teammate, {context}"));
        }
        is_broken = run.code != Some(0);
        compiles.incremental += summary["compiled"].as_u64().unwrap();
        compiles.clean += clean["compiled"].as_u64().unwrap();
    }
    compiles
}

#[track_caller]
fn assert_same(
    project: &Project,
    summary: &Value,
    clean_files: &BTreeMap<String, Vec<u8>>,
    clean: &Value,
    context: &str,
) {
    for key in ["variants", "failed", "diagnostics"] {
        assert_eq!(summary[key], clean[key], "{key}: {context}");
    }
    // A variant that fails, or a source that is in doubt, keeps its last good files. A clean build does not have those.
    let files = project.outputs();
    let keeps_old_files = clean_files.is_empty() || project.index().iter().any(|entry| entry["stale"] == true);
    let differs =
        |path: &&String| files.get(*path) != clean_files.get(*path) && !(keeps_old_files && *path == "index.json");
    let different: Vec<_> = clean_files.keys().filter(differs).collect();
    assert!(
        different.is_empty() && (keeps_old_files || files.len() == clean_files.len()),
        "{different:?} differ: {context}"
    );
    assert!(!keeps_old_files || clean["diagnostics"][0].is_object(), "old files are kept with no word: {context}");
}

/// The text of each source, by its path from the project's root.
fn sources(project: &Project) -> BTreeMap<String, String> {
    let is_source = |path: &String| SOURCE_ENDINGS.iter().any(|ending| path.ends_with(ending));
    let files = files_under(&project.path("shaders")).into_iter().filter(|(path, _)| is_source(path));
    files.map(|(path, bytes)| (format!("shaders/{path}"), String::from_utf8_lossy(&bytes).into_owned())).collect()
}

/// Repeats each path in proportion to how often it should be edited.
fn weighted_paths(sources: &BTreeMap<String, String>) -> Vec<&String> {
    let mut paths = Vec::new();
    for (path, text) in sources {
        // Headers are what many variants share, so most edits go there: the more lines, the more edits.
        let weight_per_line = if HEADER_ENDINGS.iter().any(|ending| path.ends_with(ending)) { 4 } else { 1 };
        paths.extend(std::iter::repeat_n(path, text.lines().count() * weight_per_line));
    }
    paths
}
