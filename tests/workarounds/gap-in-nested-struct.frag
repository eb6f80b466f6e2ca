// upstream: glslc | spirv-cross hlsl
// target: format = 'hlsl'
// has: float radius;\s+\w+ \w+;\s+float2 centre;
// then: glslc -x hlsl -fshader-stage=fragment
// fault: cannot be expressed with either HLSL packing layout or packoffset
#version 460
struct Circle { float radius; vec2 centre; };
layout(binding = 0) uniform Scene { Circle circle; };
layout(location = 0) out vec4 colour;
void main() { colour = vec4(circle.radius, circle.centre, 1.0); }
