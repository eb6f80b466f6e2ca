// upstream: slangc -target spirv -O0 -entry main
// gives: 100
// fault: it gives 7
[[vk::binding(0)]] StructuredBuffer<int> data;
[[vk::binding(1)]] RWStructuredBuffer<int> result;
static int i = 100;
[shader("compute")] [numthreads(1, 1, 1)] void main() {
    for (int i = 0; i < 8; i++) if (data[i] == 7) break;
    result[0] = i;
}
