// upstream: glslang -V -D -e main -S frag -Od | spirv-opt --preserve-interface --legalize-hlsl
// target: compiler = 'glslang'
// target: format = 'hlsl'
// shader: stage = 'fragment'
// has: TEXCOORD0|OpEntryPoint.*%unread
// fault: the code lacks
float4 main(float2 unread : A, float4 tint : B) : SV_Target { return tint; }
