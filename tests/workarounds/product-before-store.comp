// upstream: glslc -O | spirv-cross msl
// target: format = 'msl'
// lacks: (?s)\[2\] = 0;.*\[2\]
// fault: the code has
#version 460
#include "include/buffers.h"
void main() {
    uint high, low;
    umulExtended(uint(result[2]) << 30, uint(data[4]), high, low);
    result[2] = 0;
    result[0] = int(high);
}
