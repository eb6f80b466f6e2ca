// upstream: naga spirv | spirv-cross hlsl
// target: format = 'hlsl'
// lacks: GatherCmp
// fault: the code has GatherCmp
@group(0) @binding(0) var depths: texture_depth_2d;
@group(0) @binding(1) var nearest: sampler;
@fragment fn main(@location(0) place: vec2f) -> @location(0) vec4f { return textureGather(depths, nearest, place); }
