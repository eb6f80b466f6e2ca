// upstream: glslc --target-env=vulkan1.2 -fshader-stage=fragment
// target: compiler = 'glslang'
// shader: stage = 'fragment'
// has: Flat
// fault: the code lacks Flat
struct Inner { float4 tint : TINT; };
struct Inputs { nointerpolation Inner inner; };
float4 main(Inputs inputs) : SV_Target { return inputs.inner.tint; }
