// upstream: glslc --target-env=vulkan1.2 | spirv-opt -O
// gives: 10 5
// fault: it gives
#version 460
#include "include/buffers.h"
void main() {
    int i = 0, sum = 0;
    [[unroll]] while (i++ < 4) sum += i;
    result[0] = sum;
    result[1] = i;
}
