// upstream: slangc -target spirv -O0 -entry main
// shader: entry = 'main'
// fault: [%helper]' is not the Entry Point operand
RWStructuredBuffer<int> result;
[numthreads(2, 1, 1)] void helper() { result[0] = 1; }
[shader("compute")] [numthreads(1, 1, 1)] void main() { helper(); }
