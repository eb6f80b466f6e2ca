// upstream: slangc -target metal -entry main
// target: format = 'msl'
// has: centroid_perspective\]\] float2 uv
// has: sample_perspective\]\] float fade
// fault: the code lacks centroid
[shader("fragment")] float4 main(centroid float2 uv : UV2, sample float fade : FADE) : SV_Target { return uv.xyxy * fade; }
