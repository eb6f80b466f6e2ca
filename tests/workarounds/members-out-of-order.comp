// upstream: glslc | spirv-cross glsl450
// target: format = 'glsl'
// then: glslc -fshader-stage=compute
// lacks: (?s)offset = 16.*offset = 0
// gives: 4 0
// fault: the code has
#version 460
layout(binding = 0) readonly buffer Data { layout(offset = 16) int second; layout(offset = 0) int first; };
layout(binding = 1) buffer Result { int result[]; };
void main() { result[0] = second; result[1] = first; }
