//! Kernels for which plain sizes and fills give no test. A guess catches a bug in each, and passes a rewrite.

use shader_bench_record::Status;

use crate::search::compare;
use crate::support::shader;

#[track_caller]
fn tells_apart(source: &str, extension: &str, bug: [&str; 2], rewrite: [&str; 2]) {
    compare(source, extension, bug).fails(Status::WrongOutput, "");
    compare(source, extension, rewrite).passes();
}

#[test]
fn sizes_may_be_specialisation_constants_with_other_names() {
    let source = "#version 450
        layout(local_size_x = 16, local_size_y = 4) in;
        layout(constant_id = 0) const uint N = 1;
        layout(constant_id = 1) const uint K = 1;
        const uint row = N;
        layout(binding = 0) readonly buffer A { vec4 a[]; };
        layout(binding = 1) readonly buffer B { vec4 b[]; };
        layout(binding = 2) writeonly buffer C { float c[]; };
        void main() {
            uvec2 at = gl_GlobalInvocationID.xy;
            float sum = 0.0;
            for (uint k = 0; k < K / 4; k++) {
                sum += dot(a[at.y * (K / 4) + k], b[at.x * (K / 4) + k]);
            }
            c[at.y * row + at.x] = sum;
        }";
    tells_apart(source, "comp", ["sum +=", "sum ="], ["at.y * row + at.x", "at.x + row * at.y"]);
}

#[test]
fn a_workgroup_gets_the_width_that_its_memory_has() {
    let source = "#version 450
        layout(local_size_x_id = 0) in;
        layout(binding = 0) readonly buffer X { float x[]; };
        layout(binding = 1) writeonly buffer Y { float y[]; };
        shared float tile[64];
        void main() {
            tile[gl_LocalInvocationID.x] = x[gl_GlobalInvocationID.x] * 2.0;
            barrier();
            y[gl_GlobalInvocationID.x] = tile[63 - gl_LocalInvocationID.x];
        }";
    tells_apart(source, "comp", ["* 2.0", "* 2.5"], ["* 2.0", "/ 0.5"]);
}

#[test]
fn planes_that_are_updated_in_place_lie_apart() {
    let buffers = "struct P { count: u32, plane: u32 }
        @group(0) @binding(0) var<uniform> p: P;
        @group(0) @binding(1) var<storage, read_write> y: array<f32>;";
    let body = "if i >= p.count { return; }
        let old = vec3f(y[i], y[p.plane + i], y[2u * p.plane + i]);
        y[i] = old.y * 3.0;
        y[p.plane + i] = old.z + 1.0;
        y[2u * p.plane + i] = old.x * old.x;";
    tells_apart(
        &shader(buffers, body),
        "wgsl",
        ["* 3.0", "* 3.5"],
        ["old.y * 3.0", "old.y + 2.0 * old.y"],
    );
}

#[test]
fn a_long_shift_gets_a_key_with_high_bits() {
    let source = "#version 450
        #extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
        layout(local_size_x = 64) in;
        layout(binding = 0) readonly buffer X { uint64_t keys[]; };
        layout(binding = 1) writeonly buffer Y { uint digits[]; };
        layout(push_constant) uniform P { uint count; uint shift; };
        void main() {
            uint i = gl_GlobalInvocationID.x;
            if (i < count) digits[i] = uint(keys[i] >> shift) & 255u;
        }";
    tells_apart(
        source,
        "comp",
        ["uint(keys[i] >> shift)", "(uint(keys[i]) >> shift)"],
        ["& 255u", "% 256u"],
    );
}

#[test]
fn floats_in_an_unordered_list_of_integers_may_round_otherwise() {
    let buffers = "@group(0) @binding(0) var<storage, read> x: array<vec2f>;
        @group(0) @binding(1) var<storage, read_write> count: atomic<u32>;
        @group(0) @binding(2) var<storage, read_write> list: array<vec2u>;
        @group(0) @binding(3) var<storage, read_write> keys: array<u32>;";
    let body = "if i >= arrayLength(&x) || x[i].x < 0.0 { return; }
        let at = atomicAdd(&count, 1u);
        let key = (x[i].x + 2.0) * (x[i].y + 3.0) / 7.0;
        keys[at] = bitcast<u32>(key);
        list[at] = vec2u(i, i / 2u);";
    tells_apart(
        &shader(buffers, body),
        "wgsl",
        ["/ 7.0", "/ 7.5"],
        ["(x[i].y + 3.0) / 7.0", "((x[i].y + 3.0) / 7.0)"],
    );
}

#[test]
fn what_a_store_would_leave_as_it_is_need_not_be_stored() {
    let buffers = "struct Body { place: vec4f, mass: vec4f }
        @group(0) @binding(0) var<storage, read_write> bodies: array<Body>;";
    let body = "if i >= arrayLength(&bodies) { return; }
        var own = bodies[i];
        own.place += own.mass;
        bodies[i] = own;";
    let [bug, rewrite] = ["bodies[i].mass = own.mass", "bodies[i].place = own.place"]
        .map(|new| ["bodies[i] = own", new]);
    tells_apart(&shader(buffers, body), "wgsl", bug, rewrite);
}

#[test]
fn nor_need_a_zero_be_added_to_a_counter() {
    let buffers = "@group(0) @binding(0) var<storage, read> x: array<u32>;
        @group(0) @binding(1) var<storage, read_write> totals: array<atomic<u32>>;";
    let body = "if i >= arrayLength(&x) { return; }
        let count = x[i] % 3u;
        atomicAdd(&totals[i], count);";
    let add = "atomicAdd(&totals[i], count);";
    let [bug, rewrite] = [1, 0].map(|least| format!("if count > {least}u {{ {add} }}"));
    tells_apart(&shader(buffers, body), "wgsl", [add, &bug], [add, &rewrite]);
}

#[test]
fn a_list_has_room_for_all_that_is_added_to_it() {
    let buffers = "@group(0) @binding(0) var<storage, read> x: array<f32>;
        @group(0) @binding(1) var<storage, read_write> total: atomic<u32>;
        @group(0) @binding(2) var<storage, read_write> list: array<u32>;";
    let body = "if i >= arrayLength(&x) { return; }
        var count = 0u;
        for (var left = abs(x[i]); left > 0.0; left -= 0.0625) { count++; }
        let start = atomicAdd(&total, count);
        for (var at = 0u; at < count; at++) { list[start + at] = i * 64u + at; }";
    tells_apart(&shader(buffers, body), "wgsl", ["* 64u", "* 32u"], ["i * 64u", "(i << 6u)"]);
}

#[test]
fn a_picture_is_sometimes_blank() {
    let source = "@group(0) @binding(0) var cells: texture_2d<f32>;
        @group(0) @binding(1) var next: texture_storage_2d<rgba16float, write>;
        @compute @workgroup_size(8, 8) fn main(@builtin(global_invocation_id) id: vec3u) {
            if any(id.xy >= textureDimensions(next)) { return; }
            var colour = textureLoad(cells, id.xy, 0);
            if all(colour == vec4f()) {
                colour = vec4f(f32(id.x) * 0.5);
            }
            textureStore(next, id.xy, colour);
        }";
    tells_apart(source, "wgsl", ["* 0.5", "* 0.75"], ["* 0.5", "/ 2.0"]);
}

#[test]
fn an_axis_that_only_seeds_a_hash_has_one_thread() {
    let source = "@group(0) @binding(0) var noise: texture_storage_2d<r32uint, write>;
        @compute @workgroup_size(8, 8) fn main(@builtin(global_invocation_id) id: vec3u) {
            if any(id.xy >= textureDimensions(noise)) { return; }
            let seed = dot(id, vec3u(73u, 9127u, 331u));
            textureStore(noise, id.xy, vec4u(seed * 4u));
        }";
    tells_apart(source, "wgsl", ["* 4u", "* 5u"], ["* 4u", "<< 2u"]);
}

#[test]
fn a_cube_may_be_a_storage_image() {
    let source = "#version 450
        layout(local_size_x = 8, local_size_y = 8) in;
        layout(binding = 0, rgba16f) writeonly uniform imageCube faces;
        layout(binding = 1, rgba16f) readonly uniform image2DArray layers;
        void main() {
            ivec3 at = ivec3(gl_GlobalInvocationID);
            if (any(greaterThanEqual(at.xy, imageSize(faces)))) return;
            vec2 uv = vec2(at.xy) / vec2(imageSize(faces));
            imageStore(faces, at, imageLoad(layers, at) + vec4(uv, at.z * 0.25, 1));
        }";
    tells_apart(source, "comp", ["* 0.25", "* 0.5"], ["* 0.25", "/ 4.0"]);
    let array = source.replace("imageCube", "imageCubeArray").replace("(faces)", "(faces).xy");
    tells_apart(&array, "comp", ["* 0.25", "* 0.5"], ["* 0.25", "/ 4.0"]);
}

#[test]
fn a_kernel_that_is_too_long_to_be_interpreted_whole_is_sampled() {
    let source = "@group(0) @binding(0) var table: texture_storage_2d<r32float, write>;
        @compute @workgroup_size(32, 32) fn main(@builtin(global_invocation_id) id: vec3u) {
            let place = vec2f(id.xy) / vec2f(textureDimensions(table));
            var sum = 0.0;
            for (var i = 0u; i < 4096u; i++) {
                let offset = place - fract(f32(i) * vec2f(0.618034, 0.754878));
                sum += 0.5 * dot(offset, offset);
            }
            textureStore(table, id.xy, vec4f(sum));
        }";
    compare(source, "wgsl", ["0.5 * dot(offset, offset)", "dot(offset, 0.5 * offset)"]).passes();
}

#[test]
fn a_bug_that_only_another_value_of_an_override_shows_does_not_pass() {
    let buffers = "override mode: u32 = 3u;
        @group(0) @binding(0) var<storage, read> x: array<f32>;
        @group(0) @binding(1) var<storage, read_write> y: array<f32>;";
    for store in [
        "y[i] = select(x[i], other, 4711u == mode);",
        "switch mode { case 77u: { y[i] = other; } default: { y[i] = x[i]; } }",
    ] {
        let body =
            format!("if i >= arrayLength(&y) {{ return; }}\nlet other = x[i] * 7.0;\n{store}");
        let run = compare(&shader(buffers, &body), "wgsl", ["* 7.0", "* 8.0"]);
        assert!(matches!(run.code, Some(3 | 5)), "{}", run.stdout);
    }
}
