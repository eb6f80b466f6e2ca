#version 450

layout(local_size_x = 64, local_size_x_id = 0) in;

struct Particle {
    vec3 position;
    float age;
    vec3 velocity;
};

layout(set = 0, binding = 0) buffer Particles {
    Particle particles[];
};

layout(push_constant) uniform Step {
    vec3 gravity;
    float seconds;
} tick;

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= uint(particles.length())) {
        return;
    }
    Particle particle = particles[index];
    particle.velocity += tick.gravity * tick.seconds;
    particle.position += particle.velocity * tick.seconds;
    particle.age += tick.seconds;
#ifdef COLLIDE
    if (particle.position.y < 0.0) {
        particle.position.y = -particle.position.y;
        particle.velocity *= vec3(0.8, -0.5, 0.8);
    }
#endif
    particles[index] = particle;
}
