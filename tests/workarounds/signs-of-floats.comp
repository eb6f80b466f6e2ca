// upstream: glslc | spirv-cross hlsl
// target: format = 'hlsl'
// has: float\(int\(sign
// has: abs\(.*\) \* sign
// fault: the code lacks
#version 460
#include "include/buffers.h"
void main() {
    int power;
    result[0] = int(sign(-float(data[3])) / sign(float(data[2])) * 5);
    result[1] = int(frexp(-float(data[12]), power) * 100);
}
