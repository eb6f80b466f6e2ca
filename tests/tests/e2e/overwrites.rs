//! No command writes over a file that the project reads, or over what another program or project has written.

use serde_json::json;
use shaderd_tests::{Project, Run, compiled, files_under, symlink};

use crate::{one_shader, two_shaders};

/// The output of `sky.frag` is `shaders/sky.glsl`.
fn beside_its_sources(more: &str) -> Project {
    Project::new(&format!(
        "--- shaderd.toml
        project = {{ out = 'shaders', include = ['shaders', 'lib'] }}
        targets.gl = {{ format = 'glsl' }}
        [[shader]]
        name = 'sky'
        source = 'sky.frag'
        output = 'sky.glsl'
        --- sky.frag
        #version 450
        void main() {{}}
        {more}"
    ))
}

#[track_caller]
fn assert_refused(project: &Project, command: &str, file: &str, phrases: &[&str]) {
    let before = fs_err::read(project.path(file)).unwrap();
    for flag in ["", "", "--no-daemon"] {
        project.run(&format!("{flag} {command}")).fails(2, phrases);
        assert!(fs_err::read(project.path(file)).unwrap() == before, "{command}");
    }
}

#[test]
fn an_output_is_not_written_over_a_header() {
    let project = beside_its_sources("--- shaders/sky.glsl\nconst int BLUE = 1;");
    project.edit("sky.frag", "void", "#include \"sky.glsl\"\nvoid");
    assert_refused(
        &project,
        "build",
        "shaders/sky.glsl",
        &["cannot write", "shaders/sky.glsl`, which the build reads"],
    );
    project.edit("sky.frag", "#include \"sky.glsl\"", "");
    project.run("build").success();
    assert!(project.read("shaders/sky.glsl").contains("void main"));
}

#[test]
fn nor_over_one_that_only_a_variant_outside_the_build_reads() {
    let readers = [
        ("b.comp", "#version 450\n#if N == 2\n#include \"sky.glsl\"\n#endif\nvoid main() {}"),
        ("b.slang", "#if N == 2\nimport inner;\n#endif\n[numthreads(1, 1, 1)] void main() {}"),
    ];
    for (name, source) in readers {
        for (on_demand, command) in [(false, "build sky"), (true, "build")] {
            let project = beside_its_sources(&format!(
                "--- shaders/sky.glsl\n#define BLUE 1\n--- inner.slang\n#include \"sky.glsl\"\n--- {name}\n{source}"
            ));
            let table = format!("[[shader]]\nsource = '{name}'\naxes.N = [1, 2]\non_demand = {on_demand}\n");
            project.write("shaderd.toml", project.read("shaderd.toml") + &table);
            assert_refused(&project, command, "shaders/sky.glsl", &["which the build reads"]);
        }
    }
}

#[test]
#[cfg_attr(windows, ignore = "Wine makes no links")]
fn nor_by_way_of_a_link() {
    let project = beside_its_sources("--- lib/sky.glsl\nconst int BLUE = 1;");
    project.edit("sky.frag", "void", "#include \"lib/sky.glsl\"\nvoid");
    symlink("lib", project.path("shaders")).unwrap();
    assert_refused(&project, "build", "lib/sky.glsl", &["shaders/sky.glsl`", "lib/sky.glsl`"]);
    symlink("lib/sky.glsl", project.path("alias")).unwrap();
    assert_refused(&project, "get sky -o alias", "lib/sky.glsl", &["alias`", "lib/sky.glsl`"]);
}

#[test]
fn an_output_does_not_come_to_hide_a_header_in_a_later_folder() {
    let project = beside_its_sources("--- lib/sky.glsl\nconst int BLUE = 1;");
    project.edit("sky.frag", "void", "#include \"sky.glsl\"\nvoid");
    assert_refused(&project, "build", "lib/sky.glsl", &["which the build reads"]);
    assert!(!project.path("shaders/sky.glsl").exists());
}

#[test]
fn no_option_names_a_file_that_the_project_reads() {
    let project = two_shaders();
    let options = ["pack -o", "bindings --lang c -o", "embed --lang c -o", "report -o", "build --depfile"];
    for option in options.into_iter().chain(["get b -o", "pack b -o", "build b --depfile"]) {
        for file in ["src/a.comp", "src/../lib/value.glsl", "shaderd.toml"] {
            let name = file.rsplit('/').next().unwrap();
            assert_refused(&project, &format!("{option} {file}"), file, &[name, "which the build reads"]);
        }
    }
    project.run("usage -o used.json").success();
    assert_refused(&project, "report --usage used.json -o used.json", "used.json", &["names twice"]);
    assert_refused(&project, "report -o new/../lib/value.glsl", "lib/value.glsl", &["which the build reads"]);
    assert_refused(&project, "usage -o newer/../lib/value.glsl", "lib/value.glsl", &["not a usage list"]);
    project.run("pack -o a.pack").success();
    assert_refused(&project, "pack -o a.pack --depfile ./a.pack", "a.pack", &["names twice"]);
    project.write("src/a.h", "");
    project.edit("src/a.comp", "layout", "#include \"a.h\"\nlayout");
    assert_refused(&project, "blobs -o src --extension=.h", "src/a.h", &["which the build reads"]);
}

#[test]
fn text_that_a_command_wrote_is_replaced_without_a_look_at_the_whole_project() {
    let project = beside_its_sources("--- b.slang\n[numthreads(1, 1, 1)] void main() {}");
    project.write("shaderd.toml", project.read("shaderd.toml") + "[[shader]]\nsource = 'b.slang'\n");
    project.run("get sky -o sky.txt").success();
    project.edit("sky.frag", "{}", "{ gl_FragDepth = 1; }");
    project.run("get sky -o sky.txt").success();
    assert!(project.read("sky.txt").contains("gl_FragDepth"));
    project.build(compiled(1).changed(2));
}

#[test]
fn a_file_that_a_glob_matches_and_no_shader_reads_may_be_written() {
    let project =
        Project::new("--- shaderd.toml\nproject.out = '.'\ntargets.gl.format = 'glsl'\nshader = [{ source = '**' }]");
    project.write("shaders.h", "// As it was committed.\n");
    for value in ["1", "2", "3"] {
        project.write("a.comp", crate::storing(value));
        for command in ["embed --lang c -o shaders.h", "report", "pack -o game.pack --depfile game.d"] {
            project.run(command).success();
        }
        assert_eq!(project.read("index.json").matches("artifact").count(), 1);
    }
    project.write("shaders.h", "#define VALUE 4\n");
    project.write("a.comp", crate::storing("VALUE").replace("layout", "#include \"shaders.h\"\nlayout"));
    assert_refused(&project, "embed --lang c -o shaders.h", "shaders.h", &["which the build reads"]);
}

#[test]
#[cfg_attr(windows, ignore = "needs /dev/stdout")]
fn the_file_behind_stdout_is_not_replaced() {
    let project = one_shader("", "1");
    project.write("log", "earlier\n");
    for command in ["bindings --lang c -o", "usage -o", "build --depfile", "get a -o"] {
        let before = fs_err::read(project.path("log")).unwrap();
        let log = std::fs::File::options().append(true).open(project.path("log")).unwrap();
        Run::of(project.command(&format!("{command} /dev/stdout")).stdout(log)).success();
        assert!(
            fs_err::read(project.path("log")).unwrap().strip_prefix(&before[..]).is_some_and(|added| !added.is_empty())
        );
    }
}

#[test]
fn a_drop_in_does_not_write_over_its_input_or_an_include() {
    let project = two_shaders();
    let before = files_under(&project.root);
    for arguments in [
        "glslc -Ilib src/a.comp -o src/./a.comp",
        "glslc -Ilib src/a.comp -MD -MF lib/value.glsl",
        "glslang -V src/b.comp -o src/b.comp",
        "glslang -V src/b.comp --depfile src/b.comp",
    ] {
        project.run(arguments).fails(1, &["which the build reads"]);
    }
    assert!(files_under(&project.root) == before);
}

#[test]
fn someone_elses_index_is_left_alone() {
    let project = one_shader("", "1");
    for foreign in [r#"{"pages": ["home"]}"#, "[1]", r#"{"version": 1, "variants": ["red"]}"#, "// a comment\n{}"] {
        project.write("public/index.json", foreign);
        assert_refused(&project, "build --out public", "public/index.json", &["public/index.json", "did not write"]);
    }
    for command in ["report --json -o", "get a -o", "build --depfile"] {
        assert_refused(
            &project,
            &format!("{command} public/index.json"),
            "public/index.json",
            &["another program's index"],
        );
    }
    project.run("glslc a.comp -o public/index.json").fails(1, &["another program's index"]);
    let whole = project.read("build/shaders/index.json");
    for remnant in ["", "\0\0\0", &whole[..40]] {
        project.write("public/index.json", remnant);
        project.run("build --out public").success();
        assert_eq!(project.read("public/index.json"), whole);
    }
}

#[test]
fn two_projects_do_not_share_an_output_folder() {
    let project = Project::new("");
    for name in ["engine", "game"] {
        project.write(
            &format!("{name}/shaderd.toml"),
            format!("project.out = '../assets'\nshader = [{{ source = '{name}.comp' }}]"),
        );
        project.write(&format!("{name}/{name}.comp"), crate::storing("1"));
    }
    project.run("build -C engine").success();
    let paths = ["assets`", "engine/shaderd.toml`", "game/shaderd.toml`"];
    assert_refused(&project, "build -C game", "assets/spirv/engine.comp.spv", &paths);

    project.run("daemon stop").success();
    project.rename("engine", "moved");
    assert_eq!(project.run("build -C moved --json").success().json()["changed"], json!(0));
    project.remove("assets");
    project.run("build -C game").success();
    project.run("build -C moved").fails(2, &["game/shaderd.toml`"]);

    project.write("game/ci.toml", project.read("game/shaderd.toml") + "\nlimits.variants = 9");
    project.run("build --manifest game/ci.toml").success();
    project.write("game/tools.toml", project.read("game/shaderd.toml").replace("source", "name = 'tool', source"));
    project.run("build --manifest game/tools.toml").fails(2, &["game/shaderd.toml`"]);
}

#[test]
fn a_glob_does_not_take_the_outputs_of_another_configuration() {
    let project = Project::new(
        "--- shaderd.toml
        targets.web = { format = 'wgsl' }
        shader = [{ source = '**/*.wgsl' }]
        --- a.wgsl
        @compute @workgroup_size(1) fn main() {}
        --- build/debug/mine.wgsl
        @compute @workgroup_size(2) fn main() {}",
    );
    let variants =
        |out: &str| project.run(&format!("build --json --out build/{out}")).success().json()["variants"].clone();
    assert_eq!(["debug", "release", "debug", "release"].map(variants), [1, 2, 1, 2]);
}

#[test]
#[cfg_attr(windows, ignore = "needs a POSIX shell")]
fn outputs_get_the_umask_of_the_command_and_not_of_the_daemon() {
    let project = one_shader("", "1");
    let shell = |script: &str| {
        let mut shell = std::process::Command::new("sh");
        Run::of(project.as_engine(&mut shell).args(["-c", script]).current_dir(&project.root)).success().text()
    };
    shell("umask 077; \"$SHADERD_BIN\" get a -o a.spv");
    let modes = shell(
        "umask 002; \"$SHADERD_BIN\" build && ls -ld build build/shaders/spirv build/shaders/*/a.spv build/shaders/*.json",
    );
    assert_eq!(
        Vec::from_iter(modes.lines().map(|line| &line[..10])),
        ["drwxrwxr-x", "-rw-rw-r--", "drwxrwxr-x", "-rw-rw-r--"]
    );
}
