// upstream: glslc --target-env=vulkan1.2 | spirv-opt -O
// has: (?s)(OpDecorate \S+ NoContraction.*){4}
// has: (?s)(OpDecorate \S+ NonUniform.*){12}
// only in: spirv-tools-sys 0.13.3
#version 460
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) uniform sampler2D layers[];
layout(location = 0) flat in uvec4 ids;
layout(location = 0) out vec4 colour;
void main() {
    colour = vec4(0);
    [[unroll]] for (int n = 0; n < 4; n++) {
        precise vec4 scaled = texture(layers[nonuniformEXT(ids[n])], vec2(0)) * 3.0;
        colour += scaled;
    }
}
