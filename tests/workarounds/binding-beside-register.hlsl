// upstream: slangc -target spirv -O0 -entry main -fvk-t-shift 10 all -fvk-u-shift 20 all
// shader: register_shifts = { t = 10, u = 20 }
// lacks: Binding 13
// gives: 7
// fault: the code has Binding 13
#define BIND(n) [[vk::binding(n)]]
BIND(0) StructuredBuffer<int> data : register(t3);
BIND(2 - 1) RWStructuredBuffer<int> result : register(u4);
[shader("compute")] [numthreads(1, 1, 1)] void main() { result[0] = data[7]; }
