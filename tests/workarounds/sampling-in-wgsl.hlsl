// upstream: slangc -target wgsl -entry main
// target: format = 'wgsl'
// has: perspective, centroid\) uv
// has: perspective, sample\) fade
// then: naga spirv
// fault: the code lacks perspective, centroid
[shader("fragment")] float4 main(centroid float2 uv : UV, sample float fade : FADE) : SV_Target { return uv.xyxy * fade; }
