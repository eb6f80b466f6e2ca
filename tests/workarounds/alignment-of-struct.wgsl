// upstream: naga spirv
// gives: 8
// fault: it gives 1
struct Inner { @align(32) value: i32 }
struct Outer { first: i32, inner: Inner }
@group(0) @binding(0) var<storage> data: Outer;
@group(0) @binding(1) var<storage, read_write> result: array<i32, 64>;
@compute @workgroup_size(1) fn main() { result[0] = data.inner.value; }
