// upstream: naga spirv
// fault: can't use this on compound statements
@fragment fn main(@location(0) height: f32) -> @location(0) f32 {
    @diagnostic(off, derivative_uniformity) if height > 0 { return dpdx(height); }
    return 0;
}
