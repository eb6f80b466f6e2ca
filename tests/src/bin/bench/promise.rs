//! The long forms of the differential tests.

use std::path::Path;

use shaderd_tests::{
    Comparison, Compiles, Language, Project, check_promise, compare_edits, compare_optimized, compare_with_glslc,
    compare_with_verify, tools,
};

pub fn edit_real_shaders(own_project: Option<&Path>, every: u32, seed: u64, rounds: usize) {
    println!("\n{rounds} random edits (seed {seed}), after each of which the build equalled a clean one");
    let check = |name: &str, project: &Project| {
        let Compiles { incremental, clean } = check_promise(project, None, seed, rounds);
        println!("  {name}: {incremental} compiles for the clean builds' {clean}");
    };
    if let Some(root) = own_project {
        return check(&root.display().to_string(), &Project::copy_of(root));
    }
    let ggml = Project::new("");
    let laid_out = tools::lay_out_ggml(&ggml.root, every);
    check(&format!("ggml, {laid_out}"), &unoptimised(ggml));
    for language in ["glsl", "hlsl"] {
        let fsr2 = Project::new("");
        tools::lay_out_fsr2(&fsr2.root, &format!("{language} --axes=0"));
        check(&format!("FSR 2 in {language}"), &unoptimised(fsr2));
    }
}

pub fn compare_generated(seed: u64, every: usize) {
    println!("\ngenerated shaders (seed {seed})");
    let sources = compare_with_glslc(seed, 200_000 / every);
    show("beside glslc", &sources);
    let edits = compare_edits(seed, 20_000 / every);
    show(&format!("edits beside a clean build, {} of them with no parse", edits.skipped), &edits);
    let mut differences = [sources.differences, edits.differences].concat();
    for language in [Language::Hlsl, Language::Slang] {
        let verified = compare_with_verify(language, "optimize = 'none'", seed, 5_000 / every);
        let Comparison { skipped, .. } = verified;
        show(&format!(".{} beside `--verify`, {skipped} of them with no compile", language.extension()), &verified);
        differences.extend(verified.differences);
    }
    assert_none(&differences);
}

pub fn run_random_programs(seed: u64, every: u64, jobs: u64) {
    println!("\nrandom programs (seed {seed}), optimised beside unoptimised");
    let share = (20_000 / every).div_ceil(jobs);
    let start = |job: u64| seed * 1_000_000 + job * share;
    let shares: Vec<Comparison> = std::thread::scope(|scope| {
        let threads =
            Vec::from_iter((0..jobs).map(|job| scope.spawn(move || compare_optimized(start(job)..start(job + 1)))));
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let run: usize = shares.iter().map(|share| share.accepted).sum();
    let differences = Vec::from_iter(shares.into_iter().flat_map(|share| share.differences));
    for difference in &differences {
        println!("  {}", Vec::from_iter(difference.lines().take(2)).join(" "));
    }
    println!("  of {} programs, the driver can run {run}, and {} differ", share * jobs, differences.len());
    assert_none(&differences);
}

fn assert_none(differences: &[String]) {
    let first = differences.iter().min_by_key(|difference| difference.len());
    assert!(first.is_none(), "in the shortest, {}", first.unwrap());
}

fn show(label: &str, Comparison { compared, accepted, differences, .. }: &Comparison) {
    println!("  {label}: {} of {compared} differ; {accepted} compile", differences.len());
}

/// The optimiser would take most of the time, and could hide a difference.
fn unoptimised(project: Project) -> Project {
    let original = project.read("shaderd.toml");
    let manifest: String = original.split_inclusive('\n').filter(|line| !line.starts_with("optimize =")).collect();
    project.write("shaderd.toml", manifest.replace("[[shader]]\n", "[[shader]]\noptimize = \"none\"\n"));
    project
}
