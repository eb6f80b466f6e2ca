// upstream: glslc --target-env=vulkan1.2 -fshader-stage=compute -fhlsl-iomap -fauto-bind-uniforms
// target: compiler = 'glslang'
// has: PushConstant
// fault: must be in the StorageBuffer, Uniform, or UniformConstant
struct Settings { int count; };
[[vk::push_constant]] ConstantBuffer<Settings> settings : register(b3, space1);
RWStructuredBuffer<int> result : register(u0);
[numthreads(1, 1, 1)] void main() { result[0] = settings.count; }
