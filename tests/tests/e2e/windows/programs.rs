//! Slang's DLLs, outside compilers, and the drop-in as `glslc.exe`.

use std::process::Command;

use shaderd_tests::{Project, Run, compiled, copy_program, tools, wait_until};

use crate::{endless_shader, two_shaders};

fn hlsl_project(tables: &str) -> Project {
    Project::new(&format!(
        r#"
        --- shaderd.toml
        {tables}
        [project]
        include = ['my lib']
        [[shader]]
        name = "a"
        source = "a.hlsl"
        stage = "compute"
        entry = "main"
        --- a.hlsl
        #include "value.hlsli"
        RWStructuredBuffer<int> data;
        [numthreads(1, 1, 1)] void main() {{ data[0] = VALUE; }}
        --- my lib/value.hlsli
        #define VALUE 1
        "#
    ))
}

/// `two_shaders`, compiled by a batch file that runs `line`.
fn scripted(limits: &str, line: &str) -> Project {
    let project = two_shaders();
    let tables = format!(
        "[compilers.cc]\nprogram = '.\\cc'\nargs = ['{{source}}', '{{output}}', '{{depfile}}']\nenv.SHADERD_CACHE_DIR = '{}'\n\
         [targets.spirv]\ncompiler = 'cc'\n[limits]\n{limits}\n",
        project.cache.display()
    );
    project.write("shaderd.toml", project.read("shaderd.toml") + &tables);
    project.write("cc.bat", format!("@echo off\r\n{line}\r\n"));
    project
}

#[test]
fn slang_is_found_beside_slangc_or_in_an_sdk_and_its_version_can_be_pinned() {
    let project = hlsl_project("toolchain.slang = '2026.14'");
    let mut on_path = project.command("build");
    Run::of(on_path.env_remove("SHADERD_SLANG").env("PATH", tools::slang_folder())).fails(0, &["1 compiled"]);

    let sdk = project.scratch("Vulkan SDK é");
    fs_err::create_dir_all(sdk.join("Bin")).unwrap();
    for name in ["slang-compiler.dll", "slang-glsl-module.dll", "slang-glslang.dll"] {
        fs_err::copy(tools::older_slang_folder().join(name), sdk.join("Bin").join(name)).unwrap();
    }
    let with_sdk = |arguments| Run::of(project.command(arguments).env_remove("SHADERD_SLANG").env("VULKAN_SDK", &sdk));
    assert!(with_sdk("toolchain list").success().text().contains("slang 2026.12 (VULKAN_SDK)"));
    with_sdk("build").fails(2, &["pins Slang 2026.14", "is version 2026.12"]);
    project.edit("shaderd.toml", "2026.14", "2026.12");
    with_sdk("build").fails(0, &["1 compiled"]);
}

#[test]
fn a_file_that_is_no_dll_is_a_clear_error() {
    let project = hlsl_project("");
    project.write("broken/slang-compiler.dll", "text");
    Run::of(project.command("build").env("SHADERD_SLANG", project.path("broken"))).fails(2, &["cannot load Slang"]);
}

#[test]
fn slangc_as_an_outside_compiler_is_found_without_its_ending_and_tracked_by_its_depfile() {
    let arguments =
        "'{source}', '-I', '{include}', '-entry', '{entry}', '-stage', '{stage}', '-target', 'spirv', '-O0'";
    let project = hlsl_project(&format!(
        "[compilers.cc]\nprogram = 'slangc'\nargs = [{arguments}, '-depfile', '{{depfile}}', '-o', '{{output}}']\n\
         [targets.spirv]\ncompiler = 'cc'"
    ));
    let build = |project: &Project| Run::of(project.command("build").env("PATH", tools::slang_folder()));
    build(&project).fails(0, &["1 compiled"]);
    build(&project).fails(0, &["0 compiled"]);
    project.edit("my lib/value.hlsli", "1", "2");
    build(&project).fails(0, &["1 compiled, 1 changed"]);
    project.write("value.hlsli", "#define VALUE 3\n");
    build(&project).fails(0, &["1 compiled, 1 changed"]);
    project.edit("a.hlsl", "= VALUE", "= oops");
    build(&project).fails(1, &["a.hlsl:3", "undefined identifier"]);
}

#[test]
fn all_that_an_outside_compiler_starts_counts_against_its_limits_and_ends_with_it() {
    let line = format!("\"{}\" --no-daemon glslc -fshader-stage=comp src/slow.glsl -o %2", tools::shaderd().display());
    let hungry = endless_shader().replace("#define M0", "int x;\n#define M0 x += 1;");
    for (limit, source, phrase) in
        [("compile_seconds = 3", endless_shader(), "more than 3 s"), ("compile_mib = 300", hungry, "more than 300 MiB")]
    {
        let project = scripted(limit, &line);
        project.write("src/slow.glsl", source);
        project.run("build a").fails(1, &[phrase]);
        wait_until("the batch file's child has ended", || project.processes("--no-daemon").is_empty().then_some(()));
        project.assert_no_process_is_left();
    }
}

#[test]
fn an_outside_compilers_crash_is_told_from_its_verdict() {
    let says = "echo src\\a.comp(4,1): error X1: no";
    scripted("", &format!("{says}\r\nexit -1")).run("build a").fails(1, &["error[X1]: no", "src/a.comp:4"]);
    scripted("", &format!("{says}\r\nexit -1073741819")).run("build a").fails(1, &["`cc` failed", "0xc0000005"]);
}

#[test]
fn a_copy_named_glslc_exe_takes_backslashes_and_writes_a_depfile() {
    let project = two_shaders();
    project.build(compiled(2).changed(2));
    let glslc = project.scratch("GLSLC.EXE");
    copy_program(&tools::shaderd(), &glslc);
    let mut command = Command::new(&glslc);
    command.args(["-c", r"src\a.comp", "-MD", "-I"]).arg(project.path("lib")).current_dir(&project.root);
    Run::of(project.as_engine(&mut command)).success();
    let lib = project.path("lib").to_str().unwrap().replace('\\', "/");
    assert_eq!(project.read("a.comp.spv.d"), format!("a.comp.spv: src/a.comp {lib}/outer.glsl {lib}/value.glsl\n"));

    // The code has line feeds in it, which standard output must leave alone.
    let to_stdout = project.run(r"glslc src\a.comp -Ilib -o -").success().stdout;
    assert!(to_stdout.contains(&b'\n') && to_stdout == fs_err::read(project.path("a.comp.spv")).unwrap());
}
