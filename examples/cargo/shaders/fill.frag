#version 450

layout(binding = 1) uniform Paint {
    float opacity;
    vec3 colour;
} paint;
layout(location = 0) out vec4 result;

void main() {
    result = vec4(paint.colour, paint.opacity);
#ifdef GAMMA
    result.rgb = pow(result.rgb, vec3(1 / 2.2));
#endif
}
