// upstream: glslc | spirv-cross glsl450
// target: format = 'glsl'
// lacks: textureGrad
// then: glslang -G -S frag
// fault: the code has textureGrad
// glslang accepts that call, though GLSL has no such overload.
#version 460
#extension GL_EXT_texture_shadow_lod : require
layout(binding = 0) uniform samplerCubeArrayShadow shadows;
layout(location = 0) out float light;
void main() { light = textureLod(shadows, gl_FragCoord, 0.5, 0.0); }
