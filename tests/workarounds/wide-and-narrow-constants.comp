// upstream: glslc --target-env=vulkan1.2
// gives: 5 5 1 1
// fault: it gives -5
#version 460
#include "include/buffers.h"
void main() {
    result[0] = int(abs(-5l));
    result[1] = int(abs(int16_t(-5)));
    result[2] = int(sign(0x100000000l));
    result[3] = int(sign(0x80000000l));
}
