//! `dialect = "dxc"`, with which Slang gives what DXC gives.

use fastrand::Rng;
use serde_json::{Value, json};
use shaderd_tests::Project;

use crate::{rounds, rows};

fn both(source: &str) -> Project {
    Project::new(&format!(
        "--- shaderd.toml\ntargets = {{ real.compiler = 'dxc', slang.dialect = 'dxc' }}\n\
         [[shader]]\nname = 'a'\nsource = 'a.hlsl'\nentry = 'run'\nstage = 'compute'\n--- a.hlsl\n{source}"
    ))
}

fn numbers(members: &Value) -> Value {
    let of_member = |member: &Value| {
        let inner = if member["members"].is_array() { numbers(&member["members"]) } else { Value::Null };
        json!([member["name"], member["offset"], member["array_stride"], member["matrix_stride"], inner])
    };
    members.as_array().unwrap().iter().map(of_member).collect()
}

#[track_caller]
fn assert_same_offsets(source: &str) {
    let project = both(source);
    let [real, slang] = ["real", "slang"].map(|target| {
        let layout = project.layout(&format!("a --target {target}"));
        // The old DXC for Linux gives the sink a counter too.
        let is_sink = |binding: &Value| binding["name"].as_str().unwrap().contains("sink");
        let bound = layout["bindings"].as_array().unwrap().iter().filter(|binding| !is_sink(binding));
        let blocks = bound.map(|binding| &binding["block"]).chain(layout["push_constants"].as_array().unwrap());
        Value::from_iter(blocks.map(|block| json!([block["stride"], numbers(&block["members"])])))
    });
    assert_eq!(slang, real, "{source}");
}

#[test]
fn random_structs_have_the_offsets_that_dxc_gives_them() {
    for seed in 0..rounds(12) {
        let mut random = Rng::with_seed(seed as u64);
        let mut source = String::new();
        for level in 0..3 {
            source += &format!("struct S{level} {{ float first;\n");
            for index in 0..random.usize(2..7) {
                let scalar = random.choice(["float", "uint", "float", "double"]).unwrap();
                let declared = match random.u8(..6) {
                    0 if level > 0 => format!("S{}", random.usize(..level)),
                    1 => format!("float{}x{}", random.u8(2..5), random.u8(2..5)),
                    2..=4 => format!("{scalar}{}", random.u8(2..5)),
                    _ => scalar.to_owned(),
                };
                source += &format!("{declared} m{index}{};\n", if random.u8(..4) == 0 { "[2]" } else { "" });
            }
            source += "};\n";
        }
        assert_same_offsets(&format!(
            "{source}[[vk::binding(0)]] ConstantBuffer<S2> constants;\n[[vk::binding(1)]] StructuredBuffer<S2> elements;\n\
             [[vk::binding(2)]] RWStructuredBuffer<float> sink;\n[[vk::push_constant]] ConstantBuffer<S0> pushed;\n\
             [numthreads(1, 1, 1)] void run() {{ sink[0] = constants.first + elements[1].first + pushed.first; }}"
        ));
    }
}

#[test]
fn a_member_that_the_source_has_placed_stays_there() {
    assert_same_offsets(
        "cbuffer C : register(b0) { float a : packoffset(c0); float3 b : packoffset(c1); };\n\
         struct S { float c; [[vk::offset(16)]] float2 d; float e; float3 f; };\n\
         StructuredBuffer<S> elements : register(t1);\nRWStructuredBuffer<float> sink : register(u2);\n\
         [numthreads(1, 1, 1)] void run() { sink[0] = b.x + elements[0].c; }",
    );
}

#[test]
fn it_has_the_macros_and_keeps_the_name_of_the_entry_point() {
    let project = both(
        "#if !defined(__spirv__) || !defined(__hlsl_dx_compiler) || __SHADER_TARGET_STAGE != __SHADER_STAGE_COMPUTE\n\
         #error not DXC\n#endif\ncbuffer Idle : register(b1) { float a; float3 b; };\n\
         [numthreads(__SHADER_TARGET_MAJOR, __SHADER_TARGET_MINOR, __SHADER_STAGE_LIBRARY)] void run() {}",
    );
    // The old DXC for Linux lacks `__spirv__`.
    for target in if cfg!(windows) { &["real", "slang"][..] } else { &["slang"] } {
        let layout = project.layout(&format!("a --target {target}"));
        assert_eq!(rows(&json!([layout]), &["entry_point", "workgroup_size"]), json!([["run", [6, 5, 6]]]));
    }
    assert_eq!(project.layout("a --target slang")["bindings"][0]["block"], Value::Null);
}

#[test]
fn a_binding_wins_over_a_shifted_register() {
    let project = both(
        "#define AT(n) [[vk::binding(n, 1)]]\nAT(7) RWBuffer<float> placed[2] : register(u0);\n\
         AT(8) RWBuffer<float> alone;\nRWBuffer<float> shifted : register(u5);\n\
         [numthreads(1, 1, 1)] void run() { placed[0][0] = alone[0] + shifted[0]; }",
    );
    project.edit("shaderd.toml", "slang.dialect = 'dxc'", "slang = { dialect = 'dxc', register_shifts.u = 100 }");
    let bindings = &project.layout("a --target slang")["bindings"];
    let expected = json!([["shifted", 0, 105], ["placed", 1, 7], ["alone", 1, 8]]);
    assert_eq!(rows(bindings, &["name", "set", "binding"]), expected);
}
