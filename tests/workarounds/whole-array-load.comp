// upstream: glslc --target-env=vulkan1.2 | spirv-opt -O
// lacks: OpLoad %_arr
// gives: 6
// only in: spirv-tools-sys 0.13.3
#version 460
layout(binding = 0) readonly buffer Data { int data[4]; };
layout(binding = 1) buffer Result { int result; };
void main() {
    const int copy[4] = data;
    result = copy[0] + copy[1] + copy[2] + copy[3];
}
