// upstream: slangc -target wgsl -entry main
// target: format = 'wgsl'
// has: @location\(0\) @blend_src\(1\) weight
// then: naga spirv
// fault: the code lacks @location
struct Blend {
    [[vk::location(0), vk::index(0)]] float4 colour : SV_Target0;
    [[vk::location(0), vk::index(1)]] float4 weight : SV_Target1;
};
[shader("fragment")] Blend main() { Blend blend = { float4(1), float4(2) }; return blend; }
