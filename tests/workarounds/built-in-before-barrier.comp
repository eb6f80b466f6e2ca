// upstream: glslc | naga wgsl
// target: format = 'wgsl'
// lacks: var<private> gl_WorkGroupID
// gives: 1
// fault: the code has var<private> gl_WorkGroupID
#version 460
#include "include/buffers.h"
void main() {
    if (gl_WorkGroupID.x == 0) {
        barrier();
        result[0] = data[1];
    }
}
