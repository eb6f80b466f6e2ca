// upstream: naga spirv
// fault: the `subgroups` enable-extension is not yet supported
enable subgroups;
@group(0) @binding(0) var<storage, read_write> total: u32;
@compute @workgroup_size(1) fn main() { total = subgroupAdd(total); }
