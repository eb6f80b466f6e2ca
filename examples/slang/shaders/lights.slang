module lights;

public struct Incoming {
    public float3 direction;
    public float3 radiance;
}

public interface ILight {
    Incoming at(float3 position);
}

public struct Sun : ILight {
    float3 direction;
    float3 color;

    public Incoming at(float3 position) { return { direction, color }; }
}

public struct Lamp : ILight {
    float3 place;
    float3 color;

    public Incoming at(float3 position) {
        float3 offset = place - position;
        return { normalize(offset), color / dot(offset, offset) };
    }
}

public struct Spot : ILight {
    Lamp lamp;
    float3 axis;
    float2 cone;

    public Incoming at(float3 position) {
        Incoming light = lamp.at(position);
        light.radiance *= smoothstep(cone.x, cone.y, dot(axis, -light.direction));
        return light;
    }
}
