// upstream: glslc --target-env=vulkan1.2 | spirv-opt -O
// has: Float4EXT
// lacks: OpFunctionCall
// only in: spirv-tools-sys 0.13.3
#version 460
#include "include/buffers.h"
#extension GL_EXT_float_e2m1 : require
vec2 decoded(int bits) { return vec2(unpackFloat2xfe2m1EXT(uint8_t(bits))); }
void main() { result[0] = int(decoded(data[2]).x); }
