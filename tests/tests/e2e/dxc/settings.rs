//! Finding DXC, its options, and what it says.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};

use serde_json::json;
use shaderd_tests::{Run, compiled, tools};

use super::{project, storing};
use crate::rows;

const VERSION: &str = if cfg!(windows) { "1.9" } else { "1.7" };

#[test]
fn it_is_found_in_the_sdks_and_can_be_pinned() {
    let project = storing("", "[toolchain]\ndxc = '1.8'");
    let library = format!("{DLL_PREFIX}dxcompiler{DLL_SUFFIX}");
    let bytes = fs_err::read(tools::dxc_folder().join(&library)).unwrap();
    let vulkan_folder = if cfg!(windows) { "Bin" } else { "lib" };
    project.write(&format!("vulkan/{vulkan_folder}/{library}"), &bytes);
    project.write(&format!("kits/bin/10.0.26100.0/x64/{library}"), &bytes);
    let with = |variable, folder, arguments| {
        Run::of(project.command(arguments).env_remove("SHADERD_DXC").env(variable, project.path(folder)))
    };
    for (variable, folder, origin) in
        [("VULKAN_SDK", "vulkan", "(VULKAN_SDK)"), ("WindowsSdkDir", "kits", "(Windows SDK)")]
    {
        let list = with(variable, folder, "toolchain list").success().text();
        assert!(
            list.lines().any(|line| line.starts_with(&format!("dxc {VERSION}")) && line.contains(origin)),
            "{list}"
        );
    }
    with("VULKAN_SDK", "vulkan", "build").fails(2, &["pins DXC 1.8", &format!("is version {VERSION}")]);
    project.edit("shaderd.toml", "1.8", VERSION);
    with("VULKAN_SDK", "vulkan", "build").fails(0, &["1 compiled"]);
}

#[test]
fn a_missing_or_broken_library_is_a_clear_error() {
    let project = storing("", "");
    let build = || Run::of(project.command("build").env("SHADERD_DXC", project.path("dxc")));
    build().fails(2, &["this needs DXC, and SHADERD_DXC", "install the Vulkan SDK"]);
    project.write(&format!("dxc/{DLL_PREFIX}dxcompiler{DLL_SUFFIX}"), "text");
    build().fails(2, &["cannot load DXC"]);
}

#[test]
#[cfg(windows)]
fn the_signer_is_in_the_key() {
    let project = storing("format = 'dxil'", "");
    for name in ["dxcompiler.dll", "dxil.dll"] {
        project.write(&format!("dxc/{name}"), fs_err::read(tools::dxc_folder().join(name)).unwrap());
        Run::of(project.command("build").env("SHADERD_DXC", project.path("dxc"))).fails(0, &["1 compiled"]);
    }
}

#[test]
fn options_that_it_lacks_or_that_shaderd_owns_are_named() {
    storing("args = ['-Fo', 'x']", "").run("build").fails(2, &["can't hold dxc's option `-Fo`"]);
    storing("args = ['/Zi']", "").run("build").fails(2, &["can't hold `/Zi`"]);
    storing("args = ['-WX', 'b.hlsl']", "").run("build").fails(2, &["`b.hlsl`, which is neither an option"]);
    storing("args = ['-Zi']", "").run("build").fails(2, &["set the target's `debug`"]);
    storing("args = ['-bogus']", "entry = 'main'\nstage = 'compute'").run("build").fails(1, &["-bogus"]);
}

#[test]
#[cfg_attr(not(windows), ignore = "needs a DXC that defines `__spirv__`")]
fn entry_points_are_found_by_its_own_preprocessor() {
    let source = "#if defined(__spirv__) && defined(__hlsl_dx_compiler)\n[numthreads(1, 1, 1)] void vulkan() {}\n\
        #else\n[numthreads(1, 1, 1)] void direct3d() {}\n#endif";
    assert_eq!(project("", "", source).layout("a")["entry_point"], "vulkan");
    assert_eq!(project("format = 'dxil'", "", source).layout("a")["entry_point"], "direct3d");
}

#[test]
fn messages_have_their_places_codes_and_notes() {
    let project = storing("", "");
    project.write(
        "my lib/välue.hlsli",
        "/* é */ static float2 v = float3(1, 2, 3); // a.hlsl:1:1: error: no\n#define VALUE nothing\n",
    );
    let diagnostics = &project.build(compiled(1).failed(1))["diagnostics"];
    assert_eq!(
        rows(diagnostics, &["severity", "file", "line", "column", "code", "notes/0/line"]),
        json!([
            ["warning", "my lib/välue.hlsli", 1, 23, "-Wconversion", null],
            ["error", "src/a.hlsl", 4, 11, null, 2],
        ])
    );
    project.remove("my lib/välue.hlsli");
    project.run("build").fails(1, &["file not found", "`my lib/välue.hlsli` does not exist"]);
}

#[test]
fn a_missing_header_fails_its_own_shader_under_a_glob() {
    let project = storing("", "");
    project.edit("shaderd.toml", "name = 'a'\nsource = 'src/a.hlsl'", "source = 'src/*.hlsl'");
    project.write("src/b.hlsl", format!("#include \"typo.h\"\n{}", project.read("src/a.hlsl")));
    let summary = project.build(compiled(2).changed(1).failed(1));
    assert_eq!(rows(&summary["diagnostics"], &["file", "line"]), json!([["src/b.hlsl", 1]]));
}
