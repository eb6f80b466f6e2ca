// upstream: slangc -target wgsl -entry main
// target: format = 'wgsl'
// then: naga spirv
// fault: InvalidBinding
struct Material { float4 colour; };
[[vk::push_constant]] ConstantBuffer<Material> material;
[shader("fragment")] float4 main() : SV_Target { return material.colour; }
