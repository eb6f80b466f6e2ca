// upstream: glslc | spirv-cross hlsl
// target: format = 'hlsl'
// then: glslc -x hlsl -fshader-stage=compute
// fault: 'umulExtended' : no matching overloaded function
#version 460
#include "include/buffers.h"
void main() {
    uint high, low, carry, borrow;
    umulExtended(uint(-data[1]), uint(data[8]), high, low);
    result[0] = int(high);
    result[1] = int(uaddCarry(low, 9, carry));
    result[2] = int(usubBorrow(carry, 2, borrow));
    result[3] = int(borrow);
    imulExtended(-data[2], data[3], result[4], result[5]);
}
