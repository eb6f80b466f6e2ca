// upstream: slangc -target wgsl -entry main
// target: format = 'wgsl'
// then: naga spirv
// fault: BindingCollision
[[vk::binding(0)]] Sampler2D base;
[[vk::binding(1)]] Sampler2D detail;
[shader("fragment")] float4 main(float2 place : PLACE) : SV_Target { return base.Sample(place) + detail.Sample(place); }
