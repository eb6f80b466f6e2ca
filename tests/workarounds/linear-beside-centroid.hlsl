// upstream: slangc -target spirv -O0 -entry main
// has: Centroid
// fault: duplicate modifier
[shader("fragment")] float4 main(linear centroid float4 tint : TINT) : SV_Target { return tint; }
