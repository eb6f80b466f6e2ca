use serde_json::{Value, json};
use shaderd_tests::{Project, Run, compiled, tools};

use crate::rows;

fn slang(settings: &str, source: &str) -> Project {
    Project::new(&format!(
        "--- shaderd.toml\n[[shader]]\nname = 'a'\nsource = 'src/a.slang'\n{settings}\n--- src/a.slang\n{source}"
    ))
}

const STORES_VALUE: &str = "import lib.value;\nRWStructuredBuffer<int> data;\n[shader(\"compute\")] [numthreads(1, 1, 1)] void main() { data[0] = value(); }";

fn with_import() -> Project {
    let project = slang("include = ['shared']", STORES_VALUE);
    project.write("shared/lib/value.slang", "public int value() { return 11; }\n");
    project
}

fn stores(project: &Project, artifact: &str, value: i32) -> bool {
    tools::disassemble(&project.out(&format!("spirv/{artifact}.spv"))).contains(&format!("OpConstant %int {value}\n"))
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs SPIRV-Tools")]
fn an_import_that_is_edited_between_two_jobs_of_one_worker_gives_the_new_code() {
    let project = with_import();
    project.write("shared/lib/value.slang-module", "a stale binary module");
    project.build(compiled(1).changed(1));
    let workers = project.worker_pids();
    project.edit("shared/lib/value.slang", "11", "12");
    project.build(compiled(1).changed(1));
    assert!(stores(&project, "a", 12) && project.worker_pids() == workers);

    project.write("src/lib/value.slang", "public int value() { return 13; }\n");
    project.build(compiled(1).changed(1));
    assert!(stores(&project, "a", 13));
    project.remove("src/lib");
    project.build(compiled(0).changed(1));
    project.assert_outputs_are_clean();

    project.edit("shared/lib/value.slang", "return 12", "\nreturn oops");
    project.run("build").fails(1, &["shared/lib/value.slang:2:8", "undefined identifier 'oops'"]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Slang's files for Linux")]
fn a_missing_or_wrongly_pinned_slang_says_so_and_a_swapped_one_misses() {
    let project = with_import();
    let with_slang =
        |folder: &std::path::Path, arguments| Run::of(project.command(arguments).env("SHADERD_SLANG", folder));
    with_slang(&project.root, "build").fails(2, &["needs Slang", "toolchain install slang"]);
    project.edit("shaderd.toml", "[[shader]]", "toolchain.slang = '2026.1'\n[[shader]]");
    project.run("build").fails(2, &["pins Slang 2026.1,", "is version 2026.14.1"]);
    project.edit("shaderd.toml", "2026.1", "2026.14");
    project.build(compiled(1).changed(1));

    let [compiler, glsl_module] = tools::SLANG_FILES;
    for (folder, swapped, compiled) in [("../same", "", 0), ("../swapped", compiler, 1), ("../module", glsl_module, 1)]
    {
        for name in tools::SLANG_FILES {
            let mut library = std::fs::read(tools::slang_folder().join(name)).unwrap();
            library.extend((name == swapped).then_some(0));
            project.write(&format!("{folder}/{name}"), library);
        }
        assert_eq!(with_slang(&project.path(folder), "build --json").success().json()["compiled"], compiled);
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Python")]
fn toolchain_install_puts_slang_where_builds_find_it() {
    let project = with_import();
    let run = |arguments| {
        Run::of(
            project
                .command(arguments)
                .env_remove("SHADERD_SLANG")
                .env_remove("VULKAN_SDK")
                .env("PATH", tools::prefix().join("bin")),
        )
    };
    assert!(run("toolchain list").success().text().contains("slang: not found"));
    run("toolchain install slang").success();
    assert!(run("toolchain list").success().text().contains("slang 2026.14.1 (installed)"));
    run("build").success();
    let on_path =
        Run::of(project.command("toolchain list").env_remove("SHADERD_SLANG").env("PATH", tools::slang_folder()));
    assert!(on_path.success().text().contains("slang 2026.14.1 (PATH)"));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs SPIRV-Tools")]
fn link_time_constants_and_every_kind_of_type_axis() {
    let project = slang(
        "constants = { kCount = [100, 200] }\ntypes = { L = ['One', 'Two'], Linked = ['One', 'Two'], light = ['Two', 'One'] }",
        r#"interface ILight { int power(); }
        struct One : ILight { int power() { return 1; } }
        struct Two : ILight { int power() { return 2; } }
        extern static const int kCount;
        extern struct Linked : ILight;
        RWStructuredBuffer<int> data;
        [shader("compute")] [numthreads(1, 1, 1)]
        void main<L : ILight>(uniform ILight light) { L l; Linked linked; data[0] = kCount + 1000 * light.power() + 10 * l.power() + linked.power(); }"#,
    );
    project.build(compiled(16).changed(16));
    assert!(
        stores(&project, "a.kCount-100.L-Two.Linked-One.light-One", 1121)
            && stores(&project, "a.kCount-200.L-One.Linked-Two.light-Two", 2212)
    );
    let serial = Project::copy_of(&project.root);
    serial.build_with("-j 1", compiled(16).changed(16));
    assert!(serial.outputs() == project.outputs(), "a reused module must give the same code");

    project.edit("shaderd.toml", "kCount", "kCuont");
    project.run("build").fails(1, &["needs `extern static const TYPE kCuont;`"]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs SPIRV-Tools")]
fn an_axis_reaches_its_declaration_however_that_is_written() {
    let project = slang(
        "constants = { inner = [1], second = [2], late = [3] }\ntypes = { Linked = ['Four'], X = ['Five'], Y = ['Six'] }",
        r#"interface IDigit { static int get(); }
        struct Four : IDigit { static int get() { return 4; } }
        struct Five : IDigit { static int get() { return 5; } }
        struct Six : IDigit { static int get() { return 6; } }
        namespace outer { namespace a::b { extern static const int inner = 9; } extern struct Linked : IDigit = Six; }
        extern static const int first = 1 << 0, second = 9;
        static extern const int late = 9;
        struct Holder { extern static const int member = 9; }
        type_param Y : IDigit;
        type_param X : IDigit;
        RWStructuredBuffer<int> data;
        [numthreads(1, 1, 1)] void main() {
            data[0] = 100000 * outer::a::b::inner + 10000 * second * first + 1000 * late + 100 * outer::Linked.get() + 10 * X.get() + Y.get();
        }"#,
    );
    project.build(compiled(1).changed(1));
    project.write("a.spv", project.get("a"));
    assert!(tools::disassemble(&project.path("a.spv")).contains("%int_123456"));
    project.edit("shaderd.toml", "late", "member");
    project.run("build").fails(1, &["`member` names a member of a type"]);
}

#[test]
fn a_specialised_generic_parameter_has_its_members_in_the_layout() {
    let project = slang(
        "types = { L = ['Sun', 'Lamp'] }",
        r#"interface ILight { float power(); }
        struct Sun : ILight { float strength; float power() { return strength; } }
        struct Lamp : ILight { float3 place; float watts; float power() { return watts; } }
        RWStructuredBuffer<float> data;
        [shader("compute")] [numthreads(1, 1, 1)] void main<L : ILight>(uniform L light) { data[0] = light.power(); }"#,
    );
    let members =
        |arguments| rows(&project.layout(arguments)["push_constants"][0]["members"][0]["members"], &["name", "offset"]);
    assert_eq!(
        [members("a"), members("a -D L=Lamp")],
        [json!([["strength", 0]]), json!([["place", 0], ["watts", 12]])]
    );
}

#[test]
fn each_targets_own_rules_give_the_offsets() {
    let project = slang(
        "[targets]\nvk = {}\nscalar.buffer_layout = 'scalar'\nweb = { format = 'wgsl', defines.bool = 'uint' }\nd3d.format = 'hlsl'\nmetal.format = 'msl'\ncuda.format = 'cuda'\ncpp.format = 'cpp'",
        r#"struct S { float3 a[2]; float b; float2 c; float3 e; float f; float2x3 m; float g; bool h; float4 v; }
        ConstantBuffer<S> constants;
        RWStructuredBuffer<S> elements;
        [shader("compute")] [numthreads(1, 1, 1)] void main() { elements[0].b = constants.b; }"#,
    );
    let (std140, std430, packed) =
        ([32, 40, 48, 60, 64, 112, 116, 128], [32, 40, 48, 60, 64, 88, 92, 96], [24, 28, 36, 48, 52, 76, 80, 84]);
    for (target, expected, matrix_stride) in [
        ("vk", [std140, std430], 16),
        ("web", [std140, std430], 16),
        ("scalar", [packed, packed], 8),
        ("d3d", [[28, 32, 48, 60, 64, 104, 108, 112], packed], 16),
        ("metal", [[32, 40, 48, 64, 72, 96, 100, 112], packed], 8),
        ("cuda", [[24, 32, 40, 52, 56, 80, 84, 96]; 2], 8),
        ("cpp", [packed, packed], 8),
    ] {
        let layout = project.layout(&format!("a --target {target}"));
        let members = |name: &str| {
            layout["bindings"].as_array().unwrap().iter().find(|binding| binding["name"] == name).unwrap()["block"]["members"].clone()
        };
        let offsets = ["constants", "elements"].map(|name| {
            Value::from_iter(members(name).as_array().unwrap()[1..].iter().map(|member| member["offset"].clone()))
        });
        assert_eq!(json!(offsets), json!(expected), "{target}");
        assert_eq!(
            rows(&members("constants"), &["type", "rows", "matrix_stride", "row_major"])[5],
            json!(["float3x2", 2, matrix_stride, false]),
            "{target}"
        );
    }
}

#[test]
fn nested_parameter_blocks_on_vulkan_d3d_and_metal() {
    let project = slang(
        "[targets]\nvk = {}\nd3d.format = 'hlsl'\nmetal.format = 'msl'",
        r#"struct Inner { Texture2D maps[3]; SamplerState filter; }
        struct Outer { float4 tint; Texture2D unused; ParameterBlock<Inner> inner; }
        uniform float gain;
        RWStructuredBuffer<float4> data;
        ParameterBlock<Outer> outer;
        [shader("compute")] [numthreads(1, 1, 1)] void main() { data[0] = gain * outer.tint * outer.inner.maps[2].SampleLevel(outer.inner.filter, 0, 0); }"#,
    );
    let expected = json!([
        ["globalParams", "uniform_buffer", 0, 0, 1, true],
        ["data", "storage_buffer", 0, 1, 1, true],
        ["outer", "uniform_buffer", 1, 0, 1, true],
        ["outer.unused", "sampled_image", 1, 1, 1, false],
        ["outer.inner.maps", "sampled_image", 2, 0, 3, true],
        ["outer.inner.filter", "sampler", 2, 1, 1, true],
    ]);
    assert_eq!(
        rows(&project.layout("a --target vk")["bindings"], &["name", "kind", "set", "binding", "count", "used"]),
        expected
    );
    let expected = json!([
        ["data", "u0", 0],
        ["globalParams", "b0", 0],
        ["outer", "b0", 1],
        ["outer.unused", "t0", 1],
        ["outer.inner.filter", "s0", 2],
        ["outer.inner.maps", "t0", 2]
    ]);
    assert_eq!(rows(&project.layout("a --target d3d")["bindings"], &["name", "register", "space"]), expected);
    let metal = rows(&project.layout("a --target metal")["bindings"], &["name", "parent", "offset"]);
    for row in [
        json!(["outer.unused", "outer", 16]),
        json!(["outer.inner", "outer", 24]),
        json!(["outer.inner.filter", "outer.inner", 24]),
    ] {
        assert!(metal.as_array().unwrap().contains(&row), "{row} is not in {metal}");
    }
}

#[test]
fn semantics_constants_records_and_payloads() {
    let project = slang(
        "",
        r#"[vk::constant_id(3)] const int COUNT = 5;
        struct Node { Node* next; float3 color; }
        struct Push { Node* first; }
        [vk::push_constant] ConstantBuffer<Push> push;
        struct Record { float3 albedo; }
        [vk::shader_record] ConstantBuffer<Record> record;
        Texture2D textures[];
        struct Vertex { float3 point : POSITION; float2 unread : TEXCOORD1; }
        [shader("vertex")] float4 vs(Vertex vertex, out float2 uv : UV) : SV_Position { uv = COUNT; return float4(vertex.point + push.first.next.color, 1); }
        struct Payload { float3 color; }
        [shader("closesthit")] void hit(inout Payload payload, BuiltInTriangleIntersectionAttributes at) { payload.color = record.albedo * at.barycentrics.x; }"#,
    );
    let vertex = project.layout("a --entry vs");
    assert_eq!(
        rows(&vertex["inputs"], &["name", "location", "semantic", "used"]),
        json!([["vertex.point", 0, "POSITION0", true], ["vertex.unread", 1, "TEXCOORD1", false]])
    );
    assert_eq!(rows(&vertex["outputs"], &["name", "semantic"]), json!([["uv", "UV0"]]));
    assert_eq!(rows(&vertex["specialization_constants"], &["name", "id", "default"]), json!([["COUNT", 3, "5"]]));
    assert_eq!(rows(&vertex["push_constants"], &["name", "size", "members/0/reference"]), json!([["push", 8, "Node"]]));
    assert_eq!(rows(&vertex["buffer_references"], &["name", "members/1/offset"]), json!([["Node", 8]]));
    assert_eq!(rows(&vertex["bindings"], &["name", "count"]), json!([["textures", 0]]));
    let hit = project.layout("a --entry hit");
    assert_eq!(rows(&hit["shader_records"], &["name", "size", "used"]), json!([["record", 12, true]]));
    assert_eq!(rows(&hit["ray_data"], &["kind", "size"]), json!([["incoming_payload", 12], ["hit_attribute", 8]]));
    project.run("get a").fails(2, &["more than one entry", "vs, hit"]);
}

#[test]
fn a_shader_that_crashes_slang_fails_alone() {
    let project = with_import();
    project.write("src/deep.slang", STORES_VALUE.replace("value()", &format!("{}1", "1 + ".repeat(2_000_000))));
    project.edit(
        "shaderd.toml",
        "[[shader]]",
        "[[shader]]\nsource = 'src/deep.slang'\ninclude = ['shared']\n[[shader]]",
    );
    let summary = project.build_with("-j 1", compiled(2).changed(1).failed(1));
    assert!(
        summary["diagnostics"][0]["message"]
            .as_str()
            .unwrap()
            .starts_with("src/deep.slang (spirv): the compiler crashed"),
        "{summary}"
    );
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs symbolic links")]
fn the_slang_among_the_packages_of_the_python_that_installed_shaderd_is_found() {
    let project = Project::new("");
    let packages = project.path("venv/lib/python3.12/site-packages");
    fs_err::create_dir_all(packages.join("shaderd")).unwrap();
    fs_err::create_dir_all(project.path("venv/bin")).unwrap();
    shaderd_tests::symlink(tools::older_slang_folder(), packages.join("slangpy")).unwrap();
    shaderd_tests::copy_program(&tools::shaderd(), &project.path("venv/bin/shaderd"));
    let mut command = std::process::Command::new(project.path("venv/bin/shaderd"));
    project.as_engine(&mut command).args(["toolchain", "list"]).env_remove("SHADERD_SLANG");
    assert!(Run::of(&mut command).success().text().contains("slang 2026.12 (Python package)"));
}
