// upstream: glslc | spirv-cross hlsl
// target: format = 'hlsl'
// then: glslc -x hlsl -fshader-stage=compute
// fault: redefinition
#version 460
layout(binding = 0) buffer Values { float values[]; };
void main() { values[0] = asinh(values[1]++); }
