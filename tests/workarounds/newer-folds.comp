// upstream: glslc --target-env=vulkan1.2 | spirv-opt -O
// lacks: OpBitcast|OpIAdd
// gives: 3 4
// only in: spirv-tools-sys 0.13.3
#version 460
#include "include/buffers.h"
void main() {
    result[0] = int(uint(data[3]));
    result[1] = (data[1] > 0 ? 1 : 2) + 3;
}
