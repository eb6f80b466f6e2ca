// upstream: glslc -fauto-bind-uniforms
// shader: auto_bind = true
// shader: optimize = 'none'
// has: Binding 1
// fault: the code lacks Binding 1
#version 450
uniform sampler2D base;
uniform Fog { vec4 fog; };
layout(location = 0) out vec4 colour;
void main() { colour = texture(base, vec2(0.5)); }
