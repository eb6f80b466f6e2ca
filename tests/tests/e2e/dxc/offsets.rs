//! Random structs: the bytes that DXIL loads for a member are those that its layout gives.

use fastrand::Rng;
use serde_json::Value;

use super::{directly, project};
use crate::rounds;

const SCALARS: [(&str, u64); 7] =
    [("float", 4), ("int", 4), ("uint", 4), ("bool", 4), ("float16_t", 2), ("uint16_t", 2), ("double", 8)];
const LEAVES: usize = 60;

/// Each struct may hold those before it.
fn random_structs(random: &mut Rng) -> String {
    let mut text = String::new();
    for level in 0..3 {
        text += &format!("struct S{level} {{\n");
        for index in 0..random.usize(2..7) {
            let (scalar, size) = SCALARS[random.usize(..SCALARS.len())];
            let order = if random.bool() { "row_major" } else { "column_major" };
            let declared = match random.u8(..5) {
                0 if level > 0 => format!("S{}", random.usize(..level)),
                // DXC 1.9 reads one element of a 16-bit matrix in a structured buffer as if each had 4 bytes.
                1 if size > 2 => format!("{order} {scalar}{}x{}", random.u8(2..5), random.u8(2..5)),
                2 | 3 => format!("{scalar}{}", random.u8(2..5)),
                _ => scalar.to_owned(),
            };
            let lengths = if random.u8(..3) == 0 { format!("[{}]", random.u8(1..4)) } else { String::new() };
            text += &format!("{declared} m{index}{lengths};\n");
        }
        text += "};\n";
    }
    text
}

/// One scalar of a block.
struct Leaf {
    path: String,
    offset: u64,
    size: u64,
}

fn random_leaf(random: &mut Rng, members: &Value) -> Leaf {
    let member = random.choice(members.as_array().unwrap()).unwrap();
    let number = |key: &str| member[key].as_u64().unwrap();
    let mut path = format!(".{}", member["name"].as_str().unwrap());
    let mut offset = number("offset");
    if let Some(length) = member["array"][0]["length"].as_u64() {
        let index = random.u64(..length);
        path += &format!("[{index}]");
        offset += index * number("array_stride");
    }
    if member["members"][0].is_object() {
        let inner = random_leaf(random, &member["members"]);
        return Leaf { path: path + &inner.path, offset: offset + inner.offset, ..inner };
    }
    let name = member["type"].as_str().unwrap().split('[').next().unwrap();
    let size = match name {
        _ if name.starts_with("double") => 8,
        _ if name.starts_with("half") || name.starts_with("uint16") => 2,
        _ => 4,
    };
    if let Some(stride) = member["matrix_stride"].as_u64() {
        let (row, column) = (random.u64(..number("rows")), random.u64(..number("columns")));
        path += &format!("[{row}][{column}]");
        offset += if member["row_major"] == true { row * stride + column * size } else { column * stride + row * size };
    } else if let Some(length) = name.chars().last().unwrap().to_digit(5) {
        let component = random.u64(..u64::from(length));
        path += &format!("[{component}]");
        offset += component * size;
    }
    Leaf { path, offset, size }
}

/// For each value that is taken from a load: the load's operand that says where it reads, and the value's place in it.
fn loads(disassembly: &str, operation: &str, operand: usize) -> Vec<(u64, u64)> {
    let mut place = 0;
    let mut loads = Vec::new();
    for line in disassembly.lines().filter_map(|line| line.split("  ;").next()) {
        if line.contains("call ") && line.contains(operation) {
            place =
                line.split(", ").nth(operand).unwrap().trim_matches(')').strip_prefix("i32 ").unwrap().parse().unwrap();
        } else if line.contains("extractvalue") {
            loads.push((place, line.rsplit(", ").next().unwrap().trim().parse().unwrap()));
        }
    }
    loads
}

/// `operand` of `operation` counts in units of `unit` bytes.
fn check(declaration: &str, operation: &str, operand: usize, unit: u64) {
    for seed in 0..rounds(20) {
        let mut random = Rng::with_seed(seed as u64);
        let structs = random_structs(&mut random);
        let source = |body: &str| {
            format!(
                "{structs}{declaration}\nRWBuffer<float> sink : register(u1);\n[numthreads(1, 1, 1)] void main() {{\n{body}}}"
            )
        };
        let target = "format = 'dxil'\nversion = 6.3\nargs = ['-enable-16bit-types']";
        let project = project(target, "", &source("sink[0] = (float)data[0].m0;"));
        let layout = project.layout("a");
        let leaves =
            Vec::from_iter((0..LEAVES).map(|_| random_leaf(&mut random, &layout["bindings"][0]["block"]["members"])));

        let reads = leaves.iter().enumerate().map(|(i, leaf)| format!("sink[{i}] = (float)data[{i}]{};\n", leaf.path));
        project.write("src/a.hlsl", source(&reads.collect::<String>()));
        let disassembly = String::from_utf8(directly(&project, "a.txt", "-T cs_6_3 -enable-16bit-types")).unwrap();
        let loads = loads(&disassembly, operation, operand);
        assert_eq!(loads.len(), LEAVES, "{disassembly}");
        for (leaf, (place, value)) in leaves.iter().zip(loads) {
            assert_eq!(leaf.offset, place * unit + value * leaf.size, "seed {seed}: data{} of\n{structs}", leaf.path);
        }
    }
}

#[test]
fn in_constant_buffers() {
    check("ConstantBuffer<S2> data[64] : register(b0);", "cbufferLoadLegacy", 2, 16);
}

#[test]
fn in_structured_buffers() {
    check("StructuredBuffer<S2> data : register(t0);", "rawBufferLoad", 3, 1);
}
