//! Outer build systems and editors: depfiles, CMake, Cargo, messages, the schema and completions.

use std::process::Command;

use shaderd_tests::{Project, Run, tools};

use crate::{storing, two_shaders};

/// What the examples print for a variant.
fn line(project: &Project, variant: &str, binding: u32) -> String {
    format!("{} with 28 bytes at binding {binding}\n", blake3::hash(&project.get(&format!("-C shaders {variant}"))))
}

/// Build tools go by modification times, which must be a tick of the file system's clock apart.
fn after_a_tick() {
    std::thread::sleep(std::time::Duration::from_millis(30));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a C compiler and its build tools")]
fn ninja_runs_a_build_for_edits_new_shaders_and_shadowing_headers_only() {
    let project = two_shaders();
    project.rename("lib", "é #lib$");
    project.edit("shaderd.toml", "\"lib\"", "\"é #lib$\"");
    let rule = format!(
        "rule shaderd\n  command = {} build --depfile $out.d\n  depfile = $out.d\n  restat = 1\n",
        tools::shaderd().display()
    );
    project.write("build/build.ninja", format!("{rule}build shaders/index.json: shaderd\n"));
    let runs = || {
        let run = Run::of(project.as_engine(tools::command("ninja").arg("-C").arg(project.path("build")))).success();
        after_a_tick();
        !run.text().contains("no work to do")
    };
    assert_eq!([runs(), runs()], [true, false]);
    project.write("notes.txt", "");
    assert!(!runs());
    for (path, text) in [
        ("é #lib$/value.glsl", "#define VALUE 3"),
        ("src/outer.glsl", "#define VALUE 4"),
        ("src/new/c.comp", &storing("5")),
    ] {
        project.write(path, text);
        assert_eq!([runs(), runs()], [true, false], "{path}");
    }
    project.remove("src/outer.glsl");
    assert_eq!([runs(), runs()], [true, false]);
    project.remove("build/shaders/index.json.d");
    project.assert_outputs_are_clean();
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs make")]
fn make_with_a_stamp_runs_until_a_failure_is_mended_and_outlives_a_deleted_header() {
    let project = two_shaders();
    let recipe = format!("{} build --depfile $@.d --depfile-target $@", tools::shaderd().display());
    project.write("Makefile", format!("build/stamp:\n\t{recipe}\n\ttouch $@\n-include build/stamp.d\n"));
    let make = || {
        let run = Run::of(project.as_engine(Command::new("make").current_dir(&project.root)));
        after_a_tick();
        (run.text().contains("--depfile"), run.code == Some(0))
    };
    assert_eq!([make(), make()], [(true, true), (false, true)]);
    project.remove("lib/value.glsl");
    assert_eq!([make(), make()], [(true, false); 2]);
    project.write("lib/outer.glsl", "#define VALUE 1");
    assert_eq!([make(), make()], [(true, true), (false, true)]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs make")]
fn make_sees_an_edit_under_a_folder_with_an_equals_sign_and_a_new_shaderd() {
    let project = two_shaders();
    let program = project.scratch("shaderd");
    Run::of(Command::new("cp").arg(tools::shaderd()).arg(&program)).success();
    project.rename("lib", "label=linux");
    project.edit("shaderd.toml", "\"lib\"", "\"label=linux\"");
    let recipe = format!("{} build --no-daemon --depfile $@.d --depfile-target $@", program.display());
    project.write("Makefile", format!("build/stamp:\n\t{recipe}\n\ttouch $@\n-include build/stamp.d\n"));
    let runs = || {
        let run = Run::of(project.as_engine(Command::new("make").current_dir(&project.root))).success();
        (run.text().contains("--depfile"), after_a_tick()).0
    };
    assert_eq!([runs(), runs()], [true, false]);
    project.write("label=linux/value.glsl", "#define VALUE 3");
    assert_eq!([runs(), runs()], [true, false]);
    Run::of(Command::new("touch").arg(&program)).success();
    assert_eq!([runs(), runs()], [true, false]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a C compiler and its build tools")]
fn the_cmake_example_builds_and_runs_shaderd_only_when_needed() {
    for generator in ["Ninja", "Unix Makefiles"] {
        let project = Project::example("cmake");
        let build = project.scratch("build é");
        let settings = [
            format!("-DSHADERD_ROOT={}", tools::repository().display()),
            format!("-DSHADERD_EXECUTABLE={}", tools::shaderd().display()),
        ];
        let flags = ["-G", generator, "-DCMAKE_C_FLAGS=-Wall -Wextra -Werror"];
        Run::of(tools::command("cmake").args(flags).args(settings).arg("-S").arg(&project.root).arg("-B").arg(&build))
            .success();
        let make = || Run::of(project.as_engine(tools::command("cmake").arg("--build").arg(&build)));
        let runs = || (make().success().text().contains("Building shader"), after_a_tick()).0;
        let game = || Run::of(Command::new(build.join("game")).arg(build.join("shaders/spirv.pack"))).success().text();
        assert_eq!(([runs(), runs()], game()), ([true, false], line(&project, "blur -D TAPS=9", 2)));
        project.edit("shaders/params.glsl", "binding = 2", "binding = 5");
        assert_eq!(([runs(), runs()], game()), ([true, false], line(&project, "blur -D TAPS=9", 5)));
        project.edit("shaders/params.glsl", "layout", "// A comment.\nlayout");
        assert_eq!([runs(), runs()], [true, false]);
        project.edit("shaders/blur.comp", "vec4(0)", "vec4(0.5)");
        assert_eq!(([runs(), runs()], game()), ([true, false], line(&project, "blur -D TAPS=9", 5)));
        for output in ["spirv.pack", "shaders.h"] {
            fs_err::remove_file(build.join("shaders").join(output)).unwrap();
            assert_eq!(
                ([runs(), runs()], build.join("shaders").join(output).exists()),
                ([true, false], true),
                "{generator}: {output}"
            );
        }
        project.edit("shaders/params.glsl", "ivec2", "oops");
        assert_ne!(make().code, Some(0));
        let failed = make();
        assert!(
            (failed.text() + &failed.stderr)
                .contains(&format!("{}:3:5: error: ", project.path("shaders/params.glsl").display())),
            "{failed:?}"
        );
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs rustc")]
fn the_cargo_example_builds_with_no_tokio_and_runs_its_script_only_when_needed() {
    let project = Project::example("cargo");
    project.write("Cargo.toml", project.read("Cargo.toml").replace("../..", tools::repository().to_str().unwrap()));
    project.write("Cargo.lock", fs_err::read(tools::repository().join("Cargo.lock")).unwrap());
    let cargo = |arguments: &str| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args(arguments.split(' '))
            .arg("--offline")
            .env("CARGO_TARGET_DIR", concat!(env!("CARGO_TARGET_TMPDIR"), "/cargo-example"));
        (
            Run::of(project.as_engine(&mut cargo).env("CARGO_PROFILE_DEV_DEBUG", "false").current_dir(&project.root)),
            after_a_tick(),
        )
            .0
    };
    let run = || {
        let run = cargo("run").success();
        assert!(!run.stderr.contains("warning"), "{}", run.stderr);
        (run.stderr.contains("Compiling game"), run.text())
    };
    let expected = line(&project, "fill -D GAMMA=true", 1);
    assert_eq!([run(), run()], [(true, expected.clone()), (false, expected)]);
    let tree = cargo("tree --edges=normal --prefix=none").success().text();
    assert!(tree.contains("shaderd-client") && !tree.contains("tokio") && !tree.contains("tonic"), "{tree}");
    project.edit("shaders/fill.frag", "binding = 1", "binding = 4");
    assert_eq!(run(), (true, line(&project, "fill -D GAMMA=true", 4)));
    project.edit("shaders/fill.frag", "2.2", "oops");
    cargo("build").fails(101, &["shaders/fill.frag:12:", "'oops' : undeclared identifier"]);
}

#[test]
fn gcc_style_messages_are_one_line_with_a_path_from_the_current_folder() {
    let project = two_shaders();
    project.write("lib/value.glsl", "#define VALUE 1\n  int broken = oops;\n");
    let first_line = |folder| {
        let run = Run::of(project.command("build --message-format gcc").current_dir(project.path(folder)));
        run.stderr.lines().find(|line| !line.starts_with('[')).unwrap().to_owned()
    };
    let rest = "value.glsl:2:16: error: 'oops' : undeclared identifier [a (spirv)]";
    assert_eq!(
        ["", "lib", "src"].map(first_line),
        [
            format!("lib/{rest}"),
            rest.to_owned(),
            format!("{}/{rest}", project.path("lib").display()).replace('\\', "/")
        ]
    );
    project.edit("shaderd.toml", "source", "sauce");
    assert_eq!(
        first_line(""),
        "shaderd.toml:5:1: error: unknown key `sauce` (hint: expected one of `name`, `source`, `ignore`, `language`, `stage`, `entry`, `targets`, `include`, `force_include`, `glsl_version`, `axes`, `constants`, …)"
    );
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Python")]
fn the_schema_takes_the_examples_and_refuses_what_shaderd_refuses() {
    let project = Project::new("");
    project.write("schema.json", project.run("schema").success().stdout);
    let script = "import json, jsonschema, sys, tomllib\njsonschema.validate(tomllib.loads(sys.argv[1]), json.load(open('schema.json')))";
    let is_valid = |manifest: &str| {
        Run::of(tools::command("python").args(["-c", script, manifest]).current_dir(&project.root)).code == Some(0)
    };
    for example in ["lit", "slang", "cmake/shaders"] {
        assert!(
            is_valid(
                &fs_err::read_to_string(tools::repository().join("examples").join(example).join("shaderd.toml"))
                    .unwrap()
            ),
            "{example}"
        );
    }
    assert!(is_valid(
        "[targets.gl]\nformat = 'glsl'\nversion = 410\nspirv = '1.3'\nbuffer_layout = 'std140'\n[[shader]]\nsource = ['a']\nlanguage = 'wesl'\nexclude = [{ A = [1] }]"
    ));
    for manifest in [
        "[project]\nincludes = []",
        "[[shader]]\nname = 'a'",
        "[targets.a]\noptimize = 'fast'",
        "[axes]\nA = 1",
        "[limits]\nvariants = -1",
    ] {
        project.write("shaderd.toml", manifest);
        assert_eq!((is_valid(manifest), project.run("build --no-daemon").code), (false, Some(2)), "{manifest}");
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a POSIX shell")]
fn bash_completes_commands_and_flags() {
    let project = Project::new("");
    project.write("completions", project.run("completions bash").success().stdout);
    let complete = |words: &str| {
        let script = format!(
            "source completions; COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _shaderd shaderd ${{COMP_WORDS[-1]}} ${{COMP_WORDS[-2]}}; echo $COMPREPLY"
        );
        Run::of(Command::new("bash").args(["-c", &script]).current_dir(&project.root)).success().text()
    };
    assert_eq!(["shaderd bin", "shaderd pack --zs"].map(complete), ["bindings\n", "--zstd\n"]);
}
