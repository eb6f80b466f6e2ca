// upstream: glslc --target-env=vulkan1.2 | spirv-opt -O --trim-capabilities
// fault: Using a 16-bit floating point type requires
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(push_constant) uniform Settings { float16_t weights[4]; };
layout(binding = 0) buffer Result { float result; };
void main() { result = float(weights[1]); }
