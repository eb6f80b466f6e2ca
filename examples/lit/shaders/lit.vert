#version 450
// A sphere of GRID x GRID quads, made from the vertex index alone.

#include "scene.glsl"

const int GRID = 48;
const ivec2 CORNERS[6] = ivec2[](ivec2(0, 0), ivec2(1, 0), ivec2(0, 1), ivec2(1, 0), ivec2(1, 1), ivec2(0, 1));

layout(location = 0) out vec3 position;
layout(location = 1) out vec3 normal;
layout(location = 2) out vec2 uv;
#ifdef NORMAL_MAP
layout(location = 3) out vec3 tangent;
#endif

void main() {
    int quad = gl_VertexIndex / 6;
    uv = vec2(ivec2(quad % GRID, quad / GRID) + CORNERS[gl_VertexIndex % 6]) / float(GRID);
    float around = 2.0 * PI * uv.x;
    float down = PI * uv.y;
    normal = vec3(sin(down) * cos(around), cos(down), sin(down) * sin(around));
    position = normal;
#ifdef NORMAL_MAP
    tangent = vec3(-sin(around), 0.0, cos(around));
#endif
#ifdef WIND
    position.x += 0.1 * sin(3.0 * position.y + 2.0 * scene.time);
#endif

    vec3 view = position - scene.eye;
    gl_Position = vec4(2.2 * view.x / scene.aspect, 2.2 * view.y, -view.z - 0.1, -view.z);
}
