// upstream: glslc --target-env=vulkan1.2 | spirv-opt -O
// gives: -1
// fault: it gives 1
#version 460
#include "include/buffers.h"
void main() {
    int least = data[1] << 31;
    result[0] = -(least / int(0x80000000));
}
