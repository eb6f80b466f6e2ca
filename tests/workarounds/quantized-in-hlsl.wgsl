// upstream: naga spirv | spirv-cross hlsl
// target: format = 'hlsl'
// then: glslc -x hlsl -fshader-stage=compute
// fault: 'vec2' : no matching overloaded function
@group(0) @binding(0) var<storage, read_write> values: array<vec3f>;
@compute @workgroup_size(1) fn main() {
    values[0] = quantizeToF16(values[1]);
    values[2].x = quantizeToF16(values[3].x);
}
