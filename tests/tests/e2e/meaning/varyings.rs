//! A program's check matches varyings as their author meant them, in every stage.

use serde_json::{Value, json};
use shaderd_tests::{Project, Run, compiled, tools};

use crate::rows;

/// All of `files` are one program. `targets` are the lines of that table.
fn program(targets: &str, shaders: &[&str], files: &str) -> Project {
    Project::new(&format!(
        "--- shaderd.toml
        shader = [{{ source = {shaders:?} }}]
        program = [{{ name = 'p', shaders = {shaders:?} }}]
        [targets]
        {targets}
        {files}"
    ))
}

#[test]
fn automatic_locations_must_not_cross_two_varyings() {
    let files = "--- a.vert
        #version 450
        out vec3 normal;
        out vec3 tint;
        void main() { gl_Position = vec4(1); normal = vec3(0, 0, 1); tint = vec3(1, 0, 0); }
        --- a.frag
        #version 450
        in vec3 tint;
        in vec3 normal;
        out vec4 colour;
        void main() { colour = vec4(tint * normal.z, 1); }";
    for format in ["spirv", "glsl", "essl", "hlsl", "msl", "wgsl"] {
        let project =
            program(&format!("t = {{ format = '{format}', auto_locations = true }}"), &["a.vert", "a.frag"], files);
        project.run("build").fails(1, &["reads float3 `tint`", "writes float3 `normal`", "in the same order"]);
        project.edit("a.frag", "in vec3 tint;\nin vec3 normal;", "in vec3 normal;\nin vec3 tint;");
        project.run("build").success();
        // With the first left out, the second takes its location.
        project.edit("a.frag", "in vec3 normal;", "const vec3 normal = vec3(1);");
        project.run("build").fails(1, &["reads float3 `tint`", "writes float3 `normal`"]);
    }
}

#[test]
fn hlsl_that_orders_its_semantics_otherwise_is_matched_or_refused() {
    let files = r#"--- a.hlsl
        struct Out { float4 p : SV_Position; float3 normal : NORMAL; float3 tint : TINT; };
        struct In { float4 p : SV_Position; float3 tint : TINT; float3 normal : NORMAL; };
        [shader("vertex")] Out vs() { Out o = { float4(0, 0, 0, 1), float3(0, 0, 1), float3(1, 0, 0) }; return o; }
        [shader("pixel")] float4 fs(In i) : SV_Target { return float4(i.tint * i.normal.z, 1); }"#;
    for target in
        ["t.compiler = 'glslang'", "t.format = 'spirv'", "t.format = 'glsl'", "t.format = 'hlsl'", "t.format = 'wgsl'"]
    {
        program(target, &["a.hlsl"], files).run("build").fails(1, &["program `p`", "order"]);
    }
    // Metal joins them by name.
    program("t.format = 'msl'", &["a.hlsl"], files).build(compiled(2).changed(2));
}

#[test]
fn what_is_written_for_each_primitive_or_patch_must_be_read_so() {
    let mesh = program(
        "t.env = 'vulkan1.3'",
        &["a.mesh", "a.frag"],
        "--- a.mesh
        #version 460
        #extension GL_EXT_mesh_shader : require
        layout(local_size_x = 1) in;
        layout(points, max_vertices = 1, max_primitives = 1) out;
        layout(location = 0) perprimitiveEXT out vec3 face[];
        void main() { SetMeshOutputsEXT(1, 1); gl_PrimitivePointIndicesEXT[0] = 0; face[0] = vec3(1, 0, 0); }
        --- a.frag
        #version 460
        #extension GL_EXT_mesh_shader : require
        layout(location = 0) flat in vec3 face;
        layout(location = 0) out vec4 colour;
        void main() { colour = vec4(face, 1); }",
    );
    mesh.run("build").fails(1, &["only one is for each primitive", "perprimitiveEXT"]);
    mesh.edit("a.frag", "flat in", "perprimitiveEXT in");
    mesh.run("build").success();
    assert_eq!(mesh.layout("a.frag")["inputs"][0]["per_primitive"], true);

    let patch = program(
        "vk = {}\ngl.format = 'glsl'",
        &["a.tesc", "a.tese"],
        "--- a.tesc
        #version 450
        layout(vertices = 1) out;
        layout(location = 0) patch out vec4 shift;
        void main() { shift = vec4(1); }
        --- a.tese
        #version 450
        layout(triangles) in;
        layout(location = 0) in vec4 shift[];
        void main() { gl_Position = shift[0].xyzw; }",
    );
    assert_eq!(patch.run("build --json").fails(1, &[]).json()["failed"], 2);
    patch.run("build").fails(1, &["only one is for each patch"]);
    patch.edit("a.tese", "in vec4 shift[];", "patch in vec4 shift;");
    patch.edit("a.tese", "shift[0]", "shift");
    patch.run("build").success();
}

const GEOMETRY: &str = r#"--- a.hlsl
    struct Point { float4 p : SV_Position; float2 uv : UV; };
    struct Later { float4 p : SV_Position; float2 uv : UV; };
    [shader("vertex")] Point vs(float4 p : POSITION) { Point o = { p, p.xy }; return o; }
    [shader("geometry")][maxvertexcount(3)] void gs(triangle Later i[3], inout TriangleStream<Point> s) {
        for (int k = 0; k < 3; k++) { Point o = { i[k].p, i[k].uv.xy }; s.Append(o); }
    }
    [shader("pixel")] float4 fs(Point i) : SV_Target { return i.uv.xyxy; }"#;

const MESH: &str = r#"--- a.hlsl
    struct Point { float4 p : SV_Position; float2 uv : UV; };
    struct Face { float3 normal : NORMAL; };
    [shader("mesh")][numthreads(1, 1, 1)][outputtopology("triangle")]
    void ms(out vertices Point v[3], out indices uint3 t[1], out primitives Face f[1]) {
        SetMeshOutputCounts(3, 1);
        for (int k = 0; k < 3; k++) { Point o = { float4(k, 0, 0, 1), float2(k, 1) }; v[k] = o; }
        Face face = { float3(1, 2, 3) };
        t[0] = uint3(0, 1, 2);
        f[0] = face;
    }
    [shader("pixel")] float4 fs(Point i, nointerpolation float3 normal : NORMAL) : SV_Target { return i.uv.xyxy + normal.x; }"#;

#[test]
fn a_geometry_stage_has_the_varyings_of_its_vertices() {
    let project = program("d3d.format = 'hlsl'\nvk = {}\ngl.format = 'glsl'", &["a.hlsl"], GEOMETRY);
    project.build(compiled(9).changed(9));
    for target in ["d3d", "vk", "gl"] {
        let layout = project.layout(&format!("a.hlsl --entry gs --target {target}"));
        for side in ["inputs", "outputs"] {
            assert_eq!(rows(&layout[side], &["semantic", "type"]), json!([["UV0", "float2"]]), "{target}");
        }
    }
    project.edit(
        "a.hlsl",
        "struct Later { float4 p : SV_Position; float2",
        "struct Later { float4 p : SV_Position; float4",
    );
    assert_eq!(project.run("build --json").fails(1, &[]).json()["failed"], 3);
}

#[test]
fn a_mesh_stage_has_the_varyings_of_its_vertices_and_primitives() {
    let project = program("d3d = { format = 'hlsl', version = '6.5' }\nmetal.format = 'msl'", &["a.hlsl"], MESH);
    project.build(compiled(4).changed(4));
    for target in ["d3d", "metal"] {
        let outputs = &project.layout(&format!("a.hlsl --entry ms --target {target}"))["outputs"];
        assert_eq!(rows(outputs, &["semantic", "per_primitive"]), json!([["UV0", null], ["NORMAL0", true]]));
    }
    project.edit("a.hlsl", "float3 normal : NORMAL) :", "float3 normal : TANGENT) :");
    assert_eq!(project.run("build --json").fails(1, &[]).json()["failed"], 2);
}

const TESSELLATION: &str = r#"--- a.hlsl
    struct Point { float4 p : SV_Position; float2 uv : UV; float3 n : NORMAL; };
    struct Patch { float edge[3] : SV_TessFactor; float inside : SV_InsideTessFactor; float w[2] : W; float4 tint : TINT; };
    [shader("vertex")] Point vs() { Point o = { float4(1, 0, 0, 1), float2(0, 2), float3(0, 0, 3) }; return o; }
    Patch perPatch(InputPatch<Point, 1> i) { Patch r = { { 1, 1, 1 }, 1, { 40, 50 }, i[0].p * 600 }; return r; }
    [shader("hull")][domain("tri")][partitioning("integer")][outputtopology("triangle_cw")]
    [outputcontrolpoints(1)][patchconstantfunc("perPatch")]
    Point hs(InputPatch<Point, 1> i, uint n : SV_OutputControlPointID) { return i[n]; }
    [shader("domain")][domain("tri")] float4 ds(Patch c, float3 at : SV_DomainLocation, const OutputPatch<Point, 1> i) : SV_Position {
        return float4(i[0].p.x + i[0].uv.y, i[0].n.z, c.w[0] + c.w[1], c.tint.x);
    }"#;

fn tessellated_on_gl(project: &Project) -> Value {
    let stages = ["vs", "hs", "ds"].map(|entry| project.out(&format!("gl/a.hlsl.{entry}.glsl")));
    Run::of(tools::gl_driver("positions").args(stages)).success().json()
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Mesa's GL")]
fn control_points_and_patch_constants_reach_the_domain_shader() {
    let project = program("d3d.format = 'hlsl'\nvk = {}\ngl.format = 'glsl'", &["a.hlsl"], TESSELLATION);
    let expected = json!(vec![[3.0, 3.0, 90.0, 600.0]; 3]);
    project.build(compiled(9).changed(9));
    assert_eq!(tessellated_on_gl(&project), expected);
    assert_eq!(tools::judge(&project.root), 9);

    for (member, location) in [("float2 uv", 2), ("float3 n", 4), ("float w[2]", 7), ("float4 tint", 0)] {
        project.edit("a.hlsl", member, &format!("[[vk::location({location})]] {member}"));
    }
    project.run("build").success();
    assert_eq!(tessellated_on_gl(&project), expected);
    for (entry, side) in [("hs", "outputs"), ("ds", "inputs")] {
        let varyings = &project.layout(&format!("a.hlsl --entry {entry} --target vk"))[side];
        assert_eq!(rows(varyings, &["location", "patch"]), json!([[0, true], [2, null], [4, null], [7, true]]));
    }
}
