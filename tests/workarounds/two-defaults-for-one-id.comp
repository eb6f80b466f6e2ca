// upstream: glslc | spirv-cross glsl450
// target: format = 'glsl'
// has: #define SPIRV_CROSS_CONSTANT_ID_0 64u
// lacks: #define SPIRV_CROSS_CONSTANT_ID_0 1u
// fault: the code has #define
#version 460
#include "include/buffers.h"
layout(local_size_x_id = 0) in;
layout(constant_id = 0) const uint THREADS = 64;
void main() { result[gl_LocalInvocationIndex] = int(THREADS); }
