// upstream: slangc -target cpp -entry main
// target: format = 'cpp'
// then: g++ -x c++ -fsyntax-only -w
// fault: I32_sign
RWStructuredBuffer<int3> result;
[shader("compute")] [numthreads(1, 1, 1)] void main(uint3 i : SV_DispatchThreadID) { result[0] = sign(result[1]) >> i; }
