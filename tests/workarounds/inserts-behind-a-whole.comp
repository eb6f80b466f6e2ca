// upstream: glslc --target-env=vulkan1.2 | spirv-opt -O
// gives: 5 9
// fault: it gives
#version 460
#include "include/buffers.h"
layout(constant_id = 0) const int N = 2;
void main() {
    ivec2 corners[N];
    corners[0].x = data[4];
    corners[0] = data[5] + ivec2(0, 1);
    corners[0].y = data[9];
    ivec2 corner = corners[0];
    result[0] = corner[data[0]];
    result[1] = corner[data[1]];
}
