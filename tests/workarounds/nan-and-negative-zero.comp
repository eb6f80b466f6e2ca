// upstream: glslc --target-env=vulkan1.2
// gives: 0 0 -8388608
// fault: it gives
#version 460
#include "include/buffers.h"
void main() {
    const float nan = 0.0 / 0.0;
    result[0] = int(nan <= 1.0);
    result[1] = int(nan >= 1.0);
    result[2] = floatBitsToInt(1.0 / -0.0);
}
