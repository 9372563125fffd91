struct Hyper { lr: f32, beta1: f32, beta2: f32, eps: f32, decay: f32, clip: f32, step: u32 }

@group(0) @binding(0) var<uniform> hyper: Hyper;
@group(0) @binding(1) var<storage, read> grad: array<f32>;
@group(0) @binding(2) var<storage, read_write> weight: array<f32>;
@group(0) @binding(3) var<storage, read_write> m: array<f32>;
@group(0) @binding(4) var<storage, read_write> v: array<f32>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) gid: vec3u) {
    let i = gid.x;
    if i >= arrayLength(&weight) { return; }
    let g = clamp(grad[i], -hyper.clip, hyper.clip);
    m[i] = hyper.beta1 * m[i] + (1.0 - hyper.beta1) * g;
    v[i] = hyper.beta2 * v[i] + (1.0 - hyper.beta2) * g * g;
    let m_hat = m[i] / (1.0 - pow(hyper.beta1, f32(hyper.step)));
    let v_hat = v[i] / (1.0 - pow(hyper.beta2, f32(hyper.step)));
    weight[i] -= hyper.lr * hyper.decay * weight[i];
    weight[i] -= hyper.lr * m_hat / (sqrt(v_hat) + hyper.eps);
}
