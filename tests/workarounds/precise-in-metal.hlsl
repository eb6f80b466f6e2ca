// upstream: slangc -target metal -entry main
// target: format = 'msl'
// lacks: precise float
// has: spvFMul
// fault: the code lacks spvFMul
[shader("fragment")] float4 main(float3 v : V) : SV_Target { precise float sum = v.x * v.y + v.z; return sum; }
