// upstream: naga spirv
// target: optimize = 'none'
// fault: VUID-StandaloneSpirv-None-10684
@group(0) @binding(0) var<storage, read_write> value: u32;
var<workgroup> tile: array<u32, 4>;
@compute @workgroup_size(1) fn main() {
    tile[value] = 1;
    value = tile[1];
}
