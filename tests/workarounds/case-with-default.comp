// upstream: glslc | naga wgsl
// target: format = 'wgsl'
// gives: 7 5 5
// fault: it gives 7 7 5
#version 460
#include "include/buffers.h"
void main() {
    for (int i = 0; i < data[3]; i++) {
        switch (i) {
        case 1: default: result[i] = 5; break;
        case 0: result[i] = 7; break;
        }
    }
}
