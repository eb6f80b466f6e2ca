// upstream: glslc | naga wgsl
// target: format = 'wgsl'
// gives: 8 16
// fault: it gives 2
#version 460
layout(std140, binding = 0) readonly buffer Data { int weights[4]; int last; };
layout(binding = 1) buffer Result { int result[64]; };
void main() { result[0] = weights[2]; result[1] = last; }
