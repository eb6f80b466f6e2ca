#ifndef SHADOWS_GLSL
#define SHADOWS_GLSL

layout(set = 0, binding = 1) uniform Sun {
    mat4 world_to_shadow;
} sun;
layout(set = 0, binding = 2) uniform sampler2DShadow shadow_map;

#ifdef QUALITY_HIGH
#define SHADOW_RADIUS 2
#else
#define SHADOW_RADIUS 1
#endif

float sunlight(vec3 position) {
    vec3 at = (sun.world_to_shadow * vec4(position, 1.0)).xyz;
    vec2 texel = 1.0 / vec2(textureSize(shadow_map, 0));
    float lit = 0.0;
    for (int y = -SHADOW_RADIUS; y <= SHADOW_RADIUS; y++) {
        for (int x = -SHADOW_RADIUS; x <= SHADOW_RADIUS; x++) {
            lit += texture(shadow_map, vec3(at.xy + vec2(x, y) * texel, at.z));
        }
    }
    return lit / float((2 * SHADOW_RADIUS + 1) * (2 * SHADOW_RADIUS + 1));
}

#endif
