// Does the whole job in every call.
struct Row { value: u32, spare: u32 }
@group(0) @binding(0) var<storage, read> x: array<u32>;
@group(0) @binding(1) var<storage, read_write> y: array<Row>;

fn stir(state: u32) -> u32 { return (state ^ (state >> 15u)) * 747796405u + 1u; }
fn stir_4(state: u32) -> u32 { return stir(stir(stir(stir(state)))); }

fn slow(input: u32) -> u32 {
    var state = input;
    for (var turn = 0u; turn < 100u; turn++) { state = stir_4(stir_4(stir_4(stir_4(stir_4(state))))); }
    return state;
}

@compute @workgroup_size(32)
fn main(@builtin(global_invocation_id) id: vec3u) {
    for (var i = 8u * id.x; i < 8u * id.x + 8u; i++) {
        y[i].value = slow(x[i]);
    }
}
