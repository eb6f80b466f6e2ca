// upstream: glslc | naga wgsl
// target: format = 'wgsl'
// gives: -1 -1
// fault: it gives
#version 460
#include "include/buffers.h"
void main() {
    result[0] = int(float(findMSB(uint(data[0]))));
    result[1] = int(float(findLSB(uint(data[0]))));
}
