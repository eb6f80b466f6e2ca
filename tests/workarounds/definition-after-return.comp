// upstream: glslang --target-env vulkan1.2 -gVS | spirv-opt -O
// target: debug = true
// has: = OpExtInst %void %\w+ DebugFunctionDefinition
// only in: spirv-tools-sys 0.13.3
#version 460
layout(binding = 0) buffer Data { int data[]; };
void main() {
    if (data[0] > 0) return;
    data[1] = 1;
}
