// upstream: glslc | naga wgsl
// target: format = 'wgsl'
// gives: 7
// fault: UnsupportedInstruction(Type, SpecConstantOp)
#version 460
#include "include/buffers.h"
layout(constant_id = 0) const int PAIRS = 3;
void main() {
    int values[PAIRS * 2];
    values[data[5]] = 7;
    result[0] = values[data[2] + 3];
}
