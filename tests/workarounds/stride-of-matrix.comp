// upstream: glslc | spirv-cross glsl450
// target: format = 'glsl'
// then: glslc -fshader-stage=compute
// gives: 4
// fault: it gives 2
#version 460
layout(binding = 0, std140) readonly buffer Data { mat2 table; };
layout(binding = 1) buffer Result { int result[]; };
void main() { result[0] = floatBitsToInt(table[1][0]); }
