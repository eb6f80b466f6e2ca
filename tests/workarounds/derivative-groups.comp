// upstream: glslc | spirv-cross glsl450
// target: format = 'glsl'
// then: glslang -G --auto-map-locations -S comp
// fault: 'dFdx' : required extension not requested
#version 460
#extension GL_NV_compute_shader_derivatives : require
layout(local_size_x = 2, local_size_y = 2) in;
layout(derivative_group_quadsNV) in;
layout(binding = 0) buffer Heights { float heights[]; };
void main() { heights[0] = dFdx(heights[gl_LocalInvocationIndex]); }
