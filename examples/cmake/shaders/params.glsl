layout(binding = 2) uniform Params {
    ivec2 step;
    vec3 tint;
} params;
