// upstream: slangc -target metal -entry main
// target: format = 'msl'
// has: center_no_perspective
// fault: the code lacks
struct Inputs { float2 place : PLACE; };
[shader("fragment")] float4 main(noperspective Inputs inputs) : SV_Target { return inputs.place.x; }
