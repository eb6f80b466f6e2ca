// upstream: glslc --target-env=vulkan1.2 | spirv-opt -O
// gives: 2
// only in: spirv-tools-sys 0.13.3
#version 460
#include "include/buffers.h"
void main() {
    float16_t four = 4.0hf, root = 1.0hf;
    if (data[1] > 0) root = sqrt(four);
    result[0] = int(root);
}
