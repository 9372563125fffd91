override GROUP: u32;

@group(0) @binding(0) var<storage> steps: array<u32>;
@group(0) @binding(1) var<storage, read_write> totals: array<u32>;
@group(0) @binding(2) var picture: texture_storage_2d<r32float, read_write>;

@compute @workgroup_size(GROUP)
fn count(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&totals) { return; }
    var total = 0u;
    for (var rest = steps[id.x]; rest > 0u; rest /= 2u) { total++; }
    totals[id.x] = total;
}

@compute @workgroup_size(GROUP)
fn double(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&totals) { totals[id.x] *= 2u; }
}

@compute @workgroup_size(8, 8)
fn paint(@builtin(global_invocation_id) id: vec3u) {
    textureStore(picture, id.xy, vec4f(f32(id.x + id.y)));
}

@compute @workgroup_size(8, 8)
fn darken(@builtin(global_invocation_id) id: vec3u) {
    textureStore(picture, id.xy, textureLoad(picture, id.xy) * 0.5);
}
