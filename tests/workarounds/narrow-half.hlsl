// upstream: slangc -target spirv -O0 -entry main
// lacks: OpTypeFloat 16
// gives: 4097 100001 4099
// fault: the code has OpTypeFloat 16
#define WIDE(n) half##n
[[vk::binding(0)]] StructuredBuffer<int> data;
[[vk::binding(1)]] RWStructuredBuffer<int> result;
[shader("compute")] [numthreads(1, 1, 1)] void main() {
    half sum = 4096 + (half)data[1];
    WIDE(2) pair = half2(100000.0h, data[1]);
    half2x2 table = half2x2(4096, 0, 0, data[3]);
    result[0] = int(sum);
    result[1] = int(pair.x + pair.y);
    result[2] = int(table[0][0] + table[1][1]);
}
