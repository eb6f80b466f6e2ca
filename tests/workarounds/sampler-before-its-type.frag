// upstream: glslc | spirv-opt --split-combined-image-sampler
// target: format = 'wgsl'
// fault: has not been defined
#version 460
layout(binding = 0) uniform sampler2D combined;
layout(binding = 1) uniform texture2D separate;
layout(binding = 2) uniform sampler nearest;
layout(location = 0) out vec4 colour;
void main() { colour = texture(combined, vec2(0.5)) + texture(sampler2D(separate, nearest), vec2(0.5)); }
