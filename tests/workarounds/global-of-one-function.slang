// upstream: slangc -target spirv -O0 -entry main -stage compute | spirv-opt -O
// gives: 5
// fault: it gives
[[vk::binding(0)]] StructuredBuffer<int> data;
[[vk::binding(1)]] RWStructuredBuffer<int> result;
static int kept;
[noinline] int swap(bool isFirst, int value) {
    int old = 0;
    if (!isFirst) old = kept;
    kept = value;
    return old;
}
[shader("compute")] [numthreads(1, 1, 1)] void main() {
    swap(true, data[5]);
    result[0] = swap(false, 0);
}
