// upstream: glslc -O | naga wgsl
// target: format = 'wgsl'
// gives: 5 -1
// fault: it gives -1 -1
#version 460
#include "include/buffers.h"
int find(int choice, int turns) {
    for (int i = 0; i < turns; i++) {
        switch (choice) {
        case 2: if (turns > 1) return 5;
        }
    }
    return -1;
}
void main() {
    int turns = data[3], count = data[2];
    for (int j = 0; j < count; j++) result[j] = find(2 + j, turns);
}
