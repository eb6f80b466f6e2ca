// upstream: glslc | spirv-cross hlsl
// target: format = 'hlsl'
// then: glslc -x hlsl -fshader-stage=compute
// fault: unknown variable
#version 460
#include "include/buffers.h"
#extension GL_KHR_memory_scope_semantics : require
shared int flag;
void main() {
    if (data[1] > 0) atomicStore(flag, 1, gl_ScopeWorkgroup, 0, 0);
    atomicStore(flag, 2, gl_ScopeWorkgroup, 0, 0);
    result[0] = flag;
}
