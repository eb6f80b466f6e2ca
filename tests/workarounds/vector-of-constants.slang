// upstream: slangc -target spirv -O0 -entry main
// gives: 4 7
// fault: must not have spec constant operands
[[vk::binding(0)]] StructuredBuffer<int> data;
[[vk::binding(1)]] RWStructuredBuffer<int> result;
[[vk::constant_id(0)]] const uint COUNT = 3;
[shader("compute")] [numthreads(1, 1, 1)] void main(uint i : SV_DispatchThreadID) {
    uint2 pair = uint2(COUNT + 1, 7u);
    result[0] = pair[data[0]];
    result[1] = pair[data[1]];
}
