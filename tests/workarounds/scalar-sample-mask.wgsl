// upstream: naga spirv
// fault: SampleMask variable needs to be a 32-bit int array
@fragment fn main(@builtin(sample_mask) mask: u32) -> @location(0) u32 { return mask; }
