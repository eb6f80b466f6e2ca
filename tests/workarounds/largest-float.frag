// upstream: glslc | naga wgsl
// target: format = 'wgsl'
// lacks: 340282350{31}f
// then: naga spirv
// fault: the code has 340282350
#version 460
layout(location = 0) out vec4 colour;
void main() { colour = min(gl_FragCoord, 3.402823466e38); }
