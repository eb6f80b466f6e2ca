#ifndef SCENE_GLSL
#define SCENE_GLSL

const float PI = 3.14159265;

layout(set = 0, binding = 0) uniform Scene {
    vec3 eye;
    float time;
    float aspect;
} scene;

#endif
