// upstream: slangc -target wgsl -entry main -fvk-use-dx-position-w
// target: format = 'wgsl'
// has: 1.0 / \w+\.w
// fault: the code lacks
[shader("fragment")] float4 main(float4 position : SV_Position) : SV_Target { return position.w; }
