//! Variables that a compiler renamed, stripped of their names or moved.

use crate::support::*;

const SUM: &str = "sizes = [256]
    [buffers.gain]\nvalue = 2
    [buffers.a]\nlength = 'n'\nfill = 'bits'
    [buffers.b]\nlength = 'n'\nfill = 'bits'
    [buffers.y]\nlength = 'n'\noutput = true
    [[passes]]\nshader = 'k'\nthreads = ['n']";

/// As a guess states them.
fn with_bindings() -> String {
    ["gain", "a", "b", "y"].iter().enumerate().fold(SUM.to_owned(), |text, (binding, name)| {
        text.replace(
            &format!("[buffers.{name}]"),
            &format!("[buffers.{name}]\nbinding = {binding}"),
        )
    })
}

fn sum([gain, a, b, y]: [&str; 4], [g, i, j, k]: [u32; 4]) -> Shader {
    let declarations = format!(
        "@group(0) @binding({g}) var<uniform> {gain}: u32;
         @group(0) @binding({i}) var<storage, read> {a}: array<u32>;
         @group(0) @binding({j}) var<storage, read> {b}: array<u32>;
         @group(0) @binding({k}) var<storage, read_write> {y}: array<u32>;"
    );
    wgsl(&declarations, &format!("{y}[i] = {a}[i] + {gain} * {b}[i];"))
}

const NAMES: [&str; 4] = ["gain", "a", "b", "y"];
const PLACES: [u32; 4] = [0, 1, 2, 3];

#[test]
fn variables_are_found_whatever_became_of_their_names_and_bindings() {
    let (decorated, foreign) = (["gain_0", "a_0", "b_0", "y_0"], ["p", "q", "r", "s"]);
    for (other, wanted) in [
        (sum(decorated, PLACES), "0=gain 1=a 2=b 3=y"),
        (sum(decorated, [3, 2, 1, 0]), "0=y 1=b 2=a 3=gain"),
        (sum(foreign, PLACES), "0=gain 1=a 2=b 3=y"),
        (sum(foreign, [1, 2, 3, 4]), "1=gain 2=a 3=b 4=y"),
        (sum(["p", "b", "r", "y"], [0, 2, 1, 3]), "0=gain 1=a 2=b 3=y"),
        (sum(NAMES, PLACES).by_naga(false), "0=gain 1=a 2=b 3=y"),
        (sum(NAMES, [2, 3, 4, 5]).by_naga(false), "2=gain 3=a 4=b 5=y"),
        (sum(NAMES, [3, 1, 2, 0]).by_naga(false), "0=y 1=a 2=b 3=gain"),
    ] {
        for plan in either_way(SUM, &sum(NAMES, PLACES), &other) {
            assert_eq!(bound(&plan), wanted);
        }
        assert_eq!(bound(&plans(&with_bindings(), [&sum(NAMES, PLACES), &other])[1]), wanted);
    }
}

#[test]
fn glsl_needs_no_binding_keys_beside_a_build_that_kept_its_names() {
    let named = glsl(
        "layout(binding = 0) uniform G { uint scale; } gain;
         layout(binding = 1) buffer A { uint a[]; };
         layout(binding = 2) buffer B { uint b[]; };
         layout(binding = 3) buffer Y { uint y[]; };",
        "y[i] = a[i] + gain.scale * b[i];",
    );
    for plan in either_way(SUM, &named, &named.stripped()) {
        assert_eq!(bound(&plan), "0=gain 1=a 2=b 3=y");
    }
    assert_says(&refusal(SUM, &named.stripped()), "give its buffer `binding = [0, 0]`");
}

#[test]
fn a_match_that_went_by_another_build_is_noted() {
    let [baseline, candidate] =
        plans(SUM, [&sum(NAMES, PLACES), &sum(["gain", "q", "b", "y"], [0, 4, 2, 3])]);
    assert!(baseline.notes.is_empty());
    assert_eq!(candidate.notes, ["of its variables, `q` is taken for `a`"]);
}

#[test]
fn a_stated_binding_outranks_the_other_builds() {
    let workload = SUM
        .replace("[buffers.a]", "[buffers.a]\nbinding = 2")
        .replace("[buffers.b]", "[buffers.b]\nbinding = 1")
        .replace("[buffers.y]", "[buffers.y]\nbinding = 3")
        .replace("[buffers.gain]", "[buffers.gain]\nbinding = 0");
    let nameless = sum(NAMES, [0, 2, 1, 3]).by_naga(false);
    assert_eq!(bound(&plans(&workload, [&sum(NAMES, PLACES), &nameless])[1]), "0=gain 1=b 2=a 3=y");
}

#[test]
fn code_that_reads_the_wrong_buffer_is_not_mended() {
    let spare = "@group(0) @binding(4) var<storage, read> c: array<u32>;\n@compute";
    let right = sum(NAMES, PLACES).replace("@compute", spare);
    let wrong = right.replace("* b[i]", "* c[i]");
    for workload in [SUM, &with_bindings()] {
        assert_says(&failure(workload, &[&right, &wrong]), "nothing supplies `c`");
        let stripped = wrong.by_naga(false).stripped();
        assert_says(&failure(workload, &[&right, &stripped]), "group 0, binding 4");
    }
}

#[test]
fn two_bindings_never_become_one_buffer_unless_bind_says_so() {
    let shader = glsl(
        "layout(binding = 0) buffer A { uint src[]; } first;
         layout(binding = 2) buffer B { uint src[]; } second;
         layout(binding = 1) buffer C { uint dst[]; };",
        "dst[i] = first.src[i] + 2 * second.src[i];",
    );
    assert_says(&refusal(WORKLOAD, &shader), "nothing supplies its `first`");
    let stated = WORKLOAD.replace("[buffers.src]", "[buffers.src]\nbinding = 0");
    assert_says(&refusal(&stated, &shader), "nothing supplies its `second`");
    let both = format!("{WORKLOAD}bind = {{ first = 'src', second = 'src' }}");
    assert_eq!(bound(&plans(&both, [&shader, &shader])[0]), "0=src 1=dst 2=src");

    // `src` moved, and another variable took its binding.
    let copying = wgsl(BUFFERS, "dst[i] = src[i];");
    let extra = format!(
        "{} @group(0) @binding(0) var<storage, read> more: array<u32>;",
        BUFFERS.replace("binding(0)", "binding(2)")
    );
    let candidate = wgsl(&extra, "dst[i] = src[i] + more[i];");
    assert_says(&failure(&stated, &[&copying, &candidate]), "nothing supplies `more`");
}

#[test]
fn a_sampler_that_only_one_build_needs_is_a_default_one() {
    let workload = "sizes = [8]
        [textures.t]\nbinding = 0\nsize = ['n', 'n']\nfill = 'bits'
        [buffers.u]\nbinding = 1\nvalue = 0.5
        [textures.canvas]\nsize = ['n', 'n']\noutput = true
        [[passes]]\nfragment = 'k'\ntarget = 'canvas'";
    let loading = Shader::wgsl(
        "@group(0) @binding(0) var t: texture_2d<f32>; @group(0) @binding(1) var<uniform> u: f32;
         @fragment fn main(@builtin(position) p: vec4f) -> @location(0) vec4f {
             return textureLoad(t, vec2i(p.xy), 0) * u;
         }",
    );
    let sampling = loading
        .replace("@binding(1)", "@binding(1) var s: sampler; @group(0) @binding(2)")
        .replace("textureLoad(t, vec2i(p.xy), 0)", "textureSample(t, s, p.xy / 8.0)");
    for other in [&sampling, &sampling.by_naga(false)] {
        for plan in either_way(workload, &loading, other) {
            assert_eq!(bound(&plan), "0=t 1=default sampler 2=u");
        }
    }
    assert_says(&refusal(workload, &sampling), "nothing supplies its `s`");
}
