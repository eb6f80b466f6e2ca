#ifndef TONEMAP_GLSL
#define TONEMAP_GLSL

vec3 tonemap(vec3 color) {
#if defined(TONEMAP_ACES)
    // Narkowicz's fit of the ACES curve.
    return clamp(color * (2.51 * color + 0.03) / (color * (2.43 * color + 0.59) + 0.14), 0.0, 1.0);
#elif defined(TONEMAP_REINHARD)
    return color / (1.0 + color);
#else
    return color;
#endif
}

#endif
