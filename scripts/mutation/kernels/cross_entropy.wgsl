struct Meta { batch: u32, classes: u32, ignored: i32, smoothing: f32 }

@group(0) @binding(0) var<uniform> info: Meta;
@group(0) @binding(1) var<storage, read> logits: array<f32>;
@group(0) @binding(2) var<storage, read> labels: array<i32>;
@group(0) @binding(3) var<storage, read_write> losses: array<f32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) gid: vec3u) {
    let sample = gid.x;
    if sample >= info.batch { return; }
    let start = sample * info.classes;
    var top = -1.0e30;
    var mean = 0.0;
    for (var c = 0u; c < info.classes; c++) {
        top = max(top, logits[start + c]);
        mean += logits[start + c] / f32(info.classes);
    }
    var sum = 0.0;
    for (var c = 0u; c < info.classes; c++) {
        sum += exp(logits[start + c] - top);
    }
    var loss = 0.0;
    if labels[sample] != info.ignored {
        loss = top + log(sum) - mix(logits[start + u32(labels[sample])], mean, info.smoothing);
    }
    losses[sample] = loss;
}
