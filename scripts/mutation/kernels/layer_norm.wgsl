// One workgroup for each row.
struct Params { hidden: u32, eps: f32 }

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> x: array<f32>;
@group(0) @binding(2) var<storage, read> gamma: array<f32>;
@group(0) @binding(3) var<storage, read> beta: array<f32>;
@group(0) @binding(4) var<storage, read_write> y: array<f32>;

const LANES = 32u;
var<workgroup> parts: array<f32, LANES>;

fn total(lane: u32, own: f32) -> f32 {
    parts[lane] = own;
    workgroupBarrier();
    var sum = 0.0;
    for (var other = 0u; other < LANES; other++) {
        sum += parts[other];
    }
    workgroupBarrier();
    return sum;
}

@compute @workgroup_size(LANES)
fn main(@builtin(local_invocation_id) lid: vec3u, @builtin(workgroup_id) wid: vec3u) {
    let base = wid.x * params.hidden;
    var sum = 0.0;
    for (var j = lid.x; j < params.hidden; j += LANES) {
        sum += x[base + j];
    }
    let mean = total(lid.x, sum) / f32(params.hidden);
    var squares = 0.0;
    for (var j = lid.x; j < params.hidden; j += LANES) {
        let apart = x[base + j] - mean;
        squares += apart * apart;
    }
    let scale = inverseSqrt(total(lid.x, squares) / f32(params.hidden) + params.eps);
    for (var j = lid.x; j < params.hidden; j += LANES) {
        y[base + j] = (x[base + j] - mean) * scale * gamma[j] + beta[j];
    }
}
