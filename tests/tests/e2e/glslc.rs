//! The drop-in, beside the real glslc.

use std::collections::BTreeMap;
use std::process::Command;

use shaderd_tests::{Project, Run, Server, files_under, tools};

const SOURCES: &str = r#"
--- a.frag
#version 450
#include "lib/i.h"
layout(location = 0) out vec4 colour;
void main() { colour = vec4(V * SCALE); }
--- lib/i.h
// A header.
#define V 1
#ifndef SCALE
#define SCALE 2
#endif
--- sub/angle.vert
// A comment first.
#version 450
#include <i.h>
void main() { gl_Position = vec4(V); }
--- call.comp
#version 450
void main() { int x = F(1) EMPTY; }
--- warns.frag
#version 450
#extension GL_foo : warn
void main() {}
--- errors.frag
#version 450
#extension GL_foo : warn
void main() { x; y;
int = ; }
--- needs.comp
#version 450
#extension GL_foo : require
void main() {}
--- missing.frag
#version 450
#include "no.h"
void main() {}
--- stops.frag
#version 450
#error a bad thing
--- no_main.frag
#version 450
--- no_version.frag
void main() {}
--- plain.glsl
#version 450
void main() {}
--- pragma.frag
#version 450
#ifdef VERTEX
#pragma shader_stage(vertex)
#else
#pragma shader_stage(compute)
#endif
void main() {}
--- loose.frag
#version 450
uniform sampler2D a;
uniform sampler2D b;
in vec2 uv;
out vec4 colour;
void main() { colour = texture(a, uv) + texture(b, uv); }
--- gl.frag
#version 450
layout(location = 0) uniform vec4 tint;
layout(location = 0) out vec4 colour;
void main() { colour = tint; }
--- rays.rgen
#version 460
#extension GL_EXT_ray_tracing : require
void main() {}
--- shade.hlsl
Texture2D t; SamplerState s : register(s2); cbuffer B { float a; float3 b; }
float4 ps(float2 uv : TEXCOORD) : SV_Target { return t.Sample(s, uv) * b.x; }
"#;

/// Its exit code, its messages, and its files with stdout as `-`. Whose generator id they hold is left out.
fn outcome(project: &Project, command: &mut Command, line: &str) -> (Option<i32>, String, BTreeMap<String, String>) {
    let before = files_under(&project.root);
    let (arguments, stdin) = line.split_once(" < ").unwrap_or((line, "/dev/null"));
    command
        .args(arguments.split_whitespace())
        .current_dir(&project.root)
        .stdin(std::fs::File::open(project.path(stdin)).unwrap());
    let output = command.output().unwrap();
    let mut files = files_under(&project.root);
    files.retain(|path, _| !before.contains_key(path));
    files.keys().for_each(|path| project.remove(path));
    files.insert("-".to_owned(), output.stdout);
    let as_text = |(path, bytes): (String, Vec<u8>)| {
        let text = match String::from_utf8(bytes.clone()) {
            Ok(text) if !text.contains('\0') => text
                .replace("0x000d000b", "0x0008000b")
                .replace("Google Shaderc over Glslang", "Khronos Glslang Reference Front End"),
            _ => format!("{:?} {:?}", &bytes[..8], &bytes[12..]),
        };
        (path, text)
    };
    (
        output.status.code(),
        String::from_utf8_lossy(&output.stderr).into_owned(),
        files.into_iter().map(as_text).collect(),
    )
}

fn assert_as_glslc(lines: &[&str]) {
    let project = Project::new(SOURCES);
    let link = tools::link_as_glslc(&project.scratch("bin"));
    for line in lines {
        let expected = outcome(&project, &mut tools::command("glslc"), line);
        assert_eq!(outcome(&project, project.as_engine(&mut Command::new(&link)), line), expected, "cold: {line}");
        assert_eq!(outcome(&project, &mut project.command("glslc"), line), expected, "cached: {line}");
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs glslc")]
fn outputs_are_those_of_glslc() {
    assert_as_glslc(&[
        "a.frag",
        "-c a.frag sub/angle.vert -Ilib",
        "-I lib sub/angle.vert -o out.spv --target-env=vulkan1.3",
        "a.frag -o - -DSCALE=3 -DSCALE=4 -O -O0 --target-env=vulkan1.1 --target-spv=spv1.4",
        "call.comp -DF(x)=x+1 -DEMPTY",
        "-S a.frag",
        "a.frag -O -S -o -",
        "a.frag -Os",
        "a.frag -g -S -o -",
        "a.frag -mfmt=c -o a.inc",
        "a.frag -mfmt=num -o -",
        "-E a.frag -DSCALE=5",
        "-E sub/angle.vert -Ilib -o angle.i",
        "-E warns.frag errors.frag -w",
        "-c -fshader-stage=vert plain.glsl",
        "-c pragma.frag",
        "-c pragma.frag -DVERTEX",
        "-c -fshader-stage=frag pragma.frag",
        "-fshader-stage=frag - -o - < a.frag",
        "-c - < pragma.frag",
        "-std=450 no_version.frag",
        "-std=310es no_version.frag",
        "loose.frag -fauto-bind-uniforms -fauto-map-locations",
        "gl.frag --target-env=opengl",
        "gl.frag --target-env=opengl4.5 -O",
        "-fshader-stage=frag -fentry-point=ps shade.hlsl -S",
        "-x hlsl -fshader-stage=frag -fentry-point=ps -fauto-bind-uniforms - < shade.hlsl",
        "-fentry-point=other a.frag",
        "-c rays.rgen --target-env=vulkan1.2",
        "-M a.frag",
        "-M -MF deps a.frag",
        "-MM sub/angle.vert -Ilib -MT target -o list.d",
        "-MD a.frag",
        "-MD -S a.frag",
        "-MD a.frag -o b.spv",
        "-MD -MF deps a.frag -o b.spv -MT other",
    ]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs glslc")]
fn messages_and_exit_codes_are_those_of_glslc() {
    assert_as_glslc(&[
        "warns.frag",
        "warns.frag -w",
        "warns.frag -Werror",
        "warns.frag -w -Werror",
        "errors.frag",
        "-c errors.frag warns.frag",
        "needs.comp",
        "missing.frag",
        "stops.frag",
        "-E stops.frag",
        "no_main.frag",
        "no_version.frag",
        "loose.frag",
        "-std=460 a.frag",
        "-fshader-stage=frag shade.hlsl",
        "plain.glsl",
        "-c plain.glsl -fshader-stage=vert",
        "- < plain.glsl",
        "absent.frag",
        "",
        "a.frag warns.frag",
        "-c a.frag warns.frag -o b",
        "-MF deps a.frag",
        "-M -MD a.frag",
        "-MD -MF deps -c a.frag warns.frag",
        "-std=4 a.frag",
        "--target-env=metal a.frag",
        "--target-spv=1.3 a.frag",
        "-fshader-stage=pixels a.frag",
        "-O3 a.frag",
        "-x c a.frag",
        "-mfmt=hex a.frag",
        "a.frag -o",
        "a.frag -o absent/a.spv",
        "-DGL_x a.frag",
        "-D__x a.frag",
    ]);
}

#[test]
fn other_flags_are_refused_by_name_and_a_define_stays_on_its_line() {
    let project = Project::new(SOURCES);
    project.run("glslc -finvert-y a.frag").fails(1, &["glslc: error: unsupported argument: '-finvert-y'"]);
    Run::of(project.command("glslc a.frag").arg("-DSCALE=1\nvoid injected() {}")).fails(1, &["ends on its line"]);
    assert!(!project.path("a.spv").exists());
    assert!(project.run("glslc --version").success().text().starts_with("shaderd "));
}

#[test]
fn an_edit_is_seen_and_a_depfile_escapes_its_paths() {
    let project = Project::new(SOURCES);
    project.rename("lib", "é lib$");
    let compile = || {
        Run::of(project.command("--no-daemon glslc sub/angle.vert -MD").args(["-I", "é lib$", "-o", "a b.spv"]))
            .success();
        fs_err::read(project.path("a b.spv")).unwrap()
    };
    let before = compile();
    assert_eq!(project.read("a b.spv.d"), "a\\ b.spv: sub/angle.vert é\\ lib$$/i.h\n");
    project.edit("é lib$/i.h", "V 1", "V 7");
    assert_ne!(compile(), before);
    project.run("daemon status").fails(2, &["not running"]);
}

#[test]
fn the_local_cache_and_the_team_cache_save_the_compile() {
    let server = Server::ours(|command| command);
    let [first, second] = [Project::new(SOURCES), Project::new(SOURCES)];
    let compile = |project: &Project, arguments| {
        Run::of(project.command(arguments).env("SHADERD_REMOTE_CACHE", &server.url)).success().stdout
    };
    let code = compile(&first, "--no-daemon glslc a.frag -O -o -");
    for project in [first, second] {
        assert_eq!(compile(&project, "glslc a.frag -O -o -"), code);
        assert_eq!(project.status()["workers"], serde_json::json!([]));
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs glslc")]
fn the_generator_of_ggml_builds_with_it_and_its_probes_agree() {
    let project = Project::new("");
    tools::lay_out_ggml(&project.root, 1);
    let link = tools::link_as_glslc(&project.scratch("bin"));
    for probe in files_under(&project.path("shaders/feature-tests")).keys() {
        let line = format!("-o - -fshader-stage=compute --target-env=vulkan1.3 shaders/feature-tests/{probe}");
        let [ours, theirs] =
            [project.command("glslc"), tools::command("glslc")].map(|mut glslc| outcome(&project, &mut glslc, &line));
        assert_eq!((ours.0, ours.1), (theirs.0, theirs.1), "{probe}");
    }
    // The optimiser is skipped for some of the last one's variants, which must not be said on stderr.
    for source in ["add.comp", "rope_norm.comp", "flash_attn_cm2.comp"] {
        let run = Run::of(project.as_engine(&mut tools::ggml_generator(&project.root, &link, source))).success();
        assert_eq!(run.stderr, "");
        assert!(project.read(&format!("generated/{source}.cpp")).contains("0x3,0x2,0x23,0x7,"));
    }
    assert!(project.read("generated/add.comp.cpp.d").starts_with("generated/add.comp.cpp: shaders/add.comp shaders/"));
}
