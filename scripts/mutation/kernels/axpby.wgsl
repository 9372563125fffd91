struct Args { n: u32, x_offset: u32, y_offset: u32, alpha: f32, beta: f32 }

@group(0) @binding(0) var<uniform> args: Args;
@group(0) @binding(1) var<storage, read> x: array<f32>;
@group(0) @binding(2) var<storage, read_write> y: array<f32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) gid: vec3u) {
    let i = gid.x;
    if i >= args.n { return; }
    let scaled = args.alpha * x[args.x_offset + i];
    y[args.y_offset + i] = scaled + args.beta * y[args.y_offset + i];
}
