// upstream: glslc --target-env=vulkan1.2 | spirv-opt -O
// gives: -4
// fault: it gives
#version 460
#include "include/buffers.h"
#extension GL_EXT_spirv_intrinsics : require
// This is OpConvertSToF.
spirv_instruction(id = 111) float from_signed(uint bits);
void main() { result[0] = int(from_signed(0xfffffffcu)); }
