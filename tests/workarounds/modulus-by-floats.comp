// upstream: glslc | naga wgsl
// target: format = 'wgsl'
// gives: 63 2
// fault: it gives -1
#version 460
#include "include/buffers.h"
void main() {
    result[0] = (123456764 + data[3]) % (data[8] * data[8]);
    result[1] = data[8] % data[3];
}
