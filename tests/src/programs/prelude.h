uint hidden(uint value) { return value; }
Pair pair_of(uint first, uint second) { Pair pair = { first, second }; return pair; }

#define START total = 1u; for (int n = 0; n < 4; n++) shared_words[n] = WORD(n + 4); \
    uint b = WORD(9), c; Pair pair = pair_of(2u, WORD(10));
#define LOCALS c = 0u; uint t[4] = { a, b, 3u, 4u }; uvec4 v = uvec4(1u, b, a, 0u); \
    mat2 m = mat2(vec2(1.0, 2.0), vec2(float(b & 7u), 0.0)); \
    Nest nest; nest.xy = uvec2(b, 5u); nest.row[0] = 6u; nest.row[1] = a; nest.pair = pair;
#define ALL_LOCALS a + t[0] * 3u + t[1] * 5u + t[2] * 7u + t[3] * 11u + v.x * 13u + v.y * 17u + v.z * 19u + v.w * 23u \
    + uint(m[0].x + m[0].y * 8.0 + m[1].x * 64.0 + m[1].y * 512.0) \
    + nest.xy.x * 29u + nest.xy.y * 31u + nest.row[0] * 37u + nest.row[1] * 41u + nest.pair.first * 43u + nest.pair.second
