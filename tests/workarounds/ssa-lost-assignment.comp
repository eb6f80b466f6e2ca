// upstream: glslc --target-env=vulkan1.2 | spirv-opt --ssa-rewrite
// gives: 9
// fault: it gives 0
#version 460
#include "include/buffers.h"
void main() {
    int best = 0;
    for (int n = 0; n < data[2]; n++) {
        if (n == data[7]) continue;
        if (n == data[8]) break;
        best = 0;
        for (int k = 0; k < 2; k++) result[1]++;
        best += data[9];
    }
    result[0] = best;
}
