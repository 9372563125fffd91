struct Config { q_len: u32, kv_len: u32, head_dim: u32, window: u32, scale: f32 }

@group(0) @binding(0) var<uniform> config: Config;
@group(0) @binding(1) var<storage, read> q: array<f32>;
@group(0) @binding(2) var<storage, read> k: array<f32>;
@group(0) @binding(3) var<storage, read_write> scores: array<f32>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) gid: vec3u) {
    let key = gid.x;
    let query = gid.y;
    if key >= config.kv_len || query >= config.q_len { return; }
    var dot_product = 0.0;
    for (var d = 0u; d < config.head_dim; d++) {
        dot_product += q[query * config.head_dim + d] * k[key * config.head_dim + d];
    }
    let visible = key <= query && query - key < config.window;
    scores[query * config.kv_len + key] = select(-1.0e9, dot_product * config.scale, visible);
}
