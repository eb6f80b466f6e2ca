// upstream: glslc --target-env=vulkan1.2 | spirv-opt -O
// gives: -3 2
// fault: high-order bits
#version 460
#include "include/buffers.h"
void main() {
    result[0] = int(-float16_t(data[6]) / 2.0hf);
    float16_t low = 1.0hf, high = 3.0hf;
    result[1] = int(mix(low, high, 0.5hf));
}
