// upstream: glslc | spirv-cross glsl330
// target: format = 'glsl'
// target: version = 330
// then: glslang -G --auto-map-locations -S frag
// fault: 'packHalf2x16' : required extension not requested
#version 460
layout(location = 0) out uint halves;
void main() { halves = packHalf2x16(gl_FragCoord.xy); }
