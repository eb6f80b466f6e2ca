// upstream: slangc -target spirv -O0 -g2 -entry main -stage compute | spirv-opt --strip-debug -O
// shader: args = ['-g2']
// gives: 6
// fault: it crashes
[[vk::binding(0)]] StructuredBuffer<int> data;
[[vk::binding(1)]] RWStructuredBuffer<int> result;
int twice(int value) { return value * 2; }
[shader("compute")] [numthreads(1, 1, 1)] void main() { result[0] = twice(data[3]); }
