//! A barrier or a limit that a candidate drops is missed only on some inputs. A guess finds those.

use crate::search::{compare, kernel};
use crate::subtle_changes::{is_caught, with_settings};

/// Sums tiles of `x` through workgroup memory. Its loop repeats only if both counts are large.
const TILES: &str = "struct P { width: u32, depth: u32 }
    @group(0) @binding(0) var<uniform> p: P;
    @group(0) @binding(1) var<storage, read> x: array<f32>;
    @group(0) @binding(2) var<storage, read_write> y: array<f32>;
    var<workgroup> tile: array<f32, 64>;
    @compute @workgroup_size(64)
    fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) at: u32) {
        var sum = 0.0;
        for (var k = 0u; k < min(p.width / 4u, p.depth / 4u); k += 16u) {
            tile[at] = x[id.x + k];
            workgroupBarrier();
            sum += tile[63u - at];
            workgroupBarrier(); // before the next tile
        }
        y[id.x] = sum;
    }";

#[test]
fn a_barrier_that_only_a_second_turn_needs_is_missed() {
    compare(TILES, "wgsl", ["workgroupBarrier(); // before the next tile", ""])
        .exits(3)
        .says("race");
}

#[test]
fn a_barrier_that_nothing_needs_may_go() {
    let source = TILES.replace("y[id.x] =", "storageBarrier();\ny[id.x] =");
    compare(&source, "wgsl", ["storageBarrier();", ""]).passes();
}

#[test]
fn a_barrier_before_an_access_that_was_never_made_is_unchecked() {
    let source = TILES.replace(
        "y[id.x] = sum;",
        "tile[at] = sum;
        workgroupBarrier(); // for a rare sum
        if bitcast<u32>(sum) * 2654435761u == 305419897u { sum = tile[63u - at]; }
        y[id.x] = sum;",
    );
    compare(&source, "wgsl", ["workgroupBarrier(); // for a rare sum", ""]).exits(5);
}

/// On any input that a guess finds, each thread counts into the slot that it reads.
const COUNTER: &str = "@group(0) @binding(0) var<storage, read> x: array<u32>;
    @group(0) @binding(1) var<storage, read_write> y: array<u32>;
    var<workgroup> counts: array<atomic<u32>, 64>;
    @compute @workgroup_size(64)
    fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) at: u32) {
        let slot = select(at, 63u - at, x[id.x] * x[id.x] * 2654435761u == 305419898u);
        atomicAdd(&counts[slot], x[id.x]);
        workgroupBarrier(); // between sums
        atomicAdd(&counts[slot], 1u);
        workgroupBarrier(); // before they are read
        y[id.x] = atomicLoad(&counts[at]);
    }";

#[test]
fn a_barrier_between_atomics_may_go_only_if_they_can_change_places() {
    compare(COUNTER, "wgsl", ["workgroupBarrier(); // before they are read", ""]).exits(5);
    compare(COUNTER, "wgsl", ["workgroupBarrier(); // between sums", ""]).passes();
}

#[test]
fn a_lower_limit_must_matter_where_it_binds() {
    let body = "let slope = p.scale * (x[i ^ 1u] - x[i ^ 2u]);
        let size = max(1e-5, sqrt(slope * slope));
        y[i] = 1.0 + x[i] * slope / size;";
    let bug = ["max(1e-5, sqrt(slope * slope))", "sqrt(slope * slope)"];
    is_caught(&with_settings("scale: f32", body), bug);
}

#[test]
fn a_limit_that_can_never_bind_may_go() {
    let source = kernel("1.0 / (1.0 + max(exp(x[i]), 0.0))");
    compare(&source, "wgsl", ["max(exp(x[i]), 0.0)", "exp(x[i])"]).passes();
    let source = kernel("clamp(clamp(x[i], 0.25, 0.5), 0.0, 1.0)");
    compare(&source, "wgsl", ["clamp(clamp(x[i], 0.25, 0.5), 0.0, 1.0)", "clamp(x[i], 0.25, 0.5)"])
        .passes();
}

#[test]
fn a_mask_on_a_signed_byte_cannot_be_dropped_unseen() {
    let source = "#version 450
        #extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
        layout(local_size_x = 64) in;
        layout(binding = 0) readonly buffer X { int8_t bytes[]; };
        layout(binding = 1) writeonly buffer Y { float y[]; };
        void main() {
            uint i = gl_GlobalInvocationID.x;
            uint low = uint(bytes[2 * i]) & 0xffu;
            y[i] = unpackHalf2x16(low | (uint(bytes[2 * i + 1]) & 0xffu) << 8).x;
        }";
    assert_ne!(compare(source, "comp", ["i]) & 0xffu", "i])"]).code, Some(0));
}
