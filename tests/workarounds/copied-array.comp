// upstream: glslc --target-env=vulkan1.2 | spirv-opt -O
// gives: 0
// fault: it gives 9
#version 460
#include "include/buffers.h"
layout(binding = 1) buffer View { int words[8]; } view;
void main() {
    int copy[8] = view.words;
    result[1] = 9;
    result[0] = copy[data[1]];
}
