//! DXC. A current one can only be had for Windows, so most of these run there, and an old one is loaded on Linux.

#[cfg(windows)]
mod code;
#[cfg(windows)]
mod layouts;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(windows)]
mod miscompiles;
#[cfg(windows)]
mod offsets;
#[cfg(windows)]
mod pdbs;
mod settings;
mod shortcuts;
mod stand_in;

use shaderd_tests::Project;

/// One shader, `a`, for the target `t`. `target` and `shader` go in their tables.
fn project(target: &str, shader: &str, source: &str) -> Project {
    Project::new(&format!(
        "--- shaderd.toml\n[project]\ninclude = ['my lib']\n[targets.t]\ncompiler = 'dxc'\n{target}\n\
         [[shader]]\nname = 'a'\nsource = 'src/a.hlsl'\n{shader}\n--- src/a.hlsl\n{source}"
    ))
}

/// A compute shader that stores `VALUE`, which it takes from `my lib/välue.hlsli`.
fn storing(target: &str, shader: &str) -> Project {
    let source = "#include \"välue.hlsli\"\nRWStructuredBuffer<float> data : register(u0);\n\
        [numthreads(1, 1, 1)] void main() {\ndata[0] = VALUE;\n}\n--- my lib/välue.hlsli\n#define VALUE 1";
    project(target, shader, source)
}

/// What DXC writes into `output` when it is called directly.
#[cfg(windows)]
fn directly(project: &Project, output: &str, arguments: &str) -> Vec<u8> {
    let output = project.scratch(output);
    let mut dxc = shaderd_tests::tools::dxc_driver(&output);
    dxc.args(["src/a.hlsl", "-I", "my lib"]).args(arguments.split_whitespace()).current_dir(&project.root);
    shaderd_tests::Run::of(&mut dxc).success();
    fs_err::read(output).unwrap()
}
