// upstream: slangc -target hlsl -entry main
// target: format = 'hlsl'
// has: 4321
// has: 8765
// lacks: cbuffer
// fault: the code lacks 4321
#define CONSTANT(id) [[vk::constant_id(id)]]
[SpecializationConstant] const uint STEP = 4321;
CONSTANT(3) const uint START = 8765;
RWStructuredBuffer<uint> counts;
[shader("compute")] [numthreads(1, 1, 1)] void main() { counts[0] += STEP; counts[1] = START; }
