// upstream: wesl | naga spirv
// gives: 3
// fault: unexpected token `{`
@group(0) @binding(1) var<storage, read_write> result: array<i32, 64>;
@if(true) {
    const first = 1;
    const second = 2;
}
@compute @workgroup_size(1) fn main() { result[0] = first + second; }
