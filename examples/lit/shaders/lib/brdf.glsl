#ifndef BRDF_GLSL
#define BRDF_GLSL

#include "scene.glsl"

struct Surface {
    vec3 position;
    vec3 normal;
    vec3 albedo;
    float roughness;
    float metallic;
};

vec3 fresnel(vec3 at_normal, float cosine) {
    return mix(at_normal, vec3(1.0), pow(1.0 - cosine, 5.0));
}

float ggx(float n_dot_h, float alpha) {
    float spread = n_dot_h * n_dot_h * (alpha * alpha - 1.0) + 1.0;
    return alpha * alpha / (PI * spread * spread);
}

float visibility(float n_dot_l, float n_dot_v, float alpha) {
#ifdef QUALITY_HIGH
    float squared = alpha * alpha;
    float from_light = n_dot_v * sqrt(mix(n_dot_l * n_dot_l, 1.0, squared));
    float from_eye = n_dot_l * sqrt(mix(n_dot_v * n_dot_v, 1.0, squared));
    return 0.5 / max(from_light + from_eye, 1e-4);
#else
    return 0.25;
#endif
}

// The light that reaches the eye, for each unit that arrives from `to_light`.
vec3 reflectance(Surface surface, vec3 to_light, vec3 to_eye) {
    float n_dot_l = max(dot(surface.normal, to_light), 0.0);
    vec3 diffuse = surface.albedo * (1.0 - surface.metallic) / PI;
#ifdef QUALITY_LOW
    return diffuse * n_dot_l;
#else
    vec3 halfway = normalize(to_light + to_eye);
    float alpha = surface.roughness * surface.roughness;
    float lobe = ggx(max(dot(surface.normal, halfway), 0.0), alpha)
        * visibility(n_dot_l, max(dot(surface.normal, to_eye), 0.0), alpha);
    vec3 tint = fresnel(mix(vec3(0.04), surface.albedo, surface.metallic), max(dot(halfway, to_eye), 0.0));
    return (diffuse + lobe * tint) * n_dot_l;
#endif
}

#endif
