// upstream: slangc -target spirv -O0 -entry main
// has: NoContraction
// fault: the code lacks NoContraction
[shader("fragment")] float4 main(float3 v : V) : SV_Target { precise float sum = v.x * v.y + v.z; return sum; }
