// upstream: glslc --target-env=vulkan1.2 | spirv-opt --freeze-spec-const --fold-spec-const-op-composite
// shader: constants = { SIZE = [8] }
// gives: 8 4
// fault: has not been defined
#version 460
#include "include/buffers.h"
layout(constant_id = 0) const uint SIZE = 8;
void main() {
    ivec2 corner = ivec2(uvec2(SIZE, 4)) * data[1];
    for (int y = 0; y < 4; y++) result[y] = corner[y & 1];
}
