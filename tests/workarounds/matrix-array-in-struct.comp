// upstream: glslc | spirv-cross hlsl
// target: format = 'hlsl'
// lacks: row_major
// fault: the code has
#version 460
struct Light { mat2x4 cascades[3]; };
layout(binding = 0) uniform Given { Light light; uint chosen; };
layout(binding = 1) buffer Result { vec4 result; };
void main() {
    mat2x4 own[3] = light.cascades;
    own[chosen][0] = result;
    Light copy = Light(own);
    copy.cascades[chosen + 1][1] = result;
    result = copy.cascades[chosen / 2][0];
}
