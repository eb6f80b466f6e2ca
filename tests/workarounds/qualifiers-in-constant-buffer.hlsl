// upstream: glslc --target-env=vulkan1.2 -fshader-stage=fragment
// target: compiler = 'glslang'
// has: 0 RowMajor
// has: 1 ColMajor
// fault: the code lacks 1 ColMajor
struct Camera { float4x4 view; row_major float4x4 turn; float4 shift; };
ConstantBuffer<Camera> camera;
[shader("pixel")] float4 main(float4 p : P) : SV_Target {
    return mul(camera.view, mul(camera.turn, p)) + camera.shift;
}
