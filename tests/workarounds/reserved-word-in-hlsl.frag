// upstream: glslc | spirv-cross hlsl
// target: format = 'hlsl'
// target: optimize = 'none'
// then: glslc -x hlsl -fshader-stage=fragment
// fault: 'lerp' : can't use function syntax on variable
#version 460
layout(location = 0) out vec4 colour;
void main() {
    vec4 lerp = gl_FragCoord;
    colour = mix(lerp, lerp.wzyx, 0.5);
}
