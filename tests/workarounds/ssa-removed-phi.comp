// upstream: glslc --target-env=vulkan1.2 | spirv-opt -O
// shader: debug = true
// gives: 2 3
// fault: it crashes
#version 460
#include "include/buffers.h"
struct Pair { int first, second; };
struct Nest { ivec2 xy; Pair pair; };
layout(constant_id = 0) const bool EARLY = false;
int f(int a, inout Pair pair) {
    Nest nest;
    nest.pair = pair;
    int n = 0;
    [[unroll]] do {
        n++;
        [[unroll]] for (int k = 0; k < 3; k++) a = data[1];
        switch (a & 3) {
        case 0:
            if (EARLY) return n;
            break;
        default:
            [[unroll]] for (int k = -2; k <= 1; k += 2) nest.pair = pair;
        }
    } while (n < 3);
    if (pair == Pair(a, pair.second)) {
        int m = 0;
        do { m++; pair = nest.pair; } while (m < 3 && true);
    }
    return nest.pair.first + nest.pair.second;
}
void main() {
    Pair pair = Pair(2, data[3]);
    result[2] = f(data[1], pair);
    result[0] = pair.first;
    result[1] = pair.second;
}
