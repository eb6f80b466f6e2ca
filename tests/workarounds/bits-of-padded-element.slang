// upstream: slangc -target wgsl -entry main
// target: format = 'wgsl'
// has: bitcast<u32>
// fault: it crashes
cbuffer Weights { float weights[3]; };
RWStructuredBuffer<uint> result;
[shader("compute")] [numthreads(1, 1, 1)] void main(uint i : SV_DispatchThreadID) { result[0] = asuint(weights[i]); }
