// upstream: glslc --target-env=vulkan1.2 -fshader-stage=compute
// target: compiler = 'glslang'
// gives: -1 -1 -1 -1
// fault: it gives 2
[[vk::binding(0)]] StructuredBuffer<int> data;
[[vk::binding(1)]] RWStructuredBuffer<int> result;
[numthreads(1, 1, 1)] void main() {
    result[0] = int(fmod(-float(data[7]), 3.0));
    result[1] = -data[7] % 3;
    result[2] = int(fmod(-7.0, 3.0));
    result[3] = int(-7.0 % 3.0);
}
