// upstream: glslc --target-env=vulkan1.2 -fshader-stage=fragment
// target: compiler = 'glslang'
// shader: stage = 'fragment'
// has: OpFDiv %float %float_1
// lacks: (?s)OpFDiv.*OpFDiv
// fault: the code lacks OpFDiv
float4 main(float4 position : SV_Position) : SV_Target { return position.w; }
