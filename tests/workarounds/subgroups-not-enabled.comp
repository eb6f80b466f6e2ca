// upstream: glslc --target-env=vulkan1.1 | naga wgsl
// target: format = 'wgsl'
// has: enable subgroups;
// fault: the code lacks enable subgroups
#version 460
#include "include/buffers.h"
#extension GL_KHR_shader_subgroup_arithmetic : require
void main() { result[0] = subgroupAdd(data[1]); }
