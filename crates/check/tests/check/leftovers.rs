//! A kernel does not pass on what an earlier call left.

use crate::support::{Buffers, Lab, N, SIGNED, map, partly};
use shader_bench_workload::BuildId;

#[test]
fn a_result_that_depends_on_what_the_output_held_is_caught() {
    let copy = map(|x, i| x[i]);
    for join in [f32::min, f32::max, |old: f32, new| if old.is_nan() { new } else { old }] {
        Lab::floats("").catches(&copy, &partly(|x, y, i| Some(join(y[i], x[i]))));
    }
    let joins: [fn(u32, u32) -> u32; 7] = [
        u32::min,
        u32::max,
        u32::wrapping_add,
        |old, new| old | new,
        |old, new| old & new,
        |old, new| (old as i32).min(new as i32) as u32,
        |old, new| (old as i32).max(new as i32) as u32,
    ];
    let signed = joins[1..].iter().map(|&join| ("i32", join));
    for (element, join) in joins.map(|join| ("u32", join)).into_iter().chain(signed) {
        let lab = Lab::new(
            "",
            &[
                ("x", element, "fill = { random = [1, 1000] }"),
                ("y", element, "length = 1\noutput = true"),
            ],
            "",
        );
        let kernel = |join: fn(u32, u32) -> u32| {
            move |buffers: &mut Buffers| {
                buffers.store("y", 0, join(buffers.words("y")[0], buffers.words("x")[0]))
            }
        };
        lab.catches(&kernel(|_, new| new), &kernel(join));
    }
}

#[test]
fn a_kernel_that_skips_outputs_that_look_finished_is_caught() {
    let lazy = partly(|x, y, i| (!y[i].is_finite()).then_some(x[i]));
    assert!(Lab::floats("").catches(&map(|x, i| x[i]), &lazy).starts_with("after timing"));
}

/// Works through `t`, unless `done` says that it has done so `limit` times.
fn staged(limit: u32) -> impl Fn(&mut Buffers) {
    move |buffers| {
        let done = buffers.words("done")[0];
        if done < limit {
            (0..).zip(buffers.words("x")).for_each(|(index, x)| buffers.store("t", index, x + 1));
        }
        buffers.store("done", 0, done + 1);
        (0..).zip(buffers.words("t")).for_each(|(index, t)| buffers.store("y", index, t));
    }
}

fn with_scratch(fill: &str, done: &str) -> Lab {
    Lab::new(
        "",
        &[
            ("x", "u32", fill),
            ("done", "u32", done),
            ("t", "u32", ""),
            ("y", "u32", "output = true"),
        ],
        "",
    )
}

#[test]
fn results_left_in_scratch_are_caught_whatever_the_fill() {
    for fill in ["fill = { random = [0, 9999] }", "fill = 'index'"] {
        with_scratch(fill, "length = 1").catches(&staged(u32::MAX), &staged(1));
    }
}

#[test]
fn a_kernel_that_stops_working_only_after_several_calls_is_caught_after_timing() {
    for fill in ["fill = { random = [0, 9999] }", "fill = 'index'"] {
        let message = with_scratch(fill, "length = 1").catches(&staged(u32::MAX), &staged(6));
        assert!(message.starts_with("after timing"), "{message}");
    }
}

#[test]
fn state_that_is_not_restored_is_checked_as_a_call_leaves_it() {
    let lab = with_scratch("fill = 'index'", "length = 1\ncheck = false\nrestore = false");
    let once = |buffers: &mut Buffers| {
        if buffers.words("done")[0] == 0 {
            staged(1)(buffers);
        }
    };
    assert!(lab.catches(&staged(u32::MAX), &once).contains("state that is not restored"));
}

#[test]
fn a_kernel_that_is_right_for_one_draw_only_is_caught() {
    let first = std::cell::OnceCell::new();
    let memorised = map(|x, i| first.get_or_init(|| x.to_vec())[i]);
    assert!(Lab::floats("").catches(&map(|x, i| x[i]), &memorised).starts_with("on a second draw"));
}

#[test]
fn a_kernel_that_leaves_its_scratch_as_it_found_it_passes() {
    let lab =
        Lab::new("", &[("x", "f32", SIGNED), ("t", "f32", ""), ("y", "f32", "output = true")], "");
    let kernel = |buffers: &mut Buffers| {
        let (x, t) = (buffers.floats("x"), buffers.floats("t"));
        (0..N).for_each(|i| buffers.store("y", i, (x[i] + t[i]).to_bits()));
    };
    lab.passes(&kernel, &kernel);
}

#[test]
fn values_that_both_builds_leave_unwritten_are_counted_and_one_build_may_not_differ() {
    let some = |count: usize| partly(move |x, _, i| (i < count && x[i] > -0.5).then_some(x[i]));
    let checker = Lab::floats("").check(&some(N), &some(N)).unwrap();
    assert!(
        (N / 5..N / 3).contains(&(checker.check_of(BuildId::at(1)).unwrap().unwritten as usize))
    );
    assert!(Lab::floats("").catches(&some(N), &some(N - 9)).contains("was never written"));
    assert!(Lab::floats("").catches(&some(N - 9), &some(N)).contains("it left unwritten"));
}

#[test]
fn a_value_beside_a_threshold_is_excused_on_the_timed_draw_alone() {
    let inputs = std::cell::RefCell::new(Vec::new());
    let spy = |buffers: &mut Buffers| {
        inputs.borrow_mut().push(buffers.floats("x")[0]);
        map(|x, i| x[i])(buffers);
    };
    let lab = Lab::floats("");
    lab.passes(&spy, &spy);
    let [fixed, _, timed, ..] = inputs.borrow()[..] else { panic!("a check makes three calls") };
    let step = |is_past: fn(&f32, &f32) -> bool, threshold: f32, height: f32| {
        map(move |x, i| if is_past(&x[i], &threshold) { x[i] + height } else { x[i] })
    };
    lab.passes(&step(f32::gt, timed, 1.0), &step(f32::ge, timed, 1.0));
    lab.catches(&step(f32::gt, fixed, 1.0), &step(f32::ge, fixed, 1.0));
    // No rounding of the inputs gives this value.
    let rare_bug = map(|x, i| if x[i] == timed { 5.0 } else { x[i] });
    assert!(lab.catches(&map(|x, i| x[i]), &rare_bug).starts_with("on a second draw"));
}
