struct Shape { rows: u32, cols: u32, temperature: f32 }

@group(0) @binding(0) var<uniform> shape: Shape;
@group(0) @binding(1) var<storage, read> logits: array<f32>;
@group(0) @binding(2) var<storage, read_write> probs: array<f32>;

@compute @workgroup_size(32)
fn main(@builtin(global_invocation_id) gid: vec3u) {
    if gid.x >= shape.rows { return; }
    let base = gid.x * shape.cols;
    var top = logits[base];
    for (var j = 1u; j < shape.cols; j++) {
        top = max(top, logits[base + j]);
    }
    var total = 0.0;
    for (var j = 0u; j < shape.cols; j++) {
        total += exp((logits[base + j] - top) / shape.temperature);
    }
    for (var j = 0u; j < shape.cols; j++) {
        probs[base + j] = exp((logits[base + j] - top) / shape.temperature) / total;
    }
}
