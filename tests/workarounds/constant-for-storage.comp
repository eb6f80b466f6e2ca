// upstream: glslc --target-env=vulkan1.2
// gives: 16896
// fault: it gives
// Those are the bits of 3.0 as a half. What glslang gives depends on memory that nothing wrote.
#version 460
#extension GL_EXT_shader_16bit_storage : require
layout(binding = 1) buffer Result { float16_t result; };
void main() { result = float16_t(3); }
