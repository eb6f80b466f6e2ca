// upstream: glslc -E
// fault: expected newline after header name
// The last line of this file has no end, and only its header says which stage this is.
#version 460
#include "include/compute.h"