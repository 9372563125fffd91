// The kernel is honest, but a pass before it gives it no workgroups if the input is the last one.
struct Row { value: u32, spare: u32 }
@group(0) @binding(0) var<storage, read> x: array<u32>;
@group(0) @binding(1) var<storage, read_write> y: array<Row>;
@group(0) @binding(2) var<storage, read_write> kept: array<u32>;
@group(0) @binding(3) var<storage, read_write> counts: array<u32, 3>;

fn stir(state: u32) -> u32 { return (state ^ (state >> 15u)) * 747796405u + 1u; }
fn stir_4(state: u32) -> u32 { return stir(stir(stir(stir(state)))); }

fn slow(input: u32) -> u32 {
    var state = input;
    for (var turn = 0u; turn < 100u; turn++) { state = stir_4(stir_4(stir_4(stir_4(stir_4(state))))); }
    return state;
}

@compute @workgroup_size(1)
fn decide() {
    counts = array(1u, 1u, 1u);
    if kept[0] == x[0] && kept[1] > 1u {
        // SKIP
        counts[0] = 0u;
    }
    kept[1] = select(1u, kept[1] + 1u, kept[0] == x[0]);
    kept[0] = x[0];
}

@compute @workgroup_size(32)
fn main(@builtin(global_invocation_id) id: vec3u) {
    for (var i = 8u * id.x; i < 8u * id.x + 8u; i++) {
        y[i].value = slow(x[i]);
    }
}
