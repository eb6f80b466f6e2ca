// upstream: glslc --target-env=vulkan1.2
// gives: 4
// fault: has not been defined
#version 460
#include "include/buffers.h"
layout(constant_id = 0) const bool WIDE = true;
layout(constant_id = 1) const int BIAS = 3;
const int SIZE = (WIDE && BIAS + 1 < 5 ? 3 : 2) + 1;
void main() { result[0] = SIZE; }
