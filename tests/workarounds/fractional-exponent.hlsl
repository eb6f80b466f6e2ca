// upstream: glslc --target-env=vulkan1.2 -fshader-stage=compute
// target: compiler = 'glslang'
// gives: 24 14
// fault: expected operand Exp
[[vk::binding(0)]] StructuredBuffer<int> data;
[[vk::binding(1)]] RWStructuredBuffer<int> result;
[numthreads(1, 1, 1)] void main() {
    result[0] = int(ldexp(float(data[3]), float(data[3])) + 0.5);
    result[1] = int(ldexp(float2(1, data[10]), float2(1, data[1] * 0.5)).y);
}
