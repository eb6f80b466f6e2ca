#version 450

#include "brdf.glsl"
#include "tonemap.glsl"
#if SHADOWS
#include "shadows.glsl"
#endif

const vec3 AMBIENT = vec3(0.03, 0.04, 0.06);

layout(set = 1, binding = 0) uniform Material {
    vec3 albedo;
    float roughness;
    float metallic;
} material;
layout(set = 1, binding = 1) uniform sampler2D albedo_map;
layout(set = 1, binding = 2) uniform sampler2D normal_map;

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
#ifdef NORMAL_MAP
layout(location = 3) in vec3 tangent;
#endif
layout(location = 0) out vec4 color;

Surface surface_here() {
    Surface surface = Surface(position, normalize(normal), material.albedo, material.roughness, material.metallic);
#ifdef ALBEDO_MAP
    surface.albedo *= texture(albedo_map, uv).rgb;
#endif
#ifdef NORMAL_MAP
    vec3 along = normalize(tangent);
    vec3 bump = texture(normal_map, uv).xyz * 2.0 - 1.0;
    surface.normal = normalize(mat3(along, cross(surface.normal, along), surface.normal) * bump);
#endif
    return surface;
}

void main() {
    Surface surface = surface_here();
    vec3 to_eye = normalize(scene.eye - position);
    vec3 light = AMBIENT * surface.albedo;
    for (int index = 0; index < LIGHTS; index++) {
        float angle = 0.8 + 0.5 * scene.time + 2.0 * PI * float(index) / float(LIGHTS);
        float strength = 3.0 / float(1 + index);
#if SHADOWS
        strength *= index == 0 ? sunlight(position) : 1.0;
#endif
        light += strength * reflectance(surface, normalize(vec3(cos(angle), sin(angle), 0.8)), to_eye);
    }
#ifdef FOG
    light = mix(vec3(0.5), light, exp(-0.1 * distance(scene.eye, position)));
#endif
    color = vec4(tonemap(light), 1.0);
}
