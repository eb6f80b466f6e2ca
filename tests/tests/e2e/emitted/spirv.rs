//! Valid shaders that the linked SPIRV-Tools is too old for.

use shaderd_tests::{Project, tools};

use super::{build_and_judge, project};

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs SPIRV-Tools")]
fn debug_builds_of_the_example_are_valid_at_every_level() {
    let project = Project::example("lit");
    for level in ["none", "size", "performance"] {
        let path = project.scratch("a.spv");
        for shader in ["particles", "lit.vert", "lit.frag"] {
            std::fs::write(&path, project.get(&format!("{shader} --debug --optimize {level}"))).unwrap();
            tools::validate(&path, "vulkan1.2").success();
            assert!(tools::disassemble(&path).contains("DebugLine"), "{shader} at {level}");
        }
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs SPIRV-Tools")]
fn debug_info_for_a_specialization_constant_is_kept() {
    let project = project(
        "spirv plain",
        "debug = true",
        "--- a.comp
        #version 450
        layout(local_size_x = 32) in;
        layout(constant_id = 1) const uint STEP = 3;
        layout(binding = 0) buffer Data { uint data[]; };
        void main() { data[gl_LocalInvocationID.x] += STEP; }",
    );
    build_and_judge(&project, 2);
    assert!(tools::disassemble(&project.out("spirv/a.comp.spv")).contains("DebugGlobalVariable"));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs SPIRV-Tools")]
fn a_type_that_the_optimiser_does_not_know_is_left_unoptimised() {
    let project = project(
        "spirv",
        "env = 'vulkan1.3'",
        "--- a.comp
        #version 460
        #extension GL_ARM_tensors : require
        layout(binding = 0) uniform tensorARM<float, 2> weights;
        layout(binding = 1) buffer Data { uint rows; };
        void main() { rows = tensorSizeARM(weights, 0); }",
    );
    project.run("build").fails(0, &["not optimised", "SPV_ARM_tensors"]);
    tools::validate(&project.out("spirv/a.comp.spv"), "vulkan1.3").success();
    project.run("glslc --target-env=vulkan1.3 -O a.comp -o a.spv").success();
}

#[test]
fn errors_that_differ_only_in_ids_are_shown_once() {
    let project = project(
        "plain",
        "axes.EXTRA = [0, 1, 2]",
        "--- a.comp
        #version 450
        #extension GL_EXT_spirv_intrinsics : require
        spirv_instruction(id = 127) int negated_as_float(int x);
        layout(binding = 0) buffer Data { int data[3]; };
        void main() {
        #if EXTRA > 0
        data[1] = 1;
        #endif
        #if EXTRA > 1
        data[2] += 7;
        #endif
        data[0] = negated_as_float(data[0]);
        }",
    );
    let summary = project.run("build --json").json();
    let errors = summary["diagnostics"].as_array().unwrap().iter().filter(|each| each["severity"] == "error");
    assert_eq!(Vec::from_iter(errors.map(|error| &error["variants"])), [3], "{summary}");
}

#[test]
fn each_entry_point_of_a_library_has_its_own_layout() {
    let slangc = tools::slang_folder().join("slangc");
    let project = Project::new(&format!(
        "--- shaderd.toml
        [compilers.whole]
        program = '{}'
        args = ['{{source}}', '-O0', '-target', 'spirv', '-fvk-use-entrypoint-name', '-depfile', '{{depfile}}', '-o', '{{output}}']
        [targets]
        vk.compiler = 'whole'
        [[shader]]
        source = 'a.hlsl'
        --- a.hlsl
        struct Light {{ float3 colour; }};
        [[vk::binding(0)]] RaytracingAccelerationStructure scene;
        [[vk::binding(1)]] StructuredBuffer<float3> sky;
        [shader(\"raygeneration\")] void cast() {{ Light light = {{}}; TraceRay(scene, 0, 1, 0, 0, 0, (RayDesc)0, light); }}
        [shader(\"miss\")] void day(inout Light light) {{ light.colour = sky[0]; }}
        [shader(\"miss\")] void night(inout Light light) {{ light.colour = 0; }}",
        slangc.display()
    ));
    for (entry, stage, used) in
        [("cast", "ray_generation", [true, false]), ("day", "miss", [false, true]), ("night", "miss", [false, false])]
    {
        let layout = project.layout(&format!("a.hlsl --entry {entry}"));
        assert_eq!([&layout["entry_point"], &layout["stage"]], [entry, stage]);
        assert_eq!(["scene", "sky"].map(|name| super::binding(&layout, name)["used"] == true), used, "{entry}");
        assert_eq!(layout["ray_data"].as_array().unwrap().len(), 1, "{layout}");
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs the corpus's judges")]
fn a_member_that_a_header_declares_has_its_debug_info_there() {
    let project = project(
        "spirv plain",
        "debug = true",
        &format!(
            "--- types.glsl{}
            struct Item {{ float weight; }};
            --- a.comp
            #version 450
            #include \"types.glsl\"
            layout(binding = 0) buffer Data {{ Item items[]; }};
            void main() {{ if (items[0].weight > 0) {{ return; }} items[1].weight = 1; }}",
            "\n// More lines than the shader has.".repeat(9)
        ),
    );
    build_and_judge(&project, 2);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs SPIRV-Tools")]
fn where_glslang_has_no_valid_debug_info_there_are_still_lines() {
    let project = project(
        "spirv",
        "debug = true\nenv = 'vulkan1.3'",
        "--- a.comp
        #version 450
        layout(local_size_x_id = 0) in;
        const uint THREADS = gl_WorkGroupSize.x;
        const uint EACH = 256 / THREADS;
        layout(binding = 0) buffer Data { uint data; };
        void main() { data = EACH; }
        --- b.comp
        #version 450
        #extension GL_NV_cooperative_matrix2 : require
        layout(binding = 0) buffer Data { uint data; };
        void main() { tensorLayoutNV<2> shape = createTensorLayoutNV(2); data = 1; }",
    );
    for shader in ["a.comp", "b.comp"] {
        project.run(&format!("build {shader}")).fails(0, &["the debug info has only lines"]);
        let artifact = project.out(&format!("spirv/{shader}.spv"));
        tools::validate(&artifact, "vulkan1.3").success();
        assert!(tools::disassemble(&artifact).contains("OpLine"));
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs the corpus's judges")]
fn an_inlined_parameter_leaves_no_invalid_debug_info() {
    let project = project(
        "spirv",
        "debug = true",
        "--- a.comp
        #version 450
        layout(binding = 0) buffer Data { uint data[]; };
        void add(const uint masks[2], const uint place) { data[place] += masks[place & 1]; }
        void main() {
        uint masks[2];
        masks[0] = data[0];
        masks[1] = data[1];
        add(masks, data[2]);
        }",
    );
    build_and_judge(&project, 1);
}
