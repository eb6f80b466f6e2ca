// upstream: glslc -O | spirv-cross hlsl
// target: format = 'hlsl'
// then: glslc -x hlsl -fshader-stage=compute
// gives: 5
// fault: it gives 1
#version 460
#include "include/buffers.h"
void main() {
    result[4] = data[4];
    int inserted = bitfieldInsert(result[4], data[1], 0, 1);
    result[4] = 0;
    result[0] = inserted;
}
