// upstream: slangc -target metal -entry main
// target: format = 'msl'
// has: layers\w* \[\[texture\(1\)\]\]
// fault: the code lacks layers
Texture2D unused;
Texture2D layers[2];
[shader("fragment")] float4 main() : SV_Target { return layers[1].Load(0); }
