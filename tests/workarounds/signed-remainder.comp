// upstream: glslc --target-env=vulkan1.2 | spirv-opt -O
// gives: 0
// fault: it gives -3
#version 460
#include "include/buffers.h"
void main() {
    int six = 6, divisor = -3;
    result[0] = six % divisor;
}
