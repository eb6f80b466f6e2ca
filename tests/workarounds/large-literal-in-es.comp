#version 310 es
// upstream: glslc --target-env=vulkan1.2
// gives: 0
// fault: it gives 1
layout(binding = 0) readonly buffer Data { int data[64]; };
layout(binding = 1) buffer Result { int result[64]; };
void main() { result[0] = int(isinf(3.0e38 * float(data[1]))); }
