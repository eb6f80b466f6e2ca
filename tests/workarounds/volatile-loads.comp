// upstream: glslc --target-env=vulkan1.2 | spirv-opt -O
// has: OpLoopMerge
// has: (?s)(OpLoad.*){3}
// fault: the code lacks
#version 460
#include "include/buffers.h"
layout(binding = 2) readonly coherent volatile buffer Signal { int flag; };
void main() {
    while (flag == 0) {}
    result[0] = flag;
    barrier();
    result[1] = flag;
}
