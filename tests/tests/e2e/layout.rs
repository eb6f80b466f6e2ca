use serde_json::{Value, json};
use shaderd_tests::{Project, compiled};

use crate::rows;

fn layout_of(extension: &str, body: &str) -> Value {
    Project::new(&format!(
        "--- shaderd.toml\n[[shader]]\nname = 'a'\nsource = 'a.{extension}'\n--- a.{extension}\n#version 460\n{body}"
    ))
    .layout("a --no-daemon")
}

#[test]
fn a_push_constant_of_one_int_has_size_4() {
    let layout = layout_of("comp", "layout(push_constant) uniform P { int x; } pc;\nvoid main() {}");
    let members = json!([{"name": "x", "offset": 0, "size": 4, "type": "int"}]);
    assert_eq!(layout["push_constants"], json!([{"name": "pc", "size": 4, "members": members, "used": false}]));
}

#[test]
fn std140_arrays_of_structs_and_both_matrix_orders() {
    let layout = layout_of(
        "comp",
        "struct S { float a; float b; };
        layout(binding = 0) uniform U { S s1[2][3]; S s2; mat3x4 columns; layout(row_major) mat3x4 rows; };
        void main() {}",
    );
    let members = &layout["bindings"][0]["block"]["members"];
    let expected = json!([
        ["S[2][3]", 0, 96, 16, null, null],
        ["S", 96, 8, null, null, null],
        ["float3x4", 112, 48, null, 16, false],
        ["float3x4", 160, 64, null, 16, true],
    ]);
    assert_eq!(rows(members, &["type", "offset", "size", "array_stride", "matrix_stride", "row_major"]), expected);
    assert_eq!(members[0]["array"], json!([{"length": 2, "stride": 48}, {"length": 3, "stride": 16}]));
    assert_eq!(rows(&members[1]["members"], &["name", "offset"]), json!([["a", 0], ["b", 4]]));
}

#[test]
fn every_kind_of_binding() {
    let layout = layout_of(
        "frag",
        "#extension GL_EXT_nonuniform_qualifier : require
        #extension GL_EXT_ray_query : require
        layout(set = 1, binding = 0) uniform Named { float x; } instance;
        layout(binding = 0) readonly buffer Anonymous { uint count; float data[]; };
        layout(binding = 1) uniform sampler2DArrayShadow combined[3];
        layout(binding = 2) uniform texture2D textures[];
        layout(binding = 3) uniform sampler s;
        layout(binding = 4, rgba16f) writeonly uniform image3D image;
        layout(binding = 5) uniform samplerBuffer texels;
        layout(binding = 6, r32ui) uniform uimageBuffer counters;
        layout(binding = 7, input_attachment_index = 2) uniform subpassInput previous;
        layout(binding = 8) uniform accelerationStructureEXT scene;
        layout(location = 0) out vec4 color;
        void main() { color = texture(sampler2D(textures[count], s), vec2(0)); }",
    );
    let expected = json!([
        ["Anonymous", "storage_buffer", 0, 0, 1, true, "read"],
        ["combined", "combined_image_sampler", 0, 1, 3, false, null],
        ["textures", "sampled_image", 0, 2, 0, true, null],
        ["s", "sampler", 0, 3, 1, true, null],
        ["image", "storage_image", 0, 4, 1, false, "write"],
        ["texels", "uniform_texel_buffer", 0, 5, 1, false, null],
        ["counters", "storage_texel_buffer", 0, 6, 1, false, "read_write"],
        ["previous", "input_attachment", 0, 7, 1, false, null],
        ["scene", "acceleration_structure", 0, 8, 1, false, null],
        ["instance", "uniform_buffer", 1, 0, 1, false, null],
    ]);
    assert_eq!(rows(&layout["bindings"], &["name", "kind", "set", "binding", "count", "used", "access"]), expected);
    assert_eq!(
        rows(&layout["bindings"][0]["block"]["members"], &["type", "size"]),
        json!([["uint", 4], ["float[]", 0]])
    );
    assert_eq!(layout["bindings"][4]["image"]["format"], "rgba16f");
    assert_eq!(layout["bindings"][7]["image"]["input_attachment_index"], 2);
}

#[test]
fn a_buffer_whose_use_is_optimised_away_is_marked_unused_and_nothing_moves() {
    let project = Project::new(
        "--- shaderd.toml
        [[shader]]
        source = 'a.comp'
        axes = { ON = [1, 0] }
        --- a.comp
        #version 450
        layout(binding = 0) buffer A { int a; };
        layout(binding = 1) buffer B { int b; };
        void main() { int on = ON; b = 1; if (on == 1) { b = a; } }",
    );
    let bindings = |arguments| rows(&project.layout(arguments)["bindings"], &["name", "binding", "used"]);
    assert_eq!(bindings("a.comp"), json!([["A", 0, true], ["B", 1, true]]));
    assert_eq!(bindings("a.comp -D ON=0"), json!([["A", 0, false], ["B", 1, true]]));
    assert_eq!(bindings("a.comp -D ON=0 --debug"), json!([["A", 0, false], ["B", 1, true]]));
    assert_eq!(bindings("a.comp -D ON=0 --optimize none"), json!([["A", 0, true], ["B", 1, true]]));
}

#[test]
fn specialization_constants_give_their_ids_and_defaults() {
    let layout = layout_of(
        "comp",
        "layout(local_size_x = 8, local_size_x_id = 0, local_size_y = 4) in;
        layout(constant_id = 1) const int COUNT = 3;
        layout(constant_id = 2) const float SCALE = -0.5;
        layout(constant_id = 3) const bool ON = true;
        layout(binding = 0) buffer B { float plain[COUNT]; float doubled[COUNT * 2]; };
        void main() { plain[0] = SCALE; }",
    );
    assert_eq!(layout["workgroup_size"], json!([8, 4, 1]));
    assert_eq!(layout["workgroup_size_constants"], json!([{"dimension": 0, "id": 0}]));
    let expected = json!([
        ["", 0, "uint", "8"],
        ["COUNT", 1, "int", "3"],
        ["SCALE", 2, "float", "-0.5"],
        ["ON", 3, "bool", "true"]
    ]);
    assert_eq!(rows(&layout["specialization_constants"], &["name", "id", "type", "default"]), expected);
    let expected = json!([[[{"length": 3, "stride": 4, "constant": 1}]], [[{"length": 6, "stride": 4}]]]);
    assert_eq!(rows(&layout["bindings"][0]["block"]["members"], &["array"]), expected);
}

#[test]
fn varyings_of_blocks_are_listed_by_location_without_the_per_vertex_array() {
    let layout = layout_of(
        "geom",
        "layout(triangles) in;
        layout(points, max_vertices = 1) out;
        layout(location = 1) in V { mat3 basis; dvec4 wide; vec2 uv; } v[];
        layout(location = 0) in int id[];
        layout(location = 2, component = 1) flat out uint chosen;
        void main() { chosen = id[0]; gl_Position = gl_in[0].gl_Position; EmitVertex(); }",
    );
    let expected = json!([
        ["id", 0, "int", true],
        ["v.basis", 1, "float3x3", false],
        ["v.wide", 4, "double4", false],
        ["v.uv", 6, "float2", false]
    ]);
    assert_eq!(rows(&layout["inputs"], &["name", "location", "type", "used"]), expected);
    assert_eq!(
        rows(&layout["outputs"], &["name", "location", "component", "interpolation"]),
        json!([["chosen", 2, 1, "flat"]])
    );
}

#[test]
fn ray_data_and_buffer_references() {
    let layout = layout_of(
        "rchit",
        "#extension GL_EXT_ray_tracing : require
        #extension GL_EXT_buffer_reference : require
        layout(buffer_reference) buffer Node;
        layout(buffer_reference) buffer Node { Node next; vec3 color; };
        layout(shaderRecordEXT) buffer Record { Node first; };
        struct Payload { vec3 color; int depth; };
        layout(location = 0) rayPayloadInEXT Payload payload;
        hitAttributeEXT vec2 weights;
        void main() { payload.color = first.next.color * weights.x; }",
    );
    assert_eq!(
        rows(&layout["ray_data"], &["kind", "type", "size"]),
        json!([["incoming_payload", "Payload", 16], ["hit_attribute", "float2", 8]])
    );
    assert_eq!(
        rows(&layout["shader_records"][0]["members"], &["type", "reference", "size"]),
        json!([["pointer", "Node", 8]])
    );
    assert_eq!(rows(&layout["buffer_references"], &["name", "size"]), json!([["Node", 28]]));
    assert_eq!(layout["extensions"], json!(["SPV_KHR_ray_tracing"]));
}

#[test]
fn the_table_shows_padding_and_the_file_matches_the_call() {
    let project = Project::new(
        "--- shaderd.toml\n[[shader]]\nsource = 'a.comp'\n--- a.comp\n#version 450\nlayout(binding = 0) uniform U { float a; vec4 b; };\nvoid main() {}",
    );
    let table = project.run("layout a.comp").success().text();
    assert!(
        table.contains("0      4  float a\n         4     12  (padding)\n        16     16  float4 b\n"),
        "{table}"
    );
    project.build(compiled(0).changed(1));
    assert_eq!(
        serde_json::from_slice::<Value>(&project.outputs()["spirv/a.comp.spv.json"]).unwrap(),
        project.layout("a.comp")
    );
}

#[test]
fn a_member_inside_an_array_that_a_constant_sizes_is_refused() {
    let project = crate::one_shader("", "1");
    project.edit(
        "a.comp",
        "layout(binding = 0) buffer Data {",
        "layout(constant_id = 0) const int N = 3;\nlayout(binding = 0) buffer Data { float list[N * 2];",
    );
    project.run("build").fails(1, &["`data` lies inside `list`"]);
}
