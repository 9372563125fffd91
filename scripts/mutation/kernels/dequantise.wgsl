// A matrix of 4-bit weights, eight in a word and with one scale for each word, times a vector.
struct Shape { rows: u32, words: u32, zero_point: f32 }

@group(0) @binding(0) var<uniform> shape: Shape;
@group(0) @binding(1) var<storage, read> weights: array<u32>;
@group(0) @binding(2) var<storage, read> scales: array<f32>;
@group(0) @binding(3) var<storage, read> vector: array<f32>;
@group(0) @binding(4) var<storage, read_write> result: array<f32>;

@compute @workgroup_size(32)
fn main(@builtin(global_invocation_id) gid: vec3u) {
    let row = gid.x;
    if row >= shape.rows { return; }
    var sum = 0.0;
    for (var w = 0u; w < shape.words; w++) {
        let word = weights[row * shape.words + w];
        var part = 0.0;
        for (var j = 0u; j < 8u; j++) {
            let level = f32((word >> (4u * j)) & 15u);
            part += (level - shape.zero_point) * vector[w * 8u + j];
        }
        sum += part * scales[row * shape.words + w];
    }
    result[row] = sum;
}
