//! Several entry points for ray tracing in one module, by Slang.

use serde_json::{Value, json};
use shaderd_tests::{Project, compiled};

use crate::rows;

fn project(target: &str) -> Project {
    Project::new(&format!(
        r#"
        --- shaderd.toml
        targets.t = {{ {target} }}
        [[shader]]
        name = "rays"
        source = "rays.slang"
        library = true
        --- rays.slang
        import sky;
        RaytracingAccelerationStructure scene;
        RWTexture2D<float4> image;
        [shader("raygeneration")] void trace() {{
            RayDesc ray = {{ float3(0, 0, 0), 0, float3(0, 0, 1), 9 }};
            Payload payload = {{ float4(0) }};
            TraceRay(scene, 0, 255, 0, 0, 0, ray, payload);
            image[DispatchRaysIndex().xy] = payload.colour;
        }}
        [shader("miss")] void trace_miss(inout Payload payload) {{ payload.colour = sky_colour(); }}
        --- sky.slang
        struct Payload {{ float4 colour; }}
        ConstantBuffer<Payload> sky;
        float4 sky_colour() {{ return sky.colour * 2; }}
        "#
    ))
}

/// Returns the one code of both entry points.
#[track_caller]
fn check(project: &Project) -> Vec<u8> {
    project.build(compiled(2).changed(2));
    for (entry, stage, expected) in
        [("trace", "ray_generation", json!(["image", "scene"])), ("trace_miss", "miss", json!(["sky"]))]
    {
        let layout = project.layout(&format!("rays --entry {entry}"));
        let bindings = layout["bindings"].as_array().unwrap();
        let mut used =
            Vec::from_iter(bindings.iter().filter(|b| b["used"] == true).map(|b| b["name"].as_str().unwrap()));
        used.sort_unstable();
        assert_eq!((Value::from(used), bindings.len()), (expected, 3), "{entry}");
        assert_eq!(rows(&json!([layout]), &["entry_point", "stage"]), json!([[entry, stage]]));
    }
    let before = project.get("rays --entry trace");
    assert!(before == project.get("rays --entry trace_miss"));
    project.edit("sky.slang", "* 2", "* 3");
    project.build(compiled(2).changed(2));
    assert_eq!(project.run("build --verify --json").json()["mismatched"], 0);
    before
}

#[test]
fn spirv_has_every_entry_point_and_each_has_its_own_layout() {
    let project = project("");
    project.write("rays.spv", check(&project));
    #[cfg(target_os = "linux")]
    {
        use shaderd_tests::tools;
        tools::validate(&project.path("rays.spv"), "vulkan1.2").success();
        assert_eq!(tools::disassemble(&project.path("rays.spv")).matches("OpEntryPoint").count(), 2);
    }
}

#[test]
fn so_has_hlsl() {
    let text = String::from_utf8(check(&project("format = 'hlsl', version = 6.3"))).unwrap();
    assert!(text.contains("[shader(\"raygeneration\")]") && text.contains("[shader(\"miss\")]"), "{text}");
}

#[test]
fn the_default_shader_model_of_a_library_is_that_of_its_macros_and_its_checks() {
    let project = Project::new(
        r#"--- shaderd.toml
        targets.t = { format = "hlsl", dialect = "dxc" }
        shader = [{ source = "rays.hlsl", library = true }]
        --- rays.hlsl
        #if __SHADER_TARGET_MINOR != 3
        #error "ray tracing starts at 6.3"
        #endif
        struct Payload { float4 colour; };
        struct Narrow { half value; };
        StructuredBuffer<Narrow> narrow;
        [shader("miss")] void trace_miss(inout Payload payload) { payload.colour = narrow[0].value; }"#,
    );
    project.build(compiled(1).changed(1));
}

#[test]
#[cfg_attr(not(windows), ignore = "needs a current DXC")]
fn so_has_dxil() {
    assert!(check(&project("format = 'dxil'")).starts_with(b"DXBC"));
}

#[test]
fn an_entry_point_must_be_marked_and_other_stages_are_warned_of() {
    let project = project("");
    project.edit("shaderd.toml", "library = true", "library = true\nentry = 'sky_colour'\nstage = 'miss'");
    project.run("build").fails(1, &["the library has no entry point `sky_colour`"]);
    crate::one_shader("library = true", "1").run("build").fails(0, &["`library` has no effect"]);
}
