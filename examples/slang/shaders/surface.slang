import lights;

extern static const int kSamples;

struct Material {
    float3 albedo;
    float shininess;
    Texture2D albedo_map;
    SamplerState filter;
}

ParameterBlock<Material> material;
Texture2D<float> shadow_map;

[shader("fragment")]
float4 main<L : ILight>(float3 position : POSITION, float3 normal : NORMAL, float2 uv : UV, uniform L light) : SV_Target {
    float3 albedo = material.albedo;
#if ALBEDO_MAP
    albedo *= material.albedo_map.Sample(material.filter, uv).rgb;
#endif
    float3 color = 0;
    for (int index = 0; index < kSamples; index++) {
        float2 jitter = 0.01 * float2(cos(2.4 * index), sin(2.4 * index));
        Incoming incoming = light.at(position + float3(jitter, 0));
#if SHADOWS
        incoming.radiance *= step(position.z, shadow_map.Sample(material.filter, position.xy + jitter));
#endif
        float3 halfway = normalize(incoming.direction - normalize(position));
        float highlight = pow(saturate(dot(normal, halfway)), material.shininess);
        color += (albedo + highlight) * incoming.radiance * saturate(dot(normal, incoming.direction)) / kSamples;
    }
#if FOG
    color = lerp(0.5, color, exp(-0.1 * length(position)));
#endif
#if TONEMAP == 1
    color /= 1 + color;
#elif TONEMAP == 2
    color = 1 - exp(-color);
#endif
    return float4(color, 1);
}
