//! Outside compilers: real glslc and slangc, and scripts for the faults.

use shaderd_tests::{Project, Run, compiled, is_running, tools};

use crate::two_shaders;

const GLSLC_ARGS: &str = "['-fshader-stage={profile}', '-D{define}', '-I', '{include}', '-MD', '-MF', '{depfile}', '{source}', '-o', '{output}']";

/// `two_shaders`, compiled by a script that runs `before`, glslc and `after`.
pub fn scripted(before: &str, after: &str) -> Project {
    let project = two_shaders();
    let table = format!(
        "[compilers.cc]\nprogram = './cc'\nargs = {GLSLC_ARGS}\nprofiles.compute = 'comp'\n[targets.spirv]\ncompiler = 'cc'\n"
    );
    project.write("shaderd.toml", project.read("shaderd.toml") + &table);
    write_script(&project, before, after);
    project
}

fn write_script(project: &Project, before: &str, after: &str) {
    project.write_executable(
        "cc",
        format!("#!/bin/sh\n{before}\n{:?} \"$@\" || exit\n{after}\n", tools::prefix().join("bin/glslc")),
    );
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs glslc and a POSIX shell")]
fn glslc_is_cached_and_watched_by_its_depfile() {
    let project = scripted("", "");
    project.rename("lib", "my lib");
    project.edit("shaderd.toml", "[\"lib\"]", "['my lib']\ndefines = { TEXT = '$(touch pwned); \"x\"' }");
    project.build(compiled(2).changed(2));
    project.run("daemon stop").success();
    project.build(compiled(0));
    assert!(project.layout("a")["bindings"][0]["name"] == "Data" && !project.path("pwned").exists());

    let watch = project.spawn("watch --json");
    watch.next();
    project.edit("my lib/value.glsl", "1", "2 + oops");
    assert_eq!(watch.next_json()["diagnostics"][0]["line"], 4);
    project.edit("my lib/value.glsl", " + oops", "");
    assert_eq!(watch.next_json()["updated"][0]["shader"], "a");
    project.write("src/outer.glsl", "#define VALUE 9\n");
    assert_eq!(watch.next_json()["updated"][0]["shader"], "a");
    drop(watch);

    write_script(&project, "# another compiler", "");
    project.build_with("--out other", compiled(2).changed(2));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs glslc and a POSIX shell")]
fn a_name_that_glslc_does_not_escape_is_tracked_though_its_other_reading_exists_too() {
    for (header, lookalikes) in [("a b.h", &["src/a", "b.h"][..]), ("c$$d.h", &["src/c$d.h"])] {
        let project = scripted("", "");
        for path in lookalikes {
            project.write(path, "");
        }
        project.write("src/outer.glsl", format!("#include \"{header}\"\n"));
        for value in [1, 2] {
            project.write(&format!("src/{header}"), format!("#define VALUE {value}\n"));
            project.build_with("a", compiled(1).changed(1));
        }
    }
}

#[test]
fn slangc_writes_a_format_that_shaderd_does_not_read() {
    let project = Project::new(&format!(
        r#"--- shaderd.toml
        targets.d3d = {{ format = "binary", compiler = "slangc" }}
        [compilers.slangc]
        program = {:?}
        args = ["{{source}}", "-target", "hlsl", "-profile", "{{profile}}", "-entry", "{{entry}}", "-o", "{{output}}", "-depfile", "{{depfile}}"]
        profiles = {{ compute = "cs_6_0" }}
        extension = "txt"
        [[shader]]
        source = "a.slang"
        --- a.slang
        import value;
        RWStructuredBuffer<int> data;
        [shader("compute")] [numthreads(1, 1, 1)] void run() {{ data[0] = VALUE; }}
        --- value.slang
        public static const int VALUE = 41;"#,
        tools::slang_folder().join("slangc")
    ));
    project.build(compiled(1).changed(1));
    project.edit("value.slang", "41", "42");
    project.build(compiled(1).changed(1));
    assert!(project.read("build/shaders/d3d/a.slang.run.txt").contains("int(42)"));
    project.edit("shaderd.toml", "compute =", "vertex =");
    project.run("build").fails(2, &["no profile for the compute stage"]);
}

/// The optimiser would make valid code of it, which ignores the condition.
#[test]
fn code_that_is_not_valid_is_refused_before_the_optimizer() {
    let project = Project::new(&format!(
        r#"--- shaderd.toml
        targets.vk = {{ compiler = "slangc", optimize = "performance" }}
        [compilers.slangc]
        program = {:?}
        args = ["{{source}}", "-target", "spirv", "-O0", "-entry", "{{entry}}", "-o", "{{output}}", "-depfile", "{{depfile}}"]
        [[shader]]
        source = "a.slang"
        --- a.slang
        RWStructuredBuffer<int> data;
        [shader("compute")] [numthreads(1, 1, 1)]
        void main() {{ do {{ if (data[0] > 1) continue; data[1] = 2; }} while (false); }}"#,
        tools::slang_folder().join("slangc")
    ));
    project.run("build").fails(1, &["the SPIR-V is not valid", "branches to the selection construct"]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs glslc and a POSIX shell")]
fn no_output_a_crash_and_a_hang_fail_and_store_nothing() {
    for (before, message) in [
        ("exit 0", "exited with 0, but wrote no output"),
        ("for last; do :; done; mkdir $last; exit 0", "exited with 0, but wrote no output"),
        ("kill -SEGV $$", "SIGSEGV"),
        ("sleep 600 & echo $! >pid; wait", "more than 1 s"),
    ] {
        let project = scripted(before, "");
        project.edit("shaderd.toml", "[project]", "limits.compile_seconds = 1\n[project]");
        project.run("build a").fails(1, &[message]);
        project.build_with("a", compiled(1).failed(1));
        if let Ok(pid) = std::fs::read_to_string(project.path("pid")) {
            shaderd_tests::wait_until("its child is dead too", || {
                (!is_running(pid.trim().parse().unwrap())).then_some(())
            });
        }
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs SPIRV-Tools and glslc")]
fn a_result_is_not_stored_if_an_input_changed_during_the_run() {
    let project = scripted("", "if [ ! -e edited ]; then touch edited; echo '#define VALUE 7' >lib/value.glsl; fi");
    project.run("build a").success();
    assert!(tools::disassemble(&project.out("spirv/a.spv")).contains("%int_7"));
    project.write("lib/value.glsl", "#define VALUE 1\n");
    project.build_with("a", compiled(1).changed(1));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs glslc and a POSIX shell")]
fn output_that_is_not_what_was_asked_for_is_not_cached() {
    let output = "for last; do :; done";
    for damage in ["echo junk >$last", "truncate -s -4 $last", "truncate -s -2 $last", "cp fragment.spv $last"] {
        let project = scripted("", &format!("{output}; [ ! -e flaky ] || {damage}"));
        project.write("other.frag", "#version 450\nvoid main() {}\n");
        Run::of(tools::command("glslc").args(["other.frag", "-o", "fragment.spv"]).current_dir(&project.root))
            .success();
        project.write("flaky", "");
        project.build_with("a", compiled(1).failed(1));
        project.remove("flaky");
        project.build_with("a", compiled(1).changed(1));
    }
}

/// slangc writes real, absolute paths into its depfile. `more_args` come after its own.
fn with_slangc(project_settings: &str, more_args: &str) -> Project {
    Project::new(&format!(
        r#"--- shaderd.toml
        targets.vk.compiler = "slangc"
        [project]
        {project_settings}
        [compilers.slangc]
        program = {:?}
        args = ["{{source}}", "-target", "spirv", "-O0", "-I{{include}}", "-depfile", "{{depfile}}", "-o", "{{output}}", {more_args}]
        [[shader]]
        name = "a"
        source = "a.slang"
        --- a.slang
        #include "h.h"
        RWStructuredBuffer<int> b;
        [shader("compute")] [numthreads(1, 1, 1)] void main() {{ b[0] = K; }}"#,
        tools::slang_folder().join("slangc")
    ))
}

#[track_caller]
fn assert_stores(project: &Project, compiled: u64, value: u32) {
    assert_eq!(project.run("build --json").success().json()["compiled"], compiled);
    assert!(tools::disassemble(&project.out("vk/a.spv")).contains(&format!("%int_{value} ")));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs SPIRV-Tools")]
fn a_checkout_never_gets_the_code_of_anothers_header_wherever_the_include_folder_is_named() {
    for (settings, args) in [("include = ['../shared']", ""), ("", "'-I../shared'"), ("", "'-I', '../shared'")] {
        let first = with_slangc(settings, args);
        let [mut second, mut same] = [(); 2].map(|()| with_slangc(settings, args));
        second.cache = first.cache.clone();
        same.cache = first.cache.clone();
        for (project, compiled, value) in [(&first, 1, 41), (&second, 1, 42), (&same, 0, 41)] {
            project.write("../shared/h.h", format!("#define K {value}\n"));
            assert_stores(project, compiled, value);
        }
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a POSIX shell and SPIRV-Tools")]
fn a_folder_that_only_a_script_knows_ties_the_result_to_its_checkout() {
    let make = || {
        let project = with_slangc("", "");
        let slangc = tools::slang_folder().join("slangc");
        project.edit("shaderd.toml", &format!("{slangc:?}"), "'./cc'");
        project.write_executable("cc", format!("#!/bin/sh\nexec {slangc:?} -I ../shared \"$@\"\n"));
        project
    };
    let first = make();
    let mut second = make();
    second.cache = first.cache.clone();
    for (project, value) in [(&first, 41), (&second, 42)] {
        project.write("../shared/h.h", format!("#define K {value}\n"));
        assert_stores(project, 1, value);
        assert_stores(project, 0, value);
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs symbolic links and SPIRV-Tools")]
fn a_link_that_is_turned_and_a_header_that_appears_in_a_folder_of_the_arguments_are_seen() {
    let project = with_slangc("", "'-Iearly', '-I', 'current'");
    let point_at = |target: &str| {
        let _ = std::fs::remove_file(project.path("current"));
        shaderd_tests::symlink(target, project.path("current")).unwrap();
    };
    project.add("--- v1/h.h\n#define K 41\n--- v2/h.h\n#define K 42");
    point_at("v1");
    assert_stores(&project, 1, 41);
    point_at("v2");
    assert_stores(&project, 1, 42);
    project.write("early/h.h", "#define K 43\n");
    assert_stores(&project, 1, 43);
}
