// upstream: glslang --target-env vulkan1.2 -gVS
// shader: debug = true
// gives: 1
// fault: has not been defined
#version 450
layout(local_size_x_id = 0) in;
const uint WIDTH = gl_WorkGroupSize.x;
layout(binding = 1) buffer Result { uint result[]; };
void main() { result[0] = WIDTH; }
