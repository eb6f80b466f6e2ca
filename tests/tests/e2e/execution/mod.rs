//! Layouts, proven by execution: the host fills a buffer by the layout alone, and the shader reads each number back.

mod optimizer;
mod structs;

use std::path::{Path, PathBuf};
use std::process::Command;

use shaderd_client::Layout;
use shaderd_client::proto::{Block, Member};
use shaderd_tests::{Project, Run, tools};

use self::structs::{Palette, Step, Syntax, Type, expression, size_of_scalar};

const SEEDS: u64 = 3;
/// Of a structured buffer.
const MAX_D3D_ELEMENT_BYTES: usize = 2048;
const PLAIN: Palette = Palette {
    scalars: &["float", "int", "uint"],
    only_wide_arrays: false,
    mixes_matrix_orders: true,
    pads_tails: false,
    max_dimensions: 2,
};
const ALL_SIZES: Palette = Palette {
    scalars: &["float", "uint", "int8", "uint8", "int16", "uint16", "half", "int64", "uint64", "double"],
    ..PLAIN
};
const ONE_ORDER: Palette = Palette { mixes_matrix_orders: false, ..PLAIN };
const WGSL_UNIFORM: Palette = Palette { only_wide_arrays: true, ..ONE_ORDER };

const D3D: Palette = Palette { pads_tails: true, ..PLAIN };

const SPIRV: &str = "format = 'spirv'";
const GL: &str = "format = 'glsl'";
const ES: &str = "format = 'essl'";
const DXIL: &str = "format = 'dxil'";
const WGSL: &str = "format = 'wgsl'";

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Mesa")]
fn glsl_on_vulkan() {
    for buffer in ["std140) uniform", "std430) readonly buffer", "scalar) readonly buffer"] {
        prove("comp", buffer, ALL_SIZES, &[SPIRV, "optimize = 'size'"]);
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Mesa")]
fn glsl_on_gl_and_wgpu() {
    for buffer in ["std140) uniform", "std430) readonly buffer"] {
        prove("comp", buffer, PLAIN, &[GL, ES, WGSL]);
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Mesa")]
fn slang_on_vulkan() {
    for buffer in ["ConstantBuffer", "StructuredBuffer"] {
        prove("slang", buffer, ALL_SIZES, &[SPIRV, "buffer_layout = 'scalar'"]);
        prove("slang", buffer, D3D, &["buffer_layout = 'd3d'", "matrix_order = 'row'"]);
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Mesa")]
fn slang_on_gl_wgpu_and_the_cpu() {
    for buffer in ["ConstantBuffer", "StructuredBuffer"] {
        prove("slang", buffer, PLAIN, &[WGSL, GL, "format = 'cpp'"]);
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Mesa")]
fn hlsl_by_glslang_on_vulkan() {
    for buffer in ["ConstantBuffer", "StructuredBuffer"] {
        prove("hlsl", buffer, D3D, &["compiler = 'glslang'", "compiler = 'glslang'\nmatrix_order = 'row'"]);
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Mesa")]
fn wgsl_on_wgpu_vulkan_and_gl() {
    prove("wgsl", "uniform", WGSL_UNIFORM, &[WGSL, SPIRV, GL]);
    prove("wgsl", "storage", ONE_ORDER, &[WGSL, SPIRV, GL]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs Mesa")]
fn hlsl_by_slang_with_the_offsets_of_dxc_on_vulkan() {
    for buffer in ["ConstantBuffer", "StructuredBuffer"] {
        prove("hlsl", buffer, PLAIN, &["dialect = 'dxc'"]);
    }
}

#[test]
#[ignore = "a long test, which needs the build for Windows and vkd3d from Debian's sid"]
fn every_language_as_dxil_on_vkd3d() {
    let by_rows = format!("{DXIL}\nmatrix_order = 'row'");
    for buffer in ["ConstantBuffer", "StructuredBuffer"] {
        prove("hlsl", buffer, Palette { max_dimensions: 1, ..PLAIN }, &[DXIL, &by_rows]);
        prove("slang", buffer, PLAIN, &[DXIL, &by_rows]);
    }
    prove("comp", "std140) uniform", PLAIN, &[DXIL]);
    prove("comp", "std430) readonly buffer", PLAIN, &[DXIL]);
    prove("wgsl", "uniform", WGSL_UNIFORM, &[DXIL]);
    prove("wgsl", "storage", ONE_ORDER, &[DXIL]);
}

fn prove(extension: &str, buffer: &str, palette: Palette, targets: &[&str]) {
    let syntax = match extension {
        "comp" => Syntax::Glsl,
        "wgsl" => Syntax::Wgsl,
        _ => Syntax::Hlsl,
    };
    let tables: String =
        targets.iter().enumerate().map(|(index, keys)| format!("[targets.t{index}]\n{keys}\n")).collect();
    let project =
        Project::new(&format!("--- shaderd.toml\n{tables}[[shader]]\nname = '{{stem}}'\nsource = '*.{extension}'"));
    let random = |seed| {
        Type::random_struct(&mut fastrand::Rng::with_seed(seed + buffer.len() as u64 * SEEDS), palette, "Top", 0)
    };
    let is_limited = targets.contains(&DXIL) && buffer == "StructuredBuffer";
    let fits = |top: &Type| !is_limited || top.leaves().len() * size_of::<f32>() <= MAX_D3D_ELEMENT_BYTES;
    let types: Vec<_> = (0..).map(random).filter(fits).take(crate::rounds(SEEDS as usize)).collect();
    for (seed, top) in types.iter().enumerate() {
        project.write(&format!("{seed}.{extension}"), source(top, syntax, buffer, palette));
    }
    #[cfg(target_os = "linux")]
    if targets.contains(&DXIL) {
        let mut build = shaderd_tests::wine::script("run");
        Run::of(
            build.args(["build", "--no-daemon"]).env("SHADERD_CACHE_DIR", &project.cache).current_dir(&project.root),
        )
        .success();
    }
    if !targets.contains(&DXIL) {
        project.run("build").success();
    }

    for entry in project.index() {
        let seed: usize = entry["shader"].as_str().unwrap().parse().unwrap();
        let [artifact, layout_file] = ["artifact", "layout"].map(|key| project.out(entry[key].as_str().unwrap()));
        let layout: Layout = serde_json::from_slice(&std::fs::read(&layout_file).unwrap()).unwrap();
        let block = layout.bindings.iter().find(|binding| binding.name == "data").unwrap().block.as_ref().unwrap();
        let (data, expected) = fill(block, &types[seed].leaves());
        project.write("data", data);
        let bytes =
            Run::of(runner(&project, &artifact, &layout).args([&artifact, &layout_file, &project.path("data")]))
                .success()
                .stdout;
        let read: Vec<f32> =
            bytes.as_chunks().0.iter().take(expected.len()).map(|bytes| f32::from_le_bytes(*bytes)).collect();
        let wrong = (0..expected.len())
            .find(|index| read[*index] != expected[*index])
            .map(|index| (expression(&types[seed].leaves()[index], syntax), read[index], expected[index]));
        assert_eq!(wrong, None, "{entry} of {targets:?}, {buffer}: {:?}", types[seed].declare(syntax));
    }
}

/// The bindings are 0 and 1, because wgpu closes any gap between them without telling passed-through SPIR-V.
fn source(top: &Type, syntax: Syntax, buffer: &str, palette: Palette) -> String {
    let (structs, fields) = top.declare(syntax);
    // The second element of a structured buffer also proves the stride.
    let data = if buffer == "StructuredBuffer" { "data[1]" } else { "data" };
    let (result, float) = [("result.values", "float"), ("result", "float"), ("result", "f32")][syntax as usize];
    let copy = |(index, steps): (usize, &Vec<Step>)| {
        format!("{result}[{index}] = {float}({data}{});\n", expression(steps, syntax))
    };
    let body: String = top.leaves().iter().enumerate().map(copy).collect();
    let extensions = "#extension GL_EXT_shader_explicit_arithmetic_types : require\n#extension GL_EXT_scalar_block_layout : require\n";
    match syntax {
        Syntax::Glsl => format!(
            "#version 450\n{}{structs}layout(binding = 0, {buffer} Top {{ {fields} }} data;
            layout(binding = 1) buffer Result {{ float values[]; }} result;\nvoid main() {{\n{body}}}",
            if palette.scalars.len() > 3 { extensions } else { "" }
        ),
        Syntax::Hlsl => format!(
            "{structs}struct Top {{ {fields} }};\n[[vk::binding(0)]] {buffer}<Top> data;\n[[vk::binding(1)]] RWStructuredBuffer<float> result;
            [numthreads(1, 1, 1)] void run() {{\n{body}}}"
        ),
        Syntax::Wgsl => format!(
            "{structs}struct Top {{ {fields} }}\n@group(0) @binding(0) var<{buffer}> data: Top;
            @group(0) @binding(1) var<storage, read_write> result: array<f32>;\n@compute @workgroup_size(1) fn run() {{\n{body}}}"
        ),
    }
}

/// Gives each number a value, placed by the layout alone.
fn fill(block: &Block, leaves: &[Vec<Step>]) -> (Vec<u8>, Vec<f32>) {
    let start = block.stride.unwrap_or(0);
    let (mut bytes, mut values) = (vec![0; (start + block.size.max(start)).next_multiple_of(256) as usize], Vec::new());
    for (index, steps) in leaves.iter().enumerate() {
        let (offset, scalar) = place(&block.members, steps);
        let value = (index % 127 + 1) as u8;
        let encoded = match scalar {
            "half" => half::f16::from(value).to_le_bytes().to_vec(),
            "float" => f32::from(value).to_le_bytes().to_vec(),
            "double" => f64::from(value).to_le_bytes().to_vec(),
            _ => u64::from(value).to_le_bytes()[..size_of_scalar(scalar) as usize].to_vec(),
        };
        assert!(offset + encoded.len() as u64 <= block.size);
        bytes[(start + offset) as usize..][..encoded.len()].copy_from_slice(&encoded);
        values.push(value.into());
    }
    (bytes, values)
}

fn place<'a>(members: &'a [Member], steps: &[Step]) -> (u64, &'a str) {
    let [Step::Field(name), steps @ ..] = steps else { unreachable!("a struct is entered by a field") };
    let member =
        members.iter().find(|member| member.name == *name).unwrap_or_else(|| panic!("{name} is not in {members:?}"));
    let (elements, rest) = steps.split_at(member.array.len());
    let index = |step: &Step| {
        if let Step::Element(index) = step { u64::from(*index) } else { panic!("{name} has too many dimensions") }
    };
    let offset = member.offset
        + elements.iter().zip(&member.array).map(|(step, dimension)| index(step) * dimension.stride).sum::<u64>();
    let scalars = ["uint64", "uint16", "uint8", "uint", "int64", "int16", "int8", "int", "half", "float", "double"];
    let scalar = scalars.into_iter().find(|scalar| member.r#type.starts_with(scalar)).unwrap_or("");
    let (within, scalar) = match *rest {
        [] => (0, scalar),
        [Step::Component(index)] => (u64::from(index) * size_of_scalar(scalar), scalar),
        [Step::Cell { column, row }] => {
            let (vector, component) = if member.row_major() { (row, column) } else { (column, row) };
            (u64::from(vector) * member.matrix_stride() + u64::from(component) * size_of_scalar(scalar), scalar)
        }
        _ => place(&member.members, rest),
    };
    (offset + within, scalar)
}

fn runner(project: &Project, artifact: &Path, layout: &Layout) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_dispatch"));
    match artifact.extension().unwrap().to_str().unwrap() {
        "glsl" => return tools::gl_driver("dispatch"),
        "dxil" => {
            let register = |name: &str| layout.bindings.iter().find(|binding| binding.name == name).unwrap().register();
            command = Command::new(tools::repository().join("scripts/vkd3d"));
            command.args([register("data"), register("result")]);
            return command;
        }
        "cpp" => return Command::new(compile_for_cpu(project, artifact, layout)),
        "spv" => _ = tools::validate(artifact, "vulkan1.2").success(),
        _ => {}
    }
    tools::use_software_drivers(&mut command);
    command
}

/// A buffer's handle is a pointer, which a count follows if it is a structured buffer.
fn compile_for_cpu(project: &Project, artifact: &Path, layout: &Layout) -> PathBuf {
    let offset = |name: &str| layout.bindings.iter().find(|binding| binding.name == name).unwrap().offset();
    let host = format!(
        r#"#include {artifact:?}
        #include <cstdio>
        alignas(16) char data[1 << 16], result[1 << 16], globals[256];
        int main(int, char** argv) {{
            if (!fread(data, 1, sizeof data, fopen(argv[3], "rb"))) return 1;
            memset(globals, 0x7f, sizeof globals);
            *(char**)(globals + {}) = data;
            *(char**)(globals + {}) = result;
            ComputeVaryingInput groups{{{{0, 0, 0}}, {{1, 1, 1}}}};
            {}(&groups, nullptr, globals);
            fwrite(result, 1, sizeof result, stdout);
        }}"#,
        offset("data"),
        offset("result"),
        layout.entry_point
    );
    project.write("host.cpp", host);
    Run::of(Command::new("g++").args(["-std=c++17", "host.cpp", "-o", "host"]).current_dir(&project.root)).success();
    project.path("host")
}
