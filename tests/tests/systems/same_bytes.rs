//! Windows and Linux have the same keys for the built-in compilers, so those must make the same bytes.

use shaderd_tests::wine::{self, Checkout};
use shaderd_tests::{Lines, Project, Run, Server, tools};

const TARGETS: &str = "[targets.plain]\noptimize = 'none'\n[targets.fast]\n[targets.debug]\ndebug = true\n\
    [targets.msl]\nformat = 'msl'\n[targets.hlsl]\nformat = 'hlsl'\n[targets.glsl]\nformat = 'glsl'\n[targets.wgsl]\nformat = 'wgsl'\n";

/// Each takes a number between 0 and 1 for `X`.
const MATHS: [&str; 19] = [
    "sin(X * 9.0)",
    "cos(X * 9.0)",
    "tan(X * 9.0)",
    "asin(X)",
    "acos(X)",
    "atan(X * 9.0)",
    "ATAN2(X, 0.3)",
    "sinh(X * 3.0)",
    "cosh(X * 3.0)",
    "tanh(X * 3.0)",
    "asinh(X * 3.0)",
    "acosh(X + 1.0)",
    "atanh(X)",
    "exp(X * 9.0)",
    "exp2(X * 9.0)",
    "log(X)",
    "log2(X)",
    "pow(X, 2.2)",
    "sqrt(X)",
];

#[track_caller]
fn assert_built_alike(linux: &Project, arguments: &str) {
    let windows = Checkout::of(linux);
    let on_linux = linux.run(arguments).success().json();
    let on_windows = Run::of(&mut windows.command(arguments)).success().json();
    assert_eq!(on_windows["diagnostics"], on_linux["diagnostics"]);
    assert_eq!(windows.differences_from(linux), [""; 0]);
}

#[test]
fn a_sample_of_ggml_and_of_fsr2_is_built_alike() {
    let (ggml, fsr2) = (Project::new(""), Project::new(""));
    tools::lay_out_ggml(&ggml.root, 20);
    assert_built_alike(&ggml, "build --json");
    tools::lay_out_fsr2(&fsr2.root, "glsl --axes=1");
    assert_built_alike(&fsr2, "build --json");
}

#[test]
fn every_target_its_pack_and_its_bindings_are_made_alike() {
    let linux = Project::example("lit");
    let shaders = "[project]\ninclude = ['shaders/lib']\n[[shader]]\nsource = 'shaders/lit.*'\n\
        defines = { LIGHTS = 2, SHADOWS = 1, QUALITY_HIGH = 1, TONEMAP_ACES = 1, ALBEDO_MAP = 1, NORMAL_MAP = 1, FOG = 1 }\n";
    linux.write("shaderd.toml", format!("{TARGETS}{shaders}"));
    let windows = Checkout::of(&linux);
    for arguments in ["pack --zstd", "bindings --lang c --target fast -o build/shaders/a.h"] {
        linux.run(arguments).success();
        Run::of(&mut windows.command(arguments)).success();
    }
    assert_eq!(windows.differences_from(&linux), [""; 0]);
}

/// The systems' own mathematical libraries differ in the last bit.
#[test]
fn constants_are_folded_and_printed_alike() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut statements = |form: &str, atan2: &str| -> String {
        let calls = MATHS.iter().cycle().take(MATHS.len() * 100).enumerate();
        let statement = |(index, call): (usize, &&str)| {
            let call = call.replace("ATAN2", atan2).replace('X', "NUMBER");
            form.replace("INDEX", &index.to_string())
                .replace("CALL", &call)
                .replace("NUMBER", &format!("{:.7}", random.f32()))
        };
        calls.map(statement).collect()
    };
    let project = Project::new("");
    let glsl = |kind: &str, body: String| {
        format!("#version 450\nlayout(binding = 0) buffer B {{ {kind} data[]; }};\nvoid main() {{\n{body}}}\n")
    };
    let wgsl = |body: String| {
        format!(
            "@group(0) @binding(0) var<storage, read_write> data: array<f32>;\n@compute @workgroup_size(1) fn main() {{\n{body}}}\n"
        )
    };
    project.write("float.comp", glsl("float", statements("data[INDEX] = CALL;\n", "atan")));
    // The compiler folds in double precision, and a difference cancels out all but the last bits.
    project.write("double.comp", glsl("double", statements("data[INDEX] = double(CALL);\n", "atan")));
    project.write("bits.comp", glsl("float", statements("data[INDEX] = fract(CALL * 1e12);\n", "atan")));
    project.write("abstract.wgsl", wgsl(statements("data[INDEX] = fract(CALL * 1e12);\n", "atan2")));
    project.write("single.wgsl", wgsl(statements("data[INDEX] = CALL;\n", "atan2").replace("(0.", "(1f * 0.")));
    let doubles = "[[shader]]\nsource = 'double.comp'\ntargets = ['plain', 'fast', 'glsl']\n";
    project.write(
        "shaderd.toml",
        format!("{TARGETS}{doubles}[[shader]]\nsource = ['float.comp', 'bits.comp', '*.wgsl']\n"),
    );
    assert_built_alike(&project, "build --json");
}

#[test]
fn either_system_builds_from_what_the_other_put_in_a_team_cache_on_either() {
    let linux_server = Server::ours(|command| command);
    let host = Checkout::of(&Project::new(""));
    let windows_server = Lines::spawn(&mut host.command("cache serve --listen 127.0.0.1:0"));
    for (url, is_filled_by_linux) in [(linux_server.url.clone(), false), (windows_server.next(), true)] {
        let linux = Project::example("lit");
        let windows = Checkout::of(&linux);
        let mut builds = [linux.command("build --json --no-daemon"), windows.command("build --json --no-daemon")];
        if !is_filled_by_linux {
            builds.reverse();
        }
        let [first, second] = builds.map(|mut build| Run::of(build.env("SHADERD_REMOTE_CACHE", &url)).success().json());
        assert!(first["compiled"].as_u64() > Some(100), "{first}");
        assert_eq!((&second["compiled"], &second["remote_hits"]), (&0.into(), &second["variants"]), "{second}");
        assert_eq!(windows.differences_from(&linux), [""; 0]);
    }
}

#[test]
fn slang_is_another_program_on_each_system_so_nothing_of_it_is_shared() {
    let server = Server::ours(|command| command);
    let linux = Project::new(
        "--- shaderd.toml\n[[shader]]\nsource = 'a.hlsl'\n\
         --- a.hlsl\nRWStructuredBuffer<int> data;\n[numthreads(1, 1, 1)] void main() { data[0] = 1; }",
    );
    let windows = Checkout::of(&linux);
    for mut build in [linux.command("build --json --no-daemon"), windows.command("build --json --no-daemon")] {
        assert_eq!(Run::of(build.env("SHADERD_REMOTE_CACHE", &server.url)).success().json()["compiled"], 1);
    }
}

#[test]
fn windows_gets_its_own_bytes_from_a_linux_farm() {
    let (farm, linux) = (Server::buildbox(None), Project::new(""));
    let worker = linux.scratch("worker");
    Run::of(linux.command("toolchain worker").arg(&worker)).success();
    linux.add(
        "--- shaderd.toml\n[targets.vk]\n[targets.msl]\nformat = 'msl'\n\
         [[shader]]\nsource = 'src/*'\naxes.N = [1, 2]\n\
         --- lib/value.h\n#define VALUE (sin(0.3) * N)\n\
         --- src/a.comp\n#version 450\n#include \"../lib/value.h\"\n\
         layout(binding = 0) buffer B { float data; };\nvoid main() { data = VALUE; }\n\
         --- src/b.hlsl\n#include \"../lib/value.h\"\nRWStructuredBuffer<float> data;\n\
         [numthreads(1, 1, 1)] void main() { data[0] = VALUE; }",
    );
    let (alone, helped) = (Checkout::of(&linux), Checkout::of(&linux));
    Run::of(&mut alone.command("build --no-daemon")).success();
    let remote =
        format!("[remote]\nlocal = false\njobs = 2\nexecutor = '{}'\nworker = '{}'\n", farm.url, wine::path(&worker));
    helped.0.write("shaderd.toml", helped.0.read("shaderd.toml") + &remote);
    let summary = Run::of(&mut helped.command("build --json --no-daemon")).success().json();
    assert_eq!((&summary["compiled"], &summary["remote_compiles"]), (&8.into(), &8.into()), "{summary}");
    assert_eq!(helped.differences_from(&alone.0), [""; 0]);
}
