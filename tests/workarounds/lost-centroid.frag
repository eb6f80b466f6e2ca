// upstream: glslc | naga wgsl
// target: format = 'wgsl'
// has: @interpolate\(perspective, centroid\)
// has: @interpolate\(perspective, sample\)
// then: naga spirv
// fault: the code lacks @interpolate\(perspective, centroid
#version 460
layout(location = 0) centroid in vec4 tint;
layout(location = 1) sample in vec4 light;
layout(location = 0) out vec4 colour;
void main() { colour = tint * light; }
