// upstream: glslc --target-env=vulkan1.2 | spirv-opt -O
// gives: 7
// fault: it gives 0
#version 460
#include "include/buffers.h"
layout(constant_id = 0) const int N = 2;
layout(binding = 1) buffer Vectors { ivec4 vectors[]; };
void main() {
    ivec4 rows[N];
    ivec4 row = vectors[1];
    row.x = 7;
    rows[0] = row;
    if (data[1] > 0) rows[1] = vectors[2];
    vectors[0] = rows[0];
}
