// upstream: glslc --target-env=vulkan1.2 | spirv-opt -O
// gives: 1006632960 -16744193
// only in: spirv-tools-sys 0.13.3
#version 460
#include "include/buffers.h"
void main() {
    result[0] = int(packFloat2x16(f16vec2(0.0, 1.0)));
    result[1] = int(pack32(u8vec4(255, 128, 0, 255)));
}
