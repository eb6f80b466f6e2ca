// upstream: glslc | spirv-cross glsl450
// target: format = 'glsl'
// then: glslc -fshader-stage=compute
// fault: spvWorkaroundRowMajor
#version 460
layout(binding = 0) uniform Data { layout(row_major) mat4 first; mat4 others[2]; int which; };
layout(binding = 1) buffer Result { mat4 result; mat4 copies[2]; };
void main() { copies = others; mat4 all[2] = others; all[which] = first; result = all[1]; }
