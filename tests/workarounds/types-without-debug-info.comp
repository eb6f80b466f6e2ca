// upstream: glslang --target-env vulkan1.3 -gVS
// target: debug = true
// target: env = 'vulkan1.3'
// has: (?m)^ +OpLine
// fault: Id is 0
#version 460
#extension GL_NV_cooperative_matrix2 : require
void main() { tensorLayoutNV<2> shape = createTensorLayoutNV(2); }
