// upstream: glslc --target-env=vulkan1.1 | spirv-cross essl310 views=2
// target: format = 'essl'
// target: views = 2
// then: glslang -G -S vert
// fault: wrong operand types
#version 460
#extension GL_EXT_multiview : require
layout(location = 0) flat out int layer;
void main() { layer = gl_ViewIndex + 1; }
