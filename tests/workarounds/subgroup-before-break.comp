// upstream: glslc --target-env=vulkan1.2 | spirv-opt -O
// has: OpGroupNonUniformIAdd.*\n.*\n.*\n *OpBranch
// fault: the code lacks
#version 460
#include "include/buffers.h"
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 8) in;
void main() {
    int own = data[gl_LocalInvocationIndex];
    for (;;) {
        if (own == subgroupBroadcastFirst(own)) {
            result[own] = subgroupAdd(1);
            break;
        }
    }
}
