// upstream: glslc --target-env=vulkan1.2 | spirv-opt --freeze-spec-const --fold-spec-const-op-composite
// shader: constants = { WIDE = [false] }
// gives: 8 16
// fault: it gives 0
#version 460
#include "include/buffers.h"
layout(constant_id = 0) const bool WIDE = false;
void main() {
    result[2] = 0;
    ivec2 tile = WIDE ? ivec2(32, 4) : ivec2(8, 16);
    result[0] = tile.x;
    result[1] = tile.y;
}
