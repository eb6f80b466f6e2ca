//! WGSL as a source, and as a target.

use serde_json::json;
use shaderd_tests::{Project, tools};

use super::{build_and_judge, code, project};
use crate::rows;

const ARRAYS: &str = "--- a.wgsl
    @vertex fn main(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    var corners = array(vec2f(0, 1), vec2f(-1, -1), vec2f(1, -1));
    return vec4f(corners[index], 0, 1);
    }
    --- b.wgsl
    struct Item { weights: array<f32, 3>, id: u32 }
    @group(0) @binding(0) var<storage, read_write> items: array<Item>;
    var<workgroup> tile: array<Item, 8>;
    var<private> spare = Item(array(1, 2, 3), 4);
    fn doubled(item: ptr<function, Item>) -> Item { (*item).id *= 2; return *item; }
    @compute @workgroup_size(8) fn main(@builtin(local_invocation_index) index: u32) {
    var item = items[index];
    tile[index] = doubled(&item);
    workgroupBarrier();
    items[index] = tile[7 - index];
    items[8] = spare;
    }";

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs the corpus's judges")]
fn local_and_workgroup_arrays_reach_every_target() {
    build_and_judge(&project("spirv plain msl hlsl glsl essl", "", ARRAYS), 12);
    build_and_judge(&project("spirv plain", "spirv = '1.3'", ARRAYS), 4);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs the corpus's judges")]
fn what_browsers_accept_passes_to_a_wgsl_target() {
    let project = project(
        "wgsl",
        "warnings_as_errors = true",
        "--- a.wgsl
        enable subgroups;
        @group(0) @binding(0) var<storage, read_write> data: array<u32>;
        @compute @workgroup_size(64) fn main(@builtin(local_invocation_index) index: u32) { data[index] = subgroupAdd(index); }
        --- b.wgsl
        @group(0) @binding(0) var image: texture_2d<f32>;
        @group(0) @binding(1) var smoothly: sampler;
        @fragment fn main(@location(0) uv: vec2f) -> @location(0) vec4f {
        @diagnostic(off, derivative_uniformity) if uv.x > 0.5 { return textureSample(image, smoothly, uv); }
        return vec4f();
        }
        --- c.wgsl
        @group(0) @binding(0) var<storage, read_write> data: array<u32>;
        fn set_first(to: ptr<storage, array<u32>, read_write>) { (*to)[0] = 1; }
        @compute @workgroup_size(2) fn main() { set_first(&data); }
        --- d.wgsl
        @group(0) @binding(0) var<storage, read_write> data: vec4f;
        @compute @workgroup_size(1) fn main() { var all = data; all.xy = vec2f(1, 2); data = all; }",
    );
    build_and_judge(&project, 4);
    let summary = project.run("build --json").json();
    assert_eq!(
        rows(&summary["diagnostics"], &["severity", "file"]),
        json!([["warning", "c.wgsl"], ["warning", "d.wgsl"]])
    );
    assert!(summary["diagnostics"][0]["message"].as_str().unwrap().contains("counts every resource as used"));
    assert_eq!(code(&project, "c.wgsl"), project.read("c.wgsl"));

    project.edit("shaderd.toml", "[[shader]]", "vk = {}\n[[shader]]");
    project.get("a.wgsl --target vk");
    project.run("get c.wgsl --target vk").fails(1, &["[unsupported]", "c.wgsl:2"]);
    project.edit("a.wgsl", "subgroupAdd(index)", "oops");
    project.run("get a.wgsl --target wgsl").fails(1, &["oops"]);
}

#[test]
fn an_external_texture_is_marked_and_reaches_only_wgsl() {
    let project = project(
        "wgsl spirv",
        "",
        "--- a.wgsl
        @group(0) @binding(0) var video: texture_external;
        @fragment fn fs() -> @location(0) vec4f { return textureLoad(video, vec2u()); }
        @vertex fn vs() -> @builtin(position) vec4f { return vec4f(); }",
    );
    assert_eq!(project.layout("a.wgsl --entry fs --target wgsl")["bindings"][0]["image"]["external"], true);
    project.run("get a.wgsl --entry fs --target spirv").fails(1, &["`video` is a `texture_external`"]);
    project.get("a.wgsl --entry vs --target spirv");
}

#[test]
fn a_workgroup_size_that_overrides_compute_has_its_default_and_their_ids() {
    let project = project(
        "wgsl",
        "",
        "--- a.wgsl
        @id(3) override side = 4u;
        @id(5) override area = side * side;
        @id(8) override depth: u32;
        @compute @workgroup_size(side * 2, area, depth) fn main() {}",
    );
    let layout = project.layout("a.wgsl");
    assert_eq!(layout["workgroup_size"], json!([8, 16, 0]));
    assert_eq!(rows(&layout["workgroup_size_constants"], &["dimension", "id"]), json!([[1, 5], [2, 8]]));
    assert_eq!(rows(&layout["computed_workgroup_sizes"], &["dimension", "constants"]), json!([[0, [3]], [1, [3]]]));
    assert_eq!(rows(&layout["specialization_constants"], &["default"]), json!([["4"], ["16"], [""]]));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs the corpus's judges")]
fn glsl_becomes_wgsl_that_browsers_accept() {
    let project = project(
        "wgsl",
        "",
        "--- a.frag
        #version 450
        layout(constant_id = 0) const int MODE = 0;
        layout(constant_id = 1) const int TAPS = 2;
        layout(binding = 0) uniform sampler2D image;
        layout(location = 0) in vec2 uv;
        layout(location = 0) out vec4 color;
        void main() {
        float weights[TAPS * 2];
        weights[int(uv.x)] = 1;
        color = vec4(weights[1]);
        if (MODE == 1 && uv.x > 0.5) { color = texture(image, uv); }
        }
        --- b.comp
        #version 450
        #extension GL_KHR_shader_subgroup_arithmetic : require
        layout(binding = 0) writeonly buffer Data { uint data[]; };
        void main() { if (gl_LocalInvocationIndex > 2) { data[0] = subgroupAdd(1u); } }",
    );
    build_and_judge(&project, 2);
    let constants = &project.layout("a.frag")["specialization_constants"];
    assert_eq!(rows(constants, &["name", "used"]), json!([["MODE", true], ["TAPS", false]]));
    assert!(code(&project, "a.frag").contains("@id(0) override"));
}

#[test]
fn an_import_has_its_errors_at_its_line_and_its_overrides_set_by_defines() {
    let project = project(
        "glsl",
        "defines = { gain = '8.0f', own = 9.0 }",
        "--- lib.wesl
        override gain = 0.5;
        fn scaled() -> f32 { return gain; }
        --- a.wesl
        // The import is on the second line.
        import package::lib::scaled;
        override own = 0.25;
        @fragment fn main() -> @location(0) vec4f { return vec4f(scaled(), own, 0, 1); }",
    );
    assert!(code(&project, "a.wesl").contains("vec4(8.0, 9.0, 0.0, 1.0)"));
    project.run("build --define gain=loud").fails(1, &["the override `gain` can't take the value `loud`"]);
    project.edit("lib.wesl", "fn scaled", "fn other");
    project.run("build --message-format gcc").fails(1, &["a.wesl:2:"]);
    project.edit("a.wesl", "::lib::", "::library::");
    project.run("build --message-format gcc").fails(1, &["a.wesl:2:"]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Mesa")]
fn functions_that_old_versions_lack_give_what_the_built_in_ones_give() {
    let expressions = [
        "pack4x8unorm(unpack4x8unorm(x).wzyx)",
        "pack4x8snorm(unpack4x8snorm(x).yzwx)",
        "countOneBits(x) + countOneBits(vec2(x, ~x)).y * 64",
        "firstTrailingBit(x) + firstLeadingBit(x) * 64",
        "u32(firstLeadingBit(i32(x)))",
        "reverseBits(x)",
        "extractBits(x, 5, 9) + u32(extractBits(i32(x), 20, 12))",
        "insertBits(x, 21, 7, 6)",
    ];
    let cases: String =
        (0..).zip(expressions).map(|(index, each)| format!("case {index}: {{ return {each}; }}\n")).collect();
    let project = Project::new(&format!(
        "--- shaderd.toml
        targets = {{ new.format = 'glsl', old = {{ format = 'glsl', version = 330 }}, web = {{ format = 'essl', version = 300 }} }}
        [[shader]]
        source = 'a.wgsl'
        --- a.wgsl
        @fragment fn main(@builtin(position) at: vec4f) -> @location(0) u32 {{
        let x = u32(at.y) * 0x9e3779b9u << (u32(at.y) & 7);
        switch u32(at.x) {{ {cases} default: {{ return 0; }} }}
        }}"
    ));
    build_and_judge(&project, 3);
    let pixels = |target: &str| {
        let mut driver = tools::gl_driver("draw");
        shaderd_tests::Run::of(driver.arg(project.out(&format!("{target}/a.wgsl.glsl")))).success().stdout
    };
    let expected = pixels("new");
    assert!(expected.iter().filter(|byte| **byte != 0).count() > 200);
    assert!(pixels("old") == expected && pixels("web") == expected);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs glslang")]
fn a_struct_with_gaps_keeps_its_offsets_in_a_constant_buffer() {
    let project = project(
        "hlsl",
        "",
        "--- a.wgsl
        struct Grading { balance: mat3x3f, hue: f32, lift: vec3f, range: vec2f }
        struct View { origin: vec3f, grading: Grading, bias: f32, spares: array<Grading, 2> }
        @group(0) @binding(0) var<uniform> view: View;
        @group(0) @binding(1) var<storage, read_write> result: Grading;
        @compute @workgroup_size(1) fn main() {
        var copy = view.spares[u32(view.bias)];
        copy.range += view.grading.range * view.origin.x;
        result = Grading(copy.balance, copy.hue, view.grading.lift, copy.range);
        }",
    );
    build_and_judge(&project, 1);
    let compiled = project.scratch("a.spv");
    let mut glslang = tools::command("glslang");
    glslang.args(["-D", "-V", "-Od", "-S", "comp", "-e", "main", "-o"]).arg(&compiled);
    shaderd_tests::Run::of(glslang.arg(project.out("hlsl/a.wgsl.hlsl"))).success();
    let text = code(&project, "a.wgsl");
    assert!(text.contains("uint padding_at_44;\n    float hue;") && text.contains(".grading.range"), "{text}");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs the corpus's judges")]
fn a_condition_may_stand_around_several_declarations() {
    let project = project(
        "wgsl spirv",
        "axes.WIDE = [true, false]",
        "--- lib.wesl
        @if(WIDE) {
        const SIDE = 8u;
        fn shade() -> f32 { return 1; }
        } @else {
        const SIDE = 2u;
        fn shade() -> f32 { return oops; }
        }
        --- a.wesl
        import package::lib::{SIDE, shade};
        @if(WIDE) { @compute @workgroup_size(SIDE) fn wide() {} }
        @compute @workgroup_size(SIDE) fn main() { _ = shade(); }",
    );
    assert_eq!(project.layout("a.wesl --entry wide --target spirv")["workgroup_size"], json!([8, 1, 1]));
    project.run("build --message-format gcc").fails(1, &["lib.wesl:6:"]);
    project.edit("lib.wesl", "oops", "0");
    build_and_judge(&project, 6);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs the corpus's judges")]
fn depth_textures_and_push_constants_reach_gl_and_d3d() {
    let project = project(
        "glsl hlsl",
        "",
        "--- a.wgsl
        struct Push { scale: f32 }
        var<immediate> push: Push;
        @group(0) @binding(0) var depths: texture_depth_2d;
        @group(0) @binding(1) var cubes: texture_depth_cube_array;
        @group(0) @binding(2) var usual: sampler;
        @group(0) @binding(3) var comparing: sampler_comparison;
        @fragment fn main(@location(0) p: vec3f) -> @location(0) vec4f {
        return textureGather(depths, usual, p.xy, vec2(1, 1)) * textureSampleCompareLevel(cubes, comparing, p, 1, push.scale);
        }",
    );
    build_and_judge(&project, 2);
    assert!(code(&project, "a.wgsl --target hlsl").contains("depths.GatherRed(usual"));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs the corpus's judges")]
fn a_barrier_is_refused_only_where_browsers_refuse_it() {
    let shader = |body: &str| {
        format!(
            "#version 450
            layout(local_size_x = 8) in;
            layout(binding = 0) uniform Given {{ uint limit; }};
            layout(binding = 1) buffer Data {{ uint count; float data[]; }};
            shared float tile[8];
            void swap() {{ tile[gl_LocalInvocationID.x] = data[gl_WorkGroupID.y]; barrier(); data[0] = tile[2]; }}
            void main() {{ uint id = gl_LocalInvocationID.x; {body} }}"
        )
    };
    let project = project("wgsl", "[targets.plain]\nformat = 'wgsl'\noptimize = 'none'", "");
    let accepted = [
        "if (gl_WorkGroupID.x >= limit) { return; } swap();",
        "for (uint step = limit; step > 0; step >>= 1) { if (id < step) { data[id] = 1; } swap(); }",
        "uint n = id; data[n] = 1; n = limit; if (n > 2) { swap(); }",
        "for (uint i = 0; i < 9; i++) { if (data[i] > 0) { break; } data[i] = 1; } swap();",
    ];
    for (name, body) in ('a'..).zip(accepted) {
        project.write(&format!("{name}.comp"), shader(body));
    }
    build_and_judge(&project, 2 * accepted.len());
    for body in ["for (uint i = 0; i < count; i++) { swap(); }", "if (id > limit) { return; } swap();"] {
        project.write("a.comp", shader(body));
        let summary = project.run("build --json").fails(1, &[]).json();
        assert_eq!(rows(&summary["diagnostics"], &["code", "variants"]), json!([["unsupported", 2]]), "{body}");
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs the corpus's judges")]
fn a_struct_is_as_aligned_as_its_members_are_told_to_be() {
    let project = project(
        "wgsl spirv",
        "",
        "--- a.wgsl
        const WIDE = 16;
        struct Inner { @align(WIDE) x: f32 }
        struct Middle { inner: array<Inner, 1> }
        struct Outer { first: f32, middle: Middle, last: f32 }
        @group(0) @binding(0) var<storage, read_write> data: Outer;
        @compute @workgroup_size(1) fn main() { data.last = data.middle.inner[0].x; }",
    );
    project.run("build").success();
    for target in ["wgsl", "spirv"] {
        let block = &project.layout(&format!("a.wgsl --target {target}"))["bindings"][0]["block"];
        assert_eq!(
            (rows(&block["members"], &["offset"]), &block["min_binding_size"]),
            (json!([[0], [16], [32]]), &json!(48))
        );
    }
    project.edit("a.wgsl", "(WIDE)", "(16)");
    build_and_judge(&project, 2);
}

#[test]
fn an_axis_turns_an_override_off() {
    let project = project(
        "glsl wgsl",
        "axes.FOG = [false, true]",
        "--- a.wgsl
        override FOG = true;
        @fragment fn main() -> @location(0) vec4f { return vec4f(select(2.0, 7.0, FOG)); }",
    );
    assert!(!code(&project, "a.wgsl --target glsl").contains("7.0"));
    assert!(code(&project, "a.wgsl --target glsl -D FOG=true").contains("7.0"));
    assert!(code(&project, "a.wgsl --target wgsl").contains("override FOG: bool = false;"));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs the corpus's judges")]
fn sample_masks_and_sampling_qualifiers_survive() {
    let project = project(
        "spirv glsl msl hlsl wgsl",
        "",
        "--- a.wgsl
        struct Result { @builtin(sample_mask) mask: u32, @location(0) color: vec4f }
        @fragment fn main(@builtin(sample_mask) covered: u32) -> Result { return Result(covered & 5, vec4f(1)); }
        --- b.frag
        #version 450
        layout(location = 0) centroid in vec4 tint;
        layout(location = 0) out vec4 color;
        void main() { color = tint; }
        --- c.hlsl
        [shader(\"pixel\")] float4 main(sample float4 tint : TINT) : SV_Target { return tint; }",
    );
    build_and_judge(&project, 15);
    assert!(code(&project, "b.frag --target wgsl").contains("centroid)"));
    assert_eq!(project.layout("c.hlsl --target spirv")["inputs"][0]["sampling"], "sample");
}
