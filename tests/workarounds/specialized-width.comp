// upstream: glslc --target-env=vulkan1.1
// target: env = 'vulkan1.1'
// then: spirv-opt --target-env=vulkan1.1
// gives: 0 65535
// fault: Prior to SPIR-V 1.4
#version 460
#include "include/buffers.h"
layout(constant_id = 0) const uint ALL = 0xffffffff;
void main() {
    result[0] = int(uint64_t(ALL) >> 32);
    result[1] = int(uint(uint16_t(ALL)));
}
