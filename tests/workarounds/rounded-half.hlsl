// upstream: slangc -target metal -entry main
// target: format = 'msl'
// has: rint\(
// fault: the code lacks
[shader("fragment")] float4 main(float4 tint : TINT) : SV_Target { return round(tint); }
