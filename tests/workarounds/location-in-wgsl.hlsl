// upstream: slangc -target wgsl -entry main
// target: format = 'wgsl'
// has: @location\(5\) corner
// fault: the code lacks @location
[shader("vertex")] float4 main([[vk::location(5)]] float4 corner : POSITION) : SV_Position { return corner; }
