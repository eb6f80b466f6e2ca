// upstream: glslang --target-env vulkan1.2 -gVS
// target: debug = true
// has: = OpExtInst %void %\w+ DebugGlobalVariable .* %STEP\b
// only in: spirv-tools-sys 0.13.3
#version 460
layout(constant_id = 0) const int STEP = 3;
layout(binding = 0) buffer Data { int total; };
void main() { total += STEP; }
