struct Sim { bodies: u32, dt: f32, softening: f32, damping: f32 }

@group(0) @binding(0) var<uniform> sim: Sim;
@group(0) @binding(1) var<storage, read> positions: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> velocities: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> moved: array<vec4f>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) gid: vec3u) {
    let me = gid.x;
    if me >= sim.bodies { return; }
    var pull = vec3f();
    for (var other = 0u; other < sim.bodies; other++) {
        let apart = positions[other].xyz - positions[me].xyz;
        let inverse = inverseSqrt(dot(apart, apart) + sim.softening);
        pull += apart * positions[other].w * inverse * inverse * inverse;
    }
    let velocity = (velocities[me].xyz + pull * sim.dt) * sim.damping;
    velocities[me] = vec4f(velocity, 0.0);
    moved[me] = vec4f(positions[me].xyz + velocity * sim.dt, positions[me].w);
}
