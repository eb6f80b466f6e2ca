// upstream: slangc -target wgsl -entry main
// target: format = 'wgsl'
// has: @location\(1\)
// then: naga spirv
// fault: system value semantic
[shader("fragment")] void main(out float4 colour : SV_Target0, out float4 glow : SV_Target1) { colour = 1; glow = 2; }
