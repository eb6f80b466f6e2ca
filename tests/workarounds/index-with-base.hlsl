// upstream: slangc -target metal -entry main
// target: format = 'msl'
// has: \[\[base_instance\]\]
// has: -= shaderd_base_instance
// fault: the code lacks
[shader("vertex")] float4 main(uint instance : SV_InstanceID) : SV_Position { return instance; }
