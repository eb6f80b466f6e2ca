// upstream: naga spirv | spirv-opt -O
// gives: 7 8 9
// fault: it gives
@group(0) @binding(0) var<storage> data: array<i32, 64>;
@group(0) @binding(1) var<storage, read_write> result: array<i32, 64>;
@compute @workgroup_size(1) fn main() {
    var bits: vec2<i32>;
    bits.x = 5;
    let more = bits | vec2(2, 8);
    let shifted = vec2(1, 9) << vec2<u32>(bits);
    result[0] = more[data[0]];
    result[1] = more[data[1]];
    result[2] = shifted[data[1]];
}
