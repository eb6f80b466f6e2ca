// upstream: glslc | naga wgsl
// target: format = 'wgsl'
// refused with: a `default` falls through
// gives: 101
// fault: it gives 100
#version 460
#include "include/buffers.h"
void main() {
    switch (data[0]) {
    default: result[0] += 100;
    case 1: result[0] += 1; break;
    case 2: result[0] += 10;
    }
}
