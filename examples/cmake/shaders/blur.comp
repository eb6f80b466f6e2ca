#version 450
#include "params.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rgba8) readonly uniform image2D source;
layout(binding = 1, rgba8) writeonly uniform image2D blurred;

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
    vec4 sum = vec4(0);
    for (int tap = -TAPS / 2; tap <= TAPS / 2; tap++) {
        sum += imageLoad(source, texel + tap * params.step);
    }
    imageStore(blurred, texel, vec4(params.tint, 1) * sum / TAPS);
}
