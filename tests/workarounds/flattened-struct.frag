// upstream: glslc | spirv-cross essl310 flatten
// target: format = 'essl'
// has: layout\(location = 3\) flat in
// fault: the code lacks
#version 460
struct Pair { vec4 first; vec4 second; };
layout(location = 2) flat in Pair pair;
layout(location = 0) out vec4 colour;
void main() { colour = pair.first + pair.second; }
