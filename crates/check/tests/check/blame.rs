//! Who is at fault, and on which inputs.

use std::cell::Cell;

use shader_bench_workload::{BuildId, Cause};

use crate::support::{Buffers, Lab, SIGNED, map};

#[test]
fn a_baseline_that_differs_from_itself_is_not_blamed_on_the_candidate() {
    // It may go astray at once, or only when it is asked again, or at first and never after.
    for is_astray in [|call| call % 2 == 0, |call| call == 6, |call| call <= 3] {
        let calls = Cell::new(0);
        let racy = |buffers: &mut Buffers| {
            calls.set(calls.get() + 1);
            map(|x, i| x[i] + f32::from(i == 7 && is_astray(calls.get())))(buffers);
        };
        let fault =
            Lab::floats("").check(&racy, &map(|x, i| x[i] + f32::from(i == 8))).err().unwrap();
        assert_eq!(
            (fault.cause, fault.build),
            (Cause::NotDeterministic, Some(BuildId::BASELINE)),
            "{fault}"
        );
        assert!(fault.message.contains("not deterministic") && fault.message.contains("`y[7]`"));
    }
}

#[test]
fn a_difference_on_a_further_set_alone_names_the_set_and_the_way_out() {
    let lab = Lab::new(
        "",
        &[("x", "f32", SIGNED), ("y", "f32", "output = true")],
        "[inputs.wide]\nx = { magnitudes = [1e-3, 1e3] }",
    );
    let softmax = |is_safe: bool| {
        map(move |x, i| {
            let top = if is_safe { x[i].max(x[i ^ 1]) } else { 0.0 };
            (x[i] - top).exp() / ((x[i] - top).exp() + (x[i ^ 1] - top).exp())
        })
    };
    Lab::floats("").passes(&softmax(true), &softmax(false));
    let message = lab.catches(&softmax(true), &softmax(false));
    assert!(
        message.starts_with("only on the inputs `wide`")
            && message.contains("narrow or delete [inputs.wide]")
    );
}

#[test]
fn a_changed_input_is_wrong_output() {
    let clobbers = |buffers: &mut Buffers| {
        map(|x, i| x[i])(buffers);
        buffers.store("x", 3, 0);
    };
    assert!(
        Lab::floats("").catches(&map(|x, i| x[i]), &clobbers).contains("input `x` changed at 3")
    );
}
