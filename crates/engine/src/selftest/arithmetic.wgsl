// In thousandths of the real work.
const EXTRA = 0u;

struct Args {
    rounds: u32,
    zero: u32,
}

@group(0) @binding(0) var<uniform> args: Args;
@group(0) @binding(1) var<storage, read> src: array<u32>;
@group(0) @binding(2) var<storage, read_write> dst: array<u32>;

// One loop runs the real turns and the planted ones, so a turn costs the same in both builds.
// The planted turns reach the output through a uniform that no compiler knows to be 0.
@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    var state = src[id.x];
    var result = state;
    let turns = args.rounds * (1000u + EXTRA) / 1000u + args.zero;
    for (var turn = 0u; turn < turns; turn++) {
        state = (state ^ (state >> 13u)) * 0x2c1b3c6du + 1u;
        if turn < args.rounds {
            result = state;
        }
    }
    dst[id.x] = result + state * args.zero;
}
