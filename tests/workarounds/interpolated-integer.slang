// upstream: slangc -target wgsl -entry main
// target: format = 'wgsl'
// then: naga spirv
// fault: InvalidInterpolationForInteger
[shader("fragment")] float4 main(int layer : LAYER) : SV_Target { return layer; }
