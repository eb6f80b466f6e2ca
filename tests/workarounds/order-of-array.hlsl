// upstream: slangc -target spirv -O0 -entry main -matrix-layout-column-major
// has: ArrayStride 48
// lacks: ArrayStride 64
// fault: the code lacks
cbuffer Skin { row_major float3x4 bones[8]; };
[shader("vertex")] float4 main(float4 p : P, uint bone : BONE) : SV_Position { return float4(mul(bones[bone], p), 1); }
