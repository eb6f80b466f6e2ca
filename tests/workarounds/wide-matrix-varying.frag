// upstream: glslc | spirv-cross hlsl
// target: format = 'hlsl'
// has: row_major float2x3 basis : TEXCOORD0
// fault: the code lacks
#version 460
layout(location = 0) in mat2x3 basis;
layout(location = 2) in vec3 offset;
layout(location = 0) out vec3 colour;
void main() { colour = basis[1] + offset; }
