use std::process::Command;

use shaderd_tests::{Project, Run, tools};

use super::{Outcome, SOURCES, outcome};

const MORE_SOURCES: &str = r#"
--- own.frag
#version 450
#extension GL_GOOGLE_include_directive : require
#include "lib/i.h"
layout(location = 0) out vec4 colour;
float unused() { return 1.0; }
void main() { colour = vec4(V * SCALE + gl_MaxDrawBuffers); }
--- stack.comp.glsl
#version 450
#extension GL_GOOGLE_include_directive : require
#include "sub/middle.h"
layout(binding = 0) buffer Data { int data; };
void main() { data = WHERE; }
--- sub/middle.h
#include "where.h"
--- where.h
#define WHERE 1
--- lib/where.h
#define WHERE 2
--- shade.frag.hlsl
float4 main(float2 uv : TEXCOORD) : SV_Target { return uv.xyxy; }
"#;

const INCLUDES: &str = "-P#extension\tGL_GOOGLE_include_directive:require";

/// glslang ends its log with more than the messages, and goes on to link what it could not parse. It also puts each item
/// of a list on a line of its own.
fn with_first_message(outcome: Outcome) -> Outcome {
    let is_message = |line: &&str| line.starts_with("ERROR: ") || line.starts_with("WARNING: ");
    let name = outcome.stderr.lines().next().filter(|line| !is_message(line));
    let lines = name.into_iter().chain(outcome.stderr.lines().find(is_message));
    Outcome {
        stderr: Vec::from_iter(
            lines.map(|line| line.split("include: ").next().unwrap().trim_end_matches("include:").trim_end()),
        )
        .join("\n"),
        ..outcome
    }
}

fn assert_as_glslang(lines: &[&str]) {
    let project = Project::new(&[SOURCES, MORE_SOURCES].concat());
    let link = tools::link_as("glslangValidator", &project.scratch("bin"));
    for line in lines {
        let run = |command: &mut Command| with_first_message(outcome(&project, command, line));
        let expected = run(&mut tools::command("glslangValidator"));
        assert_eq!(run(project.as_engine(&mut Command::new(&link))), expected, "cold: {line}");
        assert_eq!(run(&mut project.command("glslang")), expected, "cached: {line}");
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs glslang")]
fn outputs_are_those_of_glslang() {
    assert_as_glslang(&[
        "-V own.frag",
        "-V100 own.frag -o out.spv --quiet -DSCALE=3",
        "--target-env vulkan1.2 own.frag --ku",
        "--target-env vulkan1.1 --target-env spirv1.4 own.frag",
        "-V own.frag -DSCALE=3 -USCALE --D SCALE=4",
        "-V own.frag -g0",
        "-V own.frag -Os",
        "-V own.frag -Os -Od",
        "-V own.frag -x -o a.inc",
        "-V own.frag --VN code -o a.h",
        "-V own.frag -e other --sep main",
        "-V call.comp -DF(x)=x+1 -DEMPTY",
        &format!("-V a.frag {INCLUDES}"),
        &format!("-V sub/angle.vert -Ilib {INCLUDES} --depfile a.d"),
        "-V stack.comp.glsl -Ilib",
        "-V -S vert plain.glsl",
        "-V --stdin -S comp < plain.glsl",
        "-G gl.frag",
        "--target-env opengl gl.frag",
        "-V loose.frag --amb --aml",
        "-V loose.frag --auto-map-bindings --auto-map-locations --stb 4 --scsb frag 7 --ssb vert 9",
        "-V sets.comp --sub 10 0 20 1 --shift-ssbo-bindings 30 --sib 40 --nsf",
        "-V call.comp -DF(x)=x -DEMPTY -g",
        "-V sets.comp -g -e main --amb --sub 3",
        "-V sets.comp --nan-clamp --hlsl-offsets",
        "-V shade.frag.hlsl -e main",
        "-V -D -S frag -e ps shade.hlsl --hlsl-iomap --amb --stb 8 --ssb 16 --scb 24",
        "-V -D -S frag -e ps shade.hlsl -Od -fhlsl_functionality1",
        "-V -D -S vert -e vs place.hlsl --iy --hlsl-enable-16bit-types",
        "--target-env vulkan1.2 rays.rgen",
    ]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs glslang")]
fn messages_and_exit_codes_are_those_of_glslang() {
    assert_as_glslang(&[
        "-V warns.frag",
        "-V warns.frag -w",
        "-V errors.frag -w",
        "-V errors.frag -s",
        "-V needs.comp --depfile a.d",
        "-V a.frag",
        "-V stops.frag",
        "-V no_main.frag",
        "-V no_version.frag",
        "-V loose.frag",
        "-V own.frag -DSCALE=1 -DSCALE=2 -s",
    ]);
}

/// The real one also records its folder and its command line, which no shared result may hold.
#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs glslang")]
fn source_level_debug_info_describes_what_that_of_glslang_does() {
    let project = Project::new(SOURCES);
    for flag in ["-gV", "-gVS"] {
        let [ours, theirs] = [project.command("glslang"), tools::command("glslangValidator")].map(|mut glslang| {
            Run::of(glslang.args(["-V", "sets.comp", flag]).current_dir(&project.root)).success();
            let text = tools::disassemble(&project.path("comp.spv"));
            ["DebugGlobalVariable", "DebugTypeMember", "DebugLine", "void main()"]
                .map(|word| text.matches(word).count())
        });
        assert!(ours == theirs && ours[0] > 0 && (ours[3] > 0) == (flag == "-gVS"), "{flag}: {ours:?} {theirs:?}");
    }
}

#[test]
fn what_it_lacks_is_refused_by_name_and_nothing_is_written() {
    let project = Project::new(SOURCES);
    for (arguments, phrase) in [
        ("-V warns.frag -H", "-H: shaderd's glslang does not take this option"),
        ("-V warns.frag --lto", "--lto: "),
        ("warns.frag", "give -V, -G or --target-env"),
        ("-V warns.frag call.comp", "compile each by itself"),
        ("-V plain.glsl", "gives no stage"),
        ("-V absent.frag", "cannot open input file: 'absent.frag'"),
        ("-V warns.frag --vn a;b", "a name that C allows"),
        ("-V warns.frag --stb", "expects a number"),
    ] {
        project.run(&format!("glslang {arguments}")).fails(1, &["glslang: Error: ", phrase]);
    }
    assert!(!project.path("frag.spv").exists());
    assert!(project.run("glslang --version").success().text().starts_with("Glslang Version: 11:"));
}

#[test]
fn a_comment_takes_no_compile_and_a_nearer_header_is_seen() {
    let project = Project::new(&[SOURCES, MORE_SOURCES].concat());
    let compile = || {
        Run::of(&mut project.command("glslang -V stack.comp.glsl -Ilib")).success();
        fs_err::read(project.path("comp.spv")).unwrap()
    };
    let first = compile();
    project.run("daemon stop").success();
    project.edit("where.h", "#define", "// A comment.\n#define");
    assert!(compile() == first && project.worker_pids().is_empty());
    project.remove("where.h");
    assert_ne!(compile(), first);
    // The text is the same once the header is in place, but glslang would not have followed the line.
    project.edit(
        "stack.comp.glsl",
        "#extension GL_GOOGLE_include_directive : require\n#include \"sub/middle.h\"",
        "#define WHERE 2",
    );
    compile();
    project.edit("stack.comp.glsl", "#define WHERE 2", "#include \"lib/where.h\"");
    project.run("glslang -V stack.comp.glsl -Ilib").fails(2, &["required extension not requested"]);
}
