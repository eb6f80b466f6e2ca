use std::process::Command;

use shaderd_tests::{Project, Run, Server, files_under, tools};

use super::{SOURCES, outcome};

fn assert_as_glslc(lines: &[&str]) {
    let project = Project::new(SOURCES);
    let link = tools::link_as("glslc", &project.scratch("bin"));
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
        "-fshader-stage=vert -fentry-point=vs place.hlsl -finvert-y -fhlsl-16bit-types -fhlsl_functionality1",
        "-fshader-stage=frag -fentry-point=ps shade.hlsl -fhlsl-iomap -fauto-bind-uniforms -fsampler-binding-base 8",
        "-fshader-stage=frag -fentry-point=ps shade.hlsl -fauto-combined-image-sampler -fcbuffer-binding-base frag 3",
        "sets.comp -fubo-binding-base 4 -fssbo-binding-base vert 8 -fimage-binding-base compute 16 -fuav-binding-base 2",
        "loose.frag -fauto-bind-uniforms -fauto-map-locations -ftexture-binding-base 5",
        "sets.comp -fnan-clamp -fhlsl-offsets",
        "sets.comp -O -fpreserve-bindings",
        "sets.comp -flimit=MaxDrawBuffers\t3\tMaxLights\t1",
        "sets.comp -flimit=MaxDrawBuffers\t3 -flimit-file limits",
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
        "-flimit=MaxNothing\t1 a.frag",
        "-flimit=MaxLights a.frag",
        "-flimit=MaxLights\tfew a.frag",
        "a.frag -fubo-binding-base",
        "-fubo-binding-base frag few a.frag",
        "-DGL_x a.frag",
        "-D__x a.frag",
    ]);
}

#[test]
fn other_flags_are_refused_by_name_and_a_define_stays_on_its_line() {
    let project = Project::new(SOURCES);
    project
        .run("glslc -fresource-set-binding a.frag")
        .fails(1, &["glslc: error: unsupported argument: '-fresource-set-binding'"]);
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
    let link = tools::link_as("glslc", &project.scratch("bin"));
    for probe in files_under(&project.path("shaders/feature-tests")).keys() {
        let line = format!("-o - -fshader-stage=compute --target-env=vulkan1.3 shaders/feature-tests/{probe}");
        let [ours, theirs] =
            [project.command("glslc"), tools::command("glslc")].map(|mut glslc| outcome(&project, &mut glslc, &line));
        assert_eq!((ours.code, ours.stderr), (theirs.code, theirs.stderr), "{probe}");
    }
    // The optimiser is skipped for some of the last one's variants, which must not be said on stderr.
    for source in ["add.comp", "rope_norm.comp", "flash_attn_cm2.comp"] {
        let run = Run::of(project.as_engine(&mut tools::ggml_generator(&project.root, &link, source))).success();
        assert_eq!(run.stderr, "");
        assert!(project.read(&format!("generated/{source}.cpp")).contains("0x3,0x2,0x23,0x7,"));
    }
    assert!(project.read("generated/add.comp.cpp.d").starts_with("generated/add.comp.cpp: shaders/add.comp shaders/"));
}
