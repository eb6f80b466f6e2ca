// upstream: slangc -target wgsl -entry main
// target: format = 'wgsl'
// then: naga spirv
// fault: NotIOShareable
[shader("fragment")] float4 main(float2x2 basis : BASIS) : SV_Target { return basis[1].xyxy; }
