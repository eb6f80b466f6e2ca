#version 460
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_shader_explicit_arithmetic_types : require

struct Pair { uint first, second; };
struct Nest { uvec2 xy; uint row[2]; Pair pair; };
layout(binding = 0) readonly buffer Data { uint words[4]; Nest nest; uint more[16]; } data;
layout(binding = 1) buffer Result { uint words[]; } result;
#define WORD(index) data.more[index]
#define RESULT(index) result.words[index]

// This form is read and not run. The macro says what kind of block it has.
#ifdef NON_UNIFORM
layout(binding = 2) NON_UNIFORM Other { uint words[4]; Nest nest; } others[];
layout(binding = 3) uniform usampler2D layers[];
#define OTHER(index) others[nonuniformEXT(index)]
#define LOOK_UP(index) textureLod(layers[nonuniformEXT(index)], vec2(0), 0).x
#else
#define OTHER(index) data
#define LOOK_UP(index) (index)
#endif

layout(constant_id = 0) const uint SIZE = 8;
layout(constant_id = 1) const int BIAS = 3;
layout(constant_id = 2) const bool WIDE = false;
layout(constant_id = 3) const int16_t SMALL = 5s;
layout(constant_id = 4) const uint64_t LONG = 6ul;
layout(constant_id = 5) const uint ONE = 1;
layout(local_size_x_id = 5) in;

#define UNROLL [[unroll]]
#define MAIN void main()
const uint TABLE[4] = { 3u, 1u, 4u, 1u };
uint total;
shared uint shared_words[4];
