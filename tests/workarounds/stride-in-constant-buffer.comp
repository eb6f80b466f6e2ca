// upstream: glslc | spirv-cross hlsl
// target: format = 'hlsl'
// lacks: float2x2 \w+ : packoffset
// fault: the code has
#version 460
layout(push_constant) uniform Push { mat2 table; };
layout(binding = 1) buffer Result { float result; };
void main() { result = table[1][0]; }
