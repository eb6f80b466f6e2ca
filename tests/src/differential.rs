//! Generated shaders beside glslc, and edits to them beside a clean build.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use fastrand::Rng;
use serde_json::Value;

use crate::generator::{Language, SHADER_AND_MODULE, Shader};
use crate::{Project, Run, files_under, tools};

/// So many go to one process, since starting it costs more than they do.
const SHADERS_AT_ONCE: usize = 100;
/// Each has three variants, which are all compiled again in each round.
const SHADERS_TO_VERIFY: usize = 24;
/// After so many rounds, the shaders start anew.
const ROUNDS_IN_A_ROW: usize = 12;
/// A SPIR-V file's third word names its generator.
const AFTER_GENERATOR: usize = 12;

#[derive(Default)]
pub struct Comparison {
    pub compared: usize,
    /// How many of them compile.
    pub accepted: usize,
    /// For edits: how many were not parsed.
    pub skipped: usize,
    /// Each has the source, and what differed.
    pub differences: Vec<String>,
}

/// The drop-in must accept, reject and emit just what glslc does. Each shader comes in several versions, which meet in
/// one cache, so a key that is too coarse shows as well.
pub fn compare_with_glslc(seed: u64, count: usize) -> Comparison {
    let project = project_with_headers(Language::Glsl);
    let mut shaders = Population::new(Language::Glsl, SHADERS_AT_ONCE, seed);
    let mut comparison = Comparison::default();
    while comparison.compared < count {
        let texts = shaders.next_round();
        let names = write_all(&project, Language::Glsl, &texts);
        let compile = |mut command: Command, folder: &str| {
            let folder = project.scratch(folder);
            fs_err::create_dir_all(&folder).unwrap();
            let sources = names.iter().map(|name| project.path(name));
            Run::of(command.args(["-c", "-fshader-stage=frag"]).args(sources).current_dir(&folder));
            take_files(&folder)
        };
        let (theirs, ours) = std::thread::scope(|scope| {
            let theirs = scope.spawn(|| compile(tools::command("glslc"), "theirs"));
            let ours = compile(project.command("glslc"), "ours");
            (theirs.join().unwrap(), ours)
        });
        for (index, (name, text)) in names.iter().zip(&texts).enumerate() {
            let code = |files: &BTreeMap<String, Vec<u8>>| {
                Some(files.get(&format!("{name}.spv"))?[AFTER_GENERATOR..].to_vec())
            };
            let difference = match (code(&theirs), code(&ours)) {
                (theirs, ours) if theirs == ours => None,
                (None, _) => Some("only we accept it"),
                (_, None) => Some("only glslc accepts it"),
                _ => Some("the code differs"),
            };
            let is_accepted = code(&theirs).is_some();
            comparison.add(is_accepted, difference, text);
            if is_accepted {
                shaders.keep(index);
            }
        }
    }
    comparison
}

/// A daemon builds each version of each shader, and must give the code, layout and diagnostics of a build that has
/// nothing but that version.
pub fn compare_edits(seed: u64, count: usize) -> Comparison {
    let project = project_with_headers(Language::Glsl);
    project.write("shaderd.toml", "targets.spirv.optimize = 'none'\n[[shader]]\nsource = '*.frag'\n");
    let mut shaders = Population::new(Language::Glsl, SHADERS_AT_ONCE, seed);
    let mut comparison = Comparison::default();
    while comparison.compared < count {
        let texts = shaders.next_round();
        let names = write_all(&project, Language::Glsl, &texts);
        let summary = project.run("build --json").json();
        let files = project.outputs();
        let (clean_files, clean) = project.clean_build();
        assert_eq!(clean["variants"], names.len(), "{clean}");
        comparison.skipped += names.len() - summary["compiled"].as_u64().unwrap() as usize;
        for (index, (name, text)) in names.iter().zip(&texts).enumerate() {
            let outputs = [format!("spirv/{name}.spv"), format!("spirv/{name}.spv.json")];
            let is_accepted = clean_files.contains_key(&outputs[0]);
            let difference = if diagnostics_of(name, &summary) != diagnostics_of(name, &clean) {
                Some("the diagnostics differ")
            } else if is_accepted && outputs.iter().any(|path| files.get(path) != clean_files.get(path)) {
                Some("the output differs")
            } else {
                None
            };
            if shaders.is_edit(index) || difference.is_some() {
                comparison.add(is_accepted, difference, text);
            }
            if is_accepted {
                shaders.keep(index);
            }
        }
    }
    comparison
}

/// For the shortcuts that a clean build takes too. A daemon builds three variants of each version of each shader, and
/// `--verify` then compares each with a compile of its own. `target` has the keys of the manifest's one target.
pub fn compare_with_verify(language: Language, target: &str, seed: u64, count: usize) -> Comparison {
    let project = project_with_headers(language);
    let stage = if language == Language::Glsl { "fragment" } else { "compute" };
    let shader =
        format!("source = 's[0-9]*.{}'\nstage = '{stage}'\nentry = 'main'\naxes.V = [0, 1, 2]", language.extension());
    let mut manifest = format!("[targets.only]\n{target}\n[[shader]]\n{shader}\n");
    let has_module_as_shader = language == Language::Slang;
    if has_module_as_shader {
        manifest += &format!("[[shader]]\nsource = '{SHADER_AND_MODULE}'\n");
    }
    project.write("shaderd.toml", manifest);
    let mut shaders = Population::new(language, SHADERS_TO_VERIFY, seed);
    let mut comparison = Comparison::default();
    while comparison.compared < count {
        let texts = shaders.next_round();
        let names = write_all(&project, language, &texts);
        let summary = project.run("build --json --verify").json();
        let variants = 3 * names.len() + usize::from(has_module_as_shader);
        assert_eq!(summary["variants"], variants, "{summary}");
        comparison.skipped += (variants - summary["compiled"].as_u64().unwrap() as usize) / 3;
        let built = project.index();
        let messages = summary["diagnostics"].as_array().unwrap().iter().filter_map(|each| each["message"].as_str());
        let mismatches: Vec<&str> = messages.filter(|message| message.contains("a clean compile")).collect();
        assert_eq!(mismatches.is_empty(), summary["mismatched"] == 0, "{summary}");
        for (index, (name, text)) in names.iter().zip(&texts).enumerate() {
            let is_fresh = |entry: &&Value| entry["shader"] == name.as_str() && entry["stale"] != true;
            let is_accepted = built.iter().filter(is_fresh).count() == 3;
            comparison.add(is_accepted, mismatches.iter().copied().find(|message| message.starts_with(name)), text);
            if is_accepted {
                shaders.keep(index);
            }
        }
    }
    comparison
}

impl Comparison {
    pub(crate) fn add(&mut self, is_accepted: bool, difference: Option<&str>, text: &str) {
        self.compared += 1;
        self.accepted += usize::from(is_accepted);
        self.differences.extend(difference.map(|difference| format!("{difference}:\n{text}")));
    }
}

/// Shaders that are edited round by round. An edit that breaks one is undone, since the shortcuts start from code that compiles.
struct Population {
    language: Language,
    size: usize,
    random: Rng,
    round: usize,
    current: Vec<Shader>,
    /// The last version of each that compiled. Until there is one, each round tries a new shader.
    kept: Vec<Option<Shader>>,
}

impl Population {
    fn new(language: Language, size: usize, seed: u64) -> Self {
        Self { language, size, random: Rng::with_seed(seed), round: 0, current: Vec::new(), kept: Vec::new() }
    }

    fn next_round(&mut self) -> Vec<String> {
        if self.round.is_multiple_of(ROUNDS_IN_A_ROW) {
            self.kept = vec![None; self.size];
        }
        self.round += 1;
        let next = |kept: &Option<Shader>| match kept {
            Some(shader) => shader.edited(&mut self.random),
            None => Shader::new(self.language, &mut self.random),
        };
        self.current = self.kept.iter().map(next).collect();
        self.current.iter().map(Shader::text).collect()
    }

    fn is_edit(&self, index: usize) -> bool {
        self.kept[index].is_some()
    }

    fn keep(&mut self, index: usize) {
        self.kept[index] = Some(self.current[index].clone());
    }
}

fn project_with_headers(language: Language) -> Project {
    let project = Project::new("");
    for (name, text) in language.headers() {
        project.write(name, text);
        // Wine makes no links.
        if let Some(name) = name.strip_prefix("core/").filter(|_| cfg!(windows)) {
            project.write(&format!("linked/{name}"), text);
        }
    }
    if language != Language::Glsl && cfg!(unix) {
        crate::symlink("core", project.path("linked")).unwrap();
    }
    project
}

fn write_all(project: &Project, language: Language, texts: &[String]) -> Vec<String> {
    let names: Vec<String> = (0..texts.len()).map(|index| format!("s{index}.{}", language.extension())).collect();
    for (name, text) in names.iter().zip(texts) {
        project.write(name, text);
    }
    names
}

fn take_files(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let files = files_under(folder);
    fs_err::remove_dir_all(folder).unwrap();
    files
}

/// Those in its own file, and those in a header for which it is the example.
fn diagnostics_of<'a>(name: &str, summary: &'a Value) -> Vec<&'a Value> {
    let example = format!("{name} (spirv)");
    summary["diagnostics"].as_array().unwrap().iter().filter(|each| each["example"] == example.as_str()).collect()
}
