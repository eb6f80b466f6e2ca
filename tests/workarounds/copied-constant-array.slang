// upstream: slangc -target wgsl -entry main
// target: format = 'wgsl'
// has: fn main
// fault: unexpected IR opcode
struct Point { float2 place; };
struct Path { Point points[2]; uint2 range; };
ConstantBuffer<Path> path;
RWStructuredBuffer<Path> paths;
[shader("compute")] [numthreads(1, 1, 1)] void main(uint i : SV_DispatchThreadID) { paths[1].points = path.points; }
