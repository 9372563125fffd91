struct Rope { tokens: u32, heads: u32, half_dim: u32, past: u32, theta: f32 }

@group(0) @binding(0) var<uniform> rope: Rope;
@group(0) @binding(1) var<storage, read_write> q: array<f32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) gid: vec3u) {
    if gid.x >= rope.tokens * rope.heads * rope.half_dim { return; }
    let pair = gid.x % rope.half_dim;
    let head = gid.x / rope.half_dim;
    let token = head / rope.heads;
    let angle = f32(token + rope.past) * pow(rope.theta, -f32(pair) / f32(rope.half_dim));
    let at = head * 2u * rope.half_dim + pair;
    let first = q[at];
    let second = q[at + rope.half_dim];
    q[at] = first * cos(angle) - second * sin(angle);
    q[at + rope.half_dim] = first * sin(angle) + second * cos(angle);
}
