// upstream: slangc -target spirv -O0 -entry main
// fault: Centroid decorated variable must not be used in vertex
[shader("vertex")] float4 main(centroid float4 position : POSITION) : SV_Position { return position; }
