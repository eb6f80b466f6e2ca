// upstream: glslc | naga wgsl
// target: format = 'wgsl'
// has: override COUNT
// gives: 4
// fault: UnsupportedInstruction(Type, SpecConstantOp)
#version 460
#include "include/buffers.h"
layout(constant_id = 0) const int COUNT = 3;
void main() { result[0] = COUNT + data[0] + (COUNT - 2); }
