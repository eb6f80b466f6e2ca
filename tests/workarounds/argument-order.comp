// upstream: glslc --target-env=vulkan1.2
// gives: 12 15
// fault: it gives 22 55
#version 460
#include "include/buffers.h"
int seed;
int next() { return seed = 5; }
int digits(int tens, int ones) { return tens * 10 + ones; }
void main() {
    int i = data[1];
    result[0] = digits(i, ++i);
    seed = data[1];
    result[1] = digits(seed, next());
}
