struct Particle { position: vec3f, age: f32, velocity: vec3f, mass: f32 }
struct World { gravity: vec3f, dt: f32, drag: f32, bounce: f32, ground: f32, count: u32 }

@group(0) @binding(0) var<uniform> world: World;
@group(0) @binding(1) var<storage, read_write> particles: array<Particle>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) gid: vec3u) {
    if gid.x >= world.count { return; }
    var p = particles[gid.x];
    let force = world.gravity * p.mass - world.drag * p.velocity;
    p.velocity += force / p.mass * world.dt;
    p.position += p.velocity * world.dt;
    if p.position.y < world.ground {
        p.position.y = world.ground;
        p.velocity.y = abs(p.velocity.y) * world.bounce;
    }
    p.age = min(p.age + world.dt, 10.0);
    particles[gid.x] = p;
}
