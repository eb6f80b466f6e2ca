// upstream: glslc | spirv-cross hlsl
// target: format = 'hlsl'
// then: glslc -x hlsl -fshader-stage=geometry
// fault: 'gl_in' : undeclared identifier
#version 460
layout(points) in;
layout(points, max_vertices = 1) out;
void main() {
    gl_Position = gl_in[0].gl_Position;
    EmitVertex();
}
