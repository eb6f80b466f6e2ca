// upstream: glslc | spirv-cross essl310
// target: format = 'essl'
// has: #extension GL_EXT_blend_func_extended
// fault: the code lacks #extension GL_EXT_blend_func_extended
// glslang does not ask for the extension, so it cannot be the judge.
#version 460
layout(location = 0, index = 0) out vec4 colour;
layout(location = 0, index = 1) out vec4 weight;
void main() {
    colour = vec4(1.0);
    weight = vec4(0.5);
}
