#version 460

// upstream: glslang --target-env vulkan1.2 -gVS
// target: debug = true
// target: optimize = 'none'
// has: = OpExtInst %void %\w+ DebugTypeMember %\w+ %\w+ %\w+ %uint_2\b
// fault: DebugTypeMember: operand Column
#extension GL_GOOGLE_include_directive : require
#include "include/light.h"
layout(binding = 0) buffer Scene { Light light; };
void main() { light.brightness = 1.0; }
