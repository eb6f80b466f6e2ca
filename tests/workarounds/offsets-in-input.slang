// upstream: slangc -target spirv -O0 -entry main
// target: optimize = 'none'
// fault: The Input interface variable must not have Offset
struct Instance { float4x4 transform : TRANSFORM; };
[shader("vertex")] float4 main(Instance instance) : SV_Position { return instance.transform[0]; }
