// upstream: slangc -target spirv -O0 -entry main
// has: Location 2
// fault: the code lacks Location 2
struct Targets { float4 colour : SV_Target0; float4 normal : SV_Target2; };
[shader("fragment")] Targets main() { return { float4(1), float4(2) }; }
