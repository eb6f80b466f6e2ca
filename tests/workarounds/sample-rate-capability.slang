// upstream: slangc -target spirv -O0 -entry main
// fault: requires one of these capabilities: SampleRateShading
[shader("fragment")] float4 main(sample float4 tint : TINT) : SV_Target { return tint; }
