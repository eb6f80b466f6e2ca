// upstream: slangc -target wgsl -entry main
// target: format = 'wgsl'
// gives: 9 1
// fault: it gives 1 0
struct Data { [[vk::offset(4)]] int early; [[vk::offset(36)]] int late; };
[[vk::binding(0)]] StructuredBuffer<Data> data;
[[vk::binding(1)]] RWStructuredBuffer<int> result;
[shader("compute")] [numthreads(1, 1, 1)] void main() { result[0] = data[0].late; result[1] = data[0].early; }
