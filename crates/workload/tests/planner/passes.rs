//! Loops, swaps, copies and counts, as steps.

use shader_bench_workload::{Plan, Role, Step};

use crate::members::{valued, with_args};
use crate::support::*;

/// What each step touches.
fn steps(plan: &Plan) -> Vec<String> {
    let names =
        |step: &Step| Vec::from_iter(step.resources().iter().map(|&id| &*plan.resources[id].name));
    plan.steps.iter().map(|step| names(step).join(" ")).collect()
}

#[test]
fn threads_round_up_to_each_builds_own_workgroups_and_fold_past_one_dimension() {
    let wide = copying().replace("size(64)", "size(100)");
    let [exact, rounded] = plans(WORKLOAD, [&copying(), &wide]);
    assert_eq!((groups(&exact), groups(&rounded)), ([4, 1, 1], [3, 1, 1]));
    let folded = WORKLOAD.replace("[256]", "['70001 * 64']") + "fold = true";
    assert_eq!(groups(&plans(&folded, [&copying()])[0]), [35_001, 2, 1]);
}

#[test]
fn a_swap_trades_names_after_each_turn() {
    let workload =
        WORKLOAD.replace("'bits'", "'bits'\ncheck = false") + "repeat = 3\nswap = ['src', 'dst']";
    let [plan] = plans(&workload, [&copying()]);
    assert_eq!(steps(&plan), ["src dst", "dst src", "src dst"]);
    assert!(
        plan.resources
            .iter()
            .map(|resource| resource.role)
            .eq([Role::State { restore: true }, Role::Output])
    );
}

#[test]
fn an_input_that_a_loop_varies_is_one_resource_for_each_value() {
    let loops =
        "threads = ['n']\nfor.a = { from = 1, to = 2 }\nfor.b = { from = 'a', to = 1, step = -1 }";
    let workload = valued("{ step = 'b' }").replace("threads = ['n']", loops);
    let [plan] = plans(&workload, [&with_args("", "step: u32")]);
    assert_eq!(steps(&plan), ["src dst args#b=1", "src dst args#b=2", "src dst args#b=1"]);
}

#[test]
fn copies_and_indirect_counts_must_lie_within_their_buffers() {
    let copy = format!(
        "{WORKLOAD}[buffers.spare]\nlength = 'n'\n[[passes]]\ncopy = {{ from = 'dst', to = 'spare' }}"
    );
    let [plan] = &plans(&copy, [&copying()])[..] else { panic!() };
    assert!(matches!(plan.steps[1], Step::Copy(transfer) if transfer.bytes(plan) == 1024));
    assert_says(
        &refusal(&copy.replace("'spare' }", "'spare', bytes = 2048 }"), &copying()),
        "cannot copy",
    );
    let indirect = WORKLOAD.replace(
        "threads = ['n']",
        "indirect = 'counts'\nindirect_offset = 4\n[buffers.counts]\nvalue = 1",
    );
    assert_says(&refusal(&indirect, &copying()), "holds no three aligned counts at offset 4");
    assert_eq!(steps(&plans(&(indirect + "\nlength = 4"), [&copying()])[0]), ["src dst counts"]);
}

#[test]
fn a_copy_of_texels_or_a_clear_is_completed_or_refused_by_webgpus_rules() {
    let with = |keys: &str, pass: &str| {
        format!(
            "{WORKLOAD}[textures.t]\nsize = [8, 4]\n{keys}\n[[passes]]\n{pass}\n[[passes]]\ntarget = 't'\npasses = []"
        )
    };
    for (pass, bytes) in [
        ("copy = { from = 'dst', to = 't' }", 128),
        ("copy = { from = { name = 't', origin = [6, 1, 0] }, to = 'dst' }", 24),
        ("copy = { from = 't', to = { name = 't', level = 1 }, size = [4, 2, 1] }", 32),
        ("clear = { name = 'dst', offset = 1000 }", 24),
    ] {
        let [plan] = plans(&with("levels = 2", pass), [&copying()]);
        assert!(matches!(plan.steps[1], Step::Copy(copy) if copy.bytes(&plan) == bytes), "{pass}");
        assert!(plan.steps[2].draw().unwrap().is_empty());
    }
    let from_buffer = "copy = { from = 'dst', to = 't' }";
    for (keys, pass, cause) in [
        ("", "copy = { from = 'dst', to = 't', size = [9, 1, 1] }", "do not fit"),
        ("", "copy = { from = 'dst', to = 't', bytes = 4 }", "takes `size`"),
        ("", "copy = { from = 'dst', to = { name = 't', level = 1 } }", "has no level 1"),
        ("", "copy = { from = 'dst', to = { name = 't', offset = 4 } }", "is a texture"),
        ("", "copy = { from = { name = 'dst', offset = 256 }, to = 't' }", "end at 1056"),
        ("", "copy = { from = { name = 'dst', bytes_per_row = 32 }, to = 't' }", "multiple of 256"),
        ("", "copy = { from = 't', to = 't' }", "other layers or another level"),
        ("format = 'depth24plus'", from_buffer, "cannot be copied to or from a buffer"),
        ("format = 'astc-5x4-unorm'", from_buffer, "whole blocks of 5 by 4"),
        ("", "clear = { name = 'dst', offset = 2 }", "cannot clear"),
        ("", "clear = 't'", "is not a buffer"),
    ] {
        assert_says(&refusal(&with(keys, pass), &copying()), cause);
    }
}
