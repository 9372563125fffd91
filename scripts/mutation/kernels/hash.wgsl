struct Settings { seed: u32, rounds: u32, buckets: u32 }

@group(0) @binding(0) var<uniform> settings: Settings;
@group(0) @binding(1) var<storage, read> keys: array<vec2u>;
@group(0) @binding(2) var<storage, read_write> slots: array<u32>;

fn rotate(word: u32, by: u32) -> u32 {
    return (word << by) | (word >> (32u - by));
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) gid: vec3u) {
    if gid.x >= arrayLength(&slots) { return; }
    let key = keys[gid.x];
    var state = settings.seed ^ key.x;
    for (var turn = 0u; turn < settings.rounds; turn++) {
        state = rotate(state * 0x9e3779b1u, 13u) + key.y;
        state ^= state >> 15u;
    }
    slots[gid.x] = state % settings.buckets;
}
