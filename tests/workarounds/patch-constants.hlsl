// upstream: slangc -target spirv -O0 -entry main
// has: Location 1
// fault: conflicting output location
struct Point { float2 uv : UV; };
struct Patch { float edge[3] : SV_TessFactor; float inside : SV_InsideTessFactor; float4 tint : TINT; };
Patch perPatch() { Patch patch = { { 1, 1, 1 }, 1, float4(1, 2, 3, 4) }; return patch; }
[shader("hull")] [domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")]
[outputcontrolpoints(3)] [patchconstantfunc("perPatch")]
Point main(InputPatch<Point, 3> points, uint id : SV_OutputControlPointID) { return points[id]; }
