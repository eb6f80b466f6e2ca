// upstream: glslang --target-env vulkan1.2 -gVS | spirv-opt -O
// target: debug = true
// has: = OpExtInst %void %\w+ DebugLocalVariable
// fault: DebugDeclare: expected operand Variable must be a result id of OpVariable
#version 460
layout(binding = 0) buffer Data { int data[]; };
void put(const int pair[2], const int index) { data[index] = pair[index & 1]; }
void main() {
    int pair[2] = { data[0], data[1] };
    put(pair, data[2]);
}
