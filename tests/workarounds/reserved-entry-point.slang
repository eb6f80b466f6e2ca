// upstream: slangc -target wgsl -entry filter
// target: format = 'wgsl'
// then: naga spirv
// fault: name `filter` is a reserved keyword
[shader("fragment")] float4 filter() : SV_Target { return 1; }
