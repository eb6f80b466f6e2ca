// upstream: glslc | naga wgsl
// target: format = 'wgsl'
// gives: 0 1 0 0 4 5 0 0 8 9
// fault: InvalidStoreTypes
#version 460
layout(binding = 0, row_major) readonly buffer Data { mat4x3 given; };
layout(binding = 1, row_major) buffer Result { mat4x3 written; };
void main() {
    written[0] = given[0];
    written[1] = given[1];
}
