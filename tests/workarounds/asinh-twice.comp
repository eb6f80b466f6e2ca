// upstream: glslc | spirv-cross hlsl temporaries
// target: format = 'hlsl'
// then: glslc -x hlsl -fshader-stage=compute
// fault: redefinition
#version 460
#include "include/buffers.h"
void main() {
    // For this one, every result needs a temporary.
    result[0] = bitfieldInsert(data[1], data[2], 4, 4);
    result[1] = int(asinh(float(data[20])));
}
