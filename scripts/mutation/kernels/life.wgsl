@group(0) @binding(0) var<uniform> board: vec2u;
@group(0) @binding(1) var<storage, read> current: array<u32>;
@group(0) @binding(2) var<storage, read_write> next: array<u32>;

fn alive(x: u32, y: u32) -> u32 {
    return min(current[(y % board.y) * board.x + x % board.x], 1u);
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) gid: vec3u) {
    if gid.x >= board.x || gid.y >= board.y { return; }
    let left = gid.x + board.x - 1u;
    let up = gid.y + board.y - 1u;
    var around = alive(left, up) + alive(gid.x, up) + alive(gid.x + 1u, up);
    around += alive(left, gid.y) + alive(gid.x + 1u, gid.y);
    around += alive(left, gid.y + 1u) + alive(gid.x, gid.y + 1u) + alive(gid.x + 1u, gid.y + 1u);
    let lives = around == 3u || (around == 2u && alive(gid.x, gid.y) == 1u);
    next[gid.y * board.x + gid.x] = select(0u, current[gid.y * board.x + gid.x] + 1u, lives);
}
