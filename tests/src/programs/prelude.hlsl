#define uvec2 uint2
#define uvec4 uint4
#define ivec4 int4
#define vec2 float2
#define vec3 float3
#define mat2 float2x2
#define mix lerp
#define lessThan(a, b) ((a) < (b))
#define floatBitsToUint asuint
#define uintBitsToFloat asfloat

struct Pair { uint first, second; };
struct Nest { uvec2 xy; uint row[2]; Pair pair; };
[[vk::binding(0)]] StructuredBuffer<uint> data;
[[vk::binding(1)]] RWStructuredBuffer<uint> result;
#define WORD(index) data[10 + (index)]
#define RESULT(index) result[index]

#define UNROLL [unroll]
#define MAIN [numthreads(1, 1, 1)] void main()
static const uint TABLE[4] = { 3u, 1u, 4u, 1u };
static uint total;
groupshared uint shared_words[4];
