// Each word of `data` is its own index.
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) readonly buffer Data { int data[64]; };
layout(binding = 1) buffer Result { int result[64]; };
