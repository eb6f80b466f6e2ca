// upstream: glslc | naga wgsl
// target: format = 'wgsl'
// gives: 1 0 1 1 2 12
// fault: Unsupported
#version 460
#include "include/buffers.h"
void main() {
    float infinity = intBitsToFloat(0x7f800000 + data[0]);
    uint carry, high, low;
    result[0] = int(isinf(infinity));
    result[1] = int(isnan(infinity));
    result[2] = int(uaddCarry(~0u, uint(data[2]), carry));
    result[3] = int(carry);
    umulExtended(0x80000000u, uint(data[4]), high, low);
    result[4] = int(high + low);
    result[5] = int(outerProduct(vec2(data[2], data[3]), vec2(data[4], data[5]))[0][1]);
}
