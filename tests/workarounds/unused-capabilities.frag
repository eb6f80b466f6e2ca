// upstream: glslc --target-env=vulkan1.3 | spirv-opt -O --trim-capabilities
// lacks: OpCapability (DerivativeControl|ImageQuery|GroupNonUniform|DemoteToHelperInvocation)
// fault: the code has OpCapability
#version 460
#extension GL_EXT_demote_to_helper_invocation : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
layout(binding = 0) uniform sampler2D image;
layout(location = 0) out vec4 colour;
void main() {
    bool isFancy = false;
    colour = gl_FragCoord;
    if (isFancy) {
        colour = dFdxFine(colour) * textureQueryLevels(image);
        colour = subgroupShuffle(colour, 0) + subgroupShuffleUp(colour, 1) + subgroupQuadSwapDiagonal(colour);
        demote;
    }
}
