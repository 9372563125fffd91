struct Args { count: u32, radius: u32 }

override GROUP = 64u;

@group(0) @binding(0) var<uniform> args: Args;
@group(0) @binding(1) var<storage, read> signal: array<f32>;
@group(0) @binding(2) var<storage, read_write> smoothed: array<f32>;

@compute @workgroup_size(GROUP)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= args.count { return; }
    var at = (id.x + args.count - args.radius) % args.count;
    var sum = 0.0;
    for (var tap = 0u; tap <= 2u * args.radius; tap++) {
        sum += signal[at];
        at = (at + 1u) % args.count;
    }
    smoothed[id.x] = sum / f32(2u * args.radius + 1u);
}
