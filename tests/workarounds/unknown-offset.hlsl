// upstream: glslc --target-env=vulkan1.2 -fshader-stage=fragment
// target: compiler = 'glslang'
// has: Offset 64
// refused with: `packoffset`
// fault: the code lacks Offset 64
cbuffer Look { [[vk::offset(64)]] float4 tint; };
[shader("pixel")] float4 main() : SV_Target { return tint; }
