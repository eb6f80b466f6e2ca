// upstream: glslc --target-env=vulkan1.2
// gives: 14 7 8 7 9 7 3
// fault: has not been defined
#version 460
#include "include/buffers.h"
layout(constant_id = 0) const int MODE = 1;
struct Step { float weight; ivec2 offsets[2]; };
const int TABLE[3] = { 3, 7, 4 };
const Step STEPS[2] = { { 1.0, { ivec2(1), ivec2(2) } }, { 3.0, { ivec2(5), ivec2(6, 9) } } };
const int CHOSEN = TABLE[MODE];
const Step STEP = STEPS[MODE];
int sized[TABLE[MODE]];
int chosen() { return CHOSEN; }
void main() {
    result[0] = TABLE[MODE] * 2;
    result[1] = CHOSEN;
    result[2] = ivec3(5, 7, 9)[uint16_t(MODE)] + 1;
    result[3] = chosen();
    result[4] = STEPS[MODE].offsets[MODE].y + 0;
    result[5] = sized.length();
    result[6] = int(STEP.weight);
}
