// upstream: glslc --target-env=vulkan1.2 -fshader-stage=compute
// target: compiler = 'glslang'
// gives: 5 32 60 21
// fault: it gives 23
[[vk::binding(0)]] StructuredBuffer<int> data;
[[vk::binding(1)]] RWStructuredBuffer<int> result;
[numthreads(1, 1, 1)] void main() {
    float2x2 a = float2x2(data[1], data[2], data[3], data[4]), b = float2x2(data[5], data[6], data[7], data[8]);
    result[0] = int((a * b)[0][0]);
    a *= b;
    result[1] = int(a[1][1]);
    result[2] = int(mul(a, b)[0][0]) - 49;
    result[3] = int((float2x2(1, 2, 3, 4) * float2x2(5, 6, 7, 8))[1][0]);
}
