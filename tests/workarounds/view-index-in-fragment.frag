// upstream: glslc --target-env=vulkan1.1 | spirv-cross essl310 views=2
// target: format = 'essl'
// target: views = 2
// then: glslang -G --auto-map-locations -S frag
// fault: OVR_multiview2 can only be used with Vertex shaders
#version 460
#extension GL_EXT_multiview : require
layout(location = 0) out vec4 colour;
void main() { colour = vec4(gl_ViewIndex); }
