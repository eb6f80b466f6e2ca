// upstream: glslc | spirv-cross glsl330
// target: format = 'glsl'
// target: version = 330
// then: glslang -G --auto-map-locations -S frag
// fault: 'packUnorm4x8' : required extension not requested
#version 460
layout(location = 0) out vec4 colour;
void main() {
    uint bits = packUnorm4x8(gl_FragCoord) ^ packSnorm4x8(gl_FragCoord);
    bits = bitfieldInsert(bitfieldReverse(bits), bitfieldExtract(bits, 2, 4), 8, 4);
    int exponent = bitCount(bits) + findLSB(bits) - findMSB(bits);
    colour = fma(unpackUnorm4x8(bits), unpackSnorm4x8(bits), ldexp(gl_FragCoord, ivec4(exponent)));
}
