// upstream: glslc | naga wgsl
// target: format = 'wgsl'
// gives: 2 25 4 75
// fault: MissingSpecialType
#version 460
#include "include/buffers.h"
void main() {
    float whole;
    int power;
    result[1] = int(modf(data[9] / 4.0, whole) * 100);
    result[0] = int(whole);
    result[3] = int(frexp(float(data[12]), power) * 100);
    result[2] = power;
}
