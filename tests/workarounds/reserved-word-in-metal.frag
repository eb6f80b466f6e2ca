// upstream: glslc | spirv-cross msl
// target: format = 'msl'
// target: optimize = 'none'
// lacks: float4 operator\b
// fault: the code has float4 operator
#version 460
layout(location = 0) out vec4 colour;
void main() {
    vec4 operator = gl_FragCoord;
    colour = operator * operator;
}
