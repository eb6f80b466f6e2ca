//! Random programs, run on lavapipe as each list of the optimiser's passes leaves them, beside glslc's unoptimised code.

mod grammar;
mod words;

use std::collections::HashMap;
use std::ops::Range;
use std::process::Command;

use fastrand::Rng;

use crate::{Comparison, Project, Run, files_under, tools};

/// So many share a project, and a start of the driver.
const PROGRAMS_AT_ONCE: usize = 20;
/// One program in so many keeps to what HLSL has too, and is also built as that.
const HLSL_EVERY: u64 = 4;

/// Each target's name says which passes it runs. `-O` is what debug info, the translators and the drop-ins get.
const MANIFEST: &str = "
    [targets]
    performance = { env = 'ENV' }
    size = { env = 'ENV', optimize = 'size' }
    debug = { env = 'ENV', debug = true }
    none = { env = 'ENV', optimize = 'none' }
    [[shader]]
    source = '*.comp'
    targets = ['performance', 'size', 'debug']
    output = '{stem}/{target}.spv'
    [[shader]]
    name = '{stem} fixed'
    source = '*.comp'
    targets = ['performance', 'none']
    constants = { CONSTANTS }
    output = '{stem}/constants-{target}.spv'
    [[shader]]
    name = '{stem} non-uniform'
    source = '*.comp'
    targets = ['performance', 'size']
    axes = { NON_UNIFORM = ['uniform', 'readonly buffer'] }
    output = '{stem}/non-uniform-{permutation}-{target}.spv'
    [[shader]]
    name = '{stem} legalized'
    source = '*.hlsl'
    compiler = 'glslang'
    stage = 'compute'
    targets = ['performance', 'none']
    output = '{stem}/legalized-{target}.spv'
    [[shader]]
    name = '{stem} slang'
    source = '*.hlsl'
    targets = ['performance']
    output = '{stem}/slang-{target}.spv'";

/// Each seed is one program.
pub fn compare_optimized(seeds: Range<u64>) -> Comparison {
    let mut comparison = Comparison::default();
    for batch in Vec::from_iter(seeds).chunks(PROGRAMS_AT_ONCE) {
        Batch::new(batch).compare(&mut comparison);
    }
    comparison
}

struct Batch<'a> {
    project: Project,
    seeds: &'a [u64],
    vulkan: &'static str,
    /// Those of the specialization constants, by their numbers.
    values: [i64; 6],
}

impl<'a> Batch<'a> {
    fn new(seeds: &'a [u64]) -> Self {
        let mut random = Rng::with_seed(seeds[0]);
        // SPIR-V 1.4 has other instructions for copying and selecting.
        let vulkan = random.choice(["vulkan1.1", "vulkan1.2", "vulkan1.3"]).unwrap();
        let values = [
            random.u32(..).into(),
            random.i8(..).into(),
            random.bool().into(),
            random.i16(..).into(),
            random.i64(0..),
            1,
        ];
        let names = ["SIZE", "BIAS", "WIDE", "SMALL", "LONG", "ONE"];
        let constants = Vec::from_iter(names.iter().zip(values).map(|(name, value)| format!("{name} = [{value}]")));
        let project = Project::new("");
        project.write("shaderd.toml", MANIFEST.replace("ENV", vulkan).replace("CONSTANTS", &constants.join(", ")));
        project.write("data", Vec::from_iter((0..256).map(|_| random.u8(..))));
        for seed in seeds {
            let is_for_hlsl = seed.is_multiple_of(HLSL_EVERY);
            let body = [include_str!("prelude.h"), &grammar::program(*seed, is_for_hlsl)].concat();
            project.write(&format!("{seed}.comp"), [include_str!("prelude.glsl"), &body].concat());
            if is_for_hlsl {
                project.write(&format!("{seed}.hlsl"), [include_str!("prelude.hlsl"), &body].concat());
            }
        }
        Self { project, seeds, vulkan, values }
    }

    fn compare(&self, comparison: &mut Comparison) {
        let summary = self.project.run("build --json --no-daemon").json();
        let expected = self.compiled_by(tools::command("glslc"), "-O0");
        let expected = Vec::from_iter(expected.into_iter().map(|code| code.expect("glslc takes every program")));
        let by_drop_in = self.compiled_by(self.project.command("--no-daemon glslc"), "-O");
        let mut programs = Vec::new();
        for (seed, drop_in) in self.seeds.iter().zip(by_drop_in) {
            let mut built = files_under(&self.project.out(&seed.to_string()));
            built.retain(|name, _| name.ends_with(".spv"));
            built.extend(drop_in.map(|code| ("drop-in.spv".to_owned(), code)));
            programs.push(built);
        }
        let rights = self.run(expected.iter());
        let runnable = programs.iter().zip(&expected).filter(|(_, expected)| rights[expected].is_ok());
        let runnable = runnable.flat_map(|(built, _)| built).filter(|(name, _)| !name.starts_with("non-uniform"));
        let results = self.run(runnable.map(|(_, code)| code));

        for ((seed, built), expected) in self.seeds.iter().zip(&programs).zip(&expected) {
            // Now and then a program is too much for the driver.
            let Ok(right) = &rights[expected] else {
                comparison.add(false, None, "");
                continue;
            };
            assert_ne!(right[..32], [0; 32]);
            let is_its_own = |each: &&serde_json::Value| {
                each["example"].as_str().is_some_and(|name| name.split([' ', '.']).next() == Some(&seed.to_string()))
            };
            // Slang remarks on the odd code, and only the back end's messages have no line.
            let complaints = summary["diagnostics"].as_array().unwrap().iter().filter(is_its_own);
            let complaints = complaints.filter(|each| each["severity"] == "error" || each["line"].as_u64() <= Some(0));
            let mut faults = Vec::from_iter(complaints.map(|each| format!("{}: {}", each["example"], each["message"])));
            if !built.contains_key("drop-in.spv") {
                faults.push("the drop-in fails".to_owned());
            }
            for (name, code) in built {
                match results.get(code) {
                    Some(Err(error)) => faults.push(format!("{name}: {error}")),
                    Some(Ok(result)) if result != right => faults.push(format!("{name} gives another result")),
                    Some(Ok(_)) | None => {}
                }
                faults.extend(words::lost_decoration(code).map(|lost| format!("{name} has lost {lost}")));
            }
            comparison.add(true, (!faults.is_empty()).then(|| faults.join("; ")).as_deref(), &self.describe(*seed));
        }
    }

    fn compiled_by(&self, mut glslc: Command, level: &str) -> Vec<Option<Vec<u8>>> {
        let folder = self.project.scratch(level);
        fs_err::create_dir(&folder).unwrap();
        glslc.args(["-c", level, &format!("--target-env={}", self.vulkan)]).current_dir(&folder);
        Run::of(glslc.args(self.seeds.iter().map(|seed| self.project.path(&format!("{seed}.comp")))));
        self.seeds.iter().map(|seed| std::fs::read(folder.join(format!("{seed}.comp.spv"))).ok()).collect()
    }

    /// What each module leaves in its buffer.
    fn run<'c>(&self, modules: impl Iterator<Item = &'c Vec<u8>>) -> HashMap<&'c Vec<u8>, Result<Vec<u8>, String>> {
        let mut modules = Vec::from_iter(modules);
        modules.sort();
        modules.dedup();
        let layout = r#"{"entry_point": "main", "bindings": [
            {"name": "data", "binding": 0, "access": "read"}, {"name": "result", "binding": 1, "access": "read_write"}]}"#;
        self.project.write("layout.json", layout);
        for (index, code) in modules.iter().enumerate() {
            self.project.write(&format!("run/{index}.spv"), words::specialized(code, &self.values));
        }
        let mut results = Vec::new();
        while results.len() < modules.len() {
            let mut dispatch = Command::new(tools::build_folder().join("dispatch"));
            tools::use_software_drivers(&mut dispatch).current_dir(&self.project.root);
            // LLVM's own optimiser would take most of the time.
            dispatch.env("GALLIVM_PERF", "nopt").env("MESA_SHADER_CACHE_DISABLE", "true");
            for index in results.len()..modules.len() {
                dispatch.args([&format!("run/{index}.spv"), "layout.json", "data"]);
            }
            let run = Run::of(&mut dispatch);
            results.extend(run.stdout.chunks_exact(tools::RESULT_BYTES).map(|result| Ok(result.to_vec())));
            if run.code != Some(0) {
                results.push(Err(format!("the driver ends: {:?}", run.stderr.trim())));
            }
        }
        modules.into_iter().zip(results).collect()
    }

    fn describe(&self, seed: u64) -> String {
        let Self { vulkan, values, .. } = self;
        format!("// seed {seed}, {vulkan}, constants {values:?}\n{}", self.project.read(&format!("{seed}.comp")))
    }
}
