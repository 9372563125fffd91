@group(0) @binding(0) var<storage, read_write> data: array<vec4f>;

// The data is zeros, which no compiler can know.
fn twice(x: vec4f, c: vec4f) -> vec4f {
    return fma(fma(x, c, c), c, c);
}

fn eight_times(x: vec4f, c: vec4f) -> vec4f {
    return twice(twice(twice(twice(x, c), c), c), c);
}

fn sixty_four_times(x: vec4f, c: vec4f) -> vec4f {
    let half = eight_times(eight_times(eight_times(eight_times(x, c), c), c), c);
    return eight_times(eight_times(eight_times(eight_times(half, c), c), c), c);
}

@compute @workgroup_size(256)
fn multiply_and_add(@builtin(local_invocation_index) lane: u32) {
    let c = data[0];
    var x = data[lane];
    for (var turn = 0u; turn < TURNS; turn++) {
        x = sixty_four_times(x, c);
    }
    if any(x != vec4f()) {
        data[lane] = x;
    }
}
