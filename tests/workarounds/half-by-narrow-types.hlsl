// upstream: slangc -target spirv -O0 -entry main
// lacks: OpType(Float|Int) 16
// gives: 16896 17408 3 1
// fault: the code has OpType
[[vk::binding(0)]] StructuredBuffer<int> data;
[[vk::binding(1)]] RWStructuredBuffer<int> result;
[shader("compute")] [numthreads(1, 1, 1)] void main(uint i : SV_DispatchThreadID) {
    uint2 bits = f32tof16(float2(data[3], data[4]));
    result[0] = bits.x;
    result[1] = bits.y;
    result[2] = int(f16tof32(bits).x);
    result[3] = int(f16tof32(0xffff3c00 + data[0]));
}
