//! A check that proves next to nothing gives no verdict, and sparse work still gets one.

use crate::support::{Buffers, Lab, N, SIGNED, map, partly};

#[test]
fn an_output_that_is_nearly_all_nan_unwritten_constant_or_saturated_proves_nothing() {
    let lab = Lab::floats("");
    lab.proves_nothing(&map(|x, i| (x[i] - 0.95).sqrt()), "nearly every value is NaN");
    lab.proves_nothing(&partly(|x, _, i| (i % 32 == 0).then_some(x[i])), "never written");
    lab.proves_nothing(&partly(|_, _, _| None), "neither build wrote any of it");
    lab.proves_nothing(&map(|x, i| x[i].max(0.98)), "one constant");
    lab.proves_nothing(&map(|_, _| 0.0), "all zeros would pass");
    lab.proves_nothing(&map(|x, i| (x[i] * 1000.0).tanh()), "saturated");
    Lab::floats("tolerance = { abs = 5 }")
        .proves_nothing(&map(|x, i| x[i]), "change the fill or the tolerance");
    Lab::floats("tolerance = { outliers = 0.2 }")
        .proves_nothing(&map(|x, i| x[i].max(0.7)), "one constant");
}

#[test]
fn a_constant_colour_proves_nothing_and_a_constant_alpha_does_no_harm() {
    let lab = Lab::new("", &[("x", "vec4f", SIGNED), ("y", "vec4f", "output = true")], "");
    lab.proves_nothing(&map(|_, i| (i % 4) as f32), "one constant");
    let opaque = map(|x, i| if i % 4 == 0 { x[i] } else { 1.0 });
    lab.passes(&opaque, &opaque);
}

#[test]
fn a_mask_a_sign_and_a_rectifier_are_telling() {
    for value in [
        |x: f32| f32::from(x > 0.0),
        |x: f32| (x * 99.0).round().clamp(-1.0, 1.0),
        |x: f32| x.max(0.0),
    ] {
        let kernel = map(|x, i| value(x[i]));
        Lab::floats("").passes(&kernel, &kernel);
    }
}

#[test]
fn an_update_of_next_to_nothing_by_many_threads_proves_nothing() {
    let lab = Lab::floats(SIGNED);
    lab.proves_nothing(&partly(|x, y, i| (i == 0).then_some(y[i] + x[i])), "unchanged");
    lab.proves_nothing(&partly(|x, y, i| Some(y[i] * (1.0 + 1e-7 * x[i]))), "unchanged");
}

#[test]
fn a_small_update_of_a_large_buffer_keeps_working() {
    let update =
        |count: usize, by: f32| partly(move |x, y, i| (i < count).then_some(y[i] + by * x[i]));
    let in_place = format!("{SIGNED}\noutput = true");
    Lab::new("", &[("x", "f32", SIGNED), ("y", "f32", &in_place)], "threads = [1]")
        .catches(&update(1, 1.0), &update(1, 2.0));
    Lab::floats(SIGNED).catches(&update(40, 1.0), &update(39, 1.0));
    Lab::floats(&format!("{SIGNED}\nsparse = true")).catches(&update(1, 1.0), &update(1, 2.0));
}

#[test]
fn a_compaction_and_a_counter_keep_working() {
    let keep = |least: f32| {
        move |buffers: &mut Buffers| {
            let kept: Vec<_> = buffers.floats("x").into_iter().filter(|&x| x > least).collect();
            (0..).zip(&kept).for_each(|(index, x)| buffers.store("y", index, x.to_bits()));
            buffers.store("count", 0, kept.len() as u32);
        }
    };
    for (counter, y) in [
        ("u32", ""),
        ("atomic<u32>", "unordered = true"),
        ("atomic<u32>", "unordered = true\ncount = 'count'"),
        ("u32", "fill = 0"),
    ] {
        let y = format!("output = true\n{y}");
        let buffers = [
            ("x", "f32", SIGNED),
            ("count", counter, "length = 1\nfill = 0\noutput = true"),
            ("y", "f32", &y),
        ];
        Lab::new("", &buffers, "").catches(&keep(0.99), &keep(0.98));
    }
}

#[test]
fn a_telling_total_does_not_vouch_for_a_saturated_array_but_quiet_flags_get_a_note() {
    let lab = |length| {
        Lab::new(
            "",
            &[("x", "f32", SIGNED), ("y", "f32", "output = true"), ("z", "f32", length)],
            "",
        )
    };
    let kernel = |buffers: &mut Buffers| {
        map(|_, _| 1.0)(buffers);
        (0..buffers.words("z").len())
            .zip(buffers.words("x"))
            .for_each(|(index, x)| buffers.store("z", index, x));
    };
    lab("length = 1\noutput = true").proves_nothing(&kernel, "`y`: one constant");
    let checker = lab(&format!("length = {N}\noutput = true")).check(&kernel, &kernel).unwrap();
    assert!(checker.notes()[0].starts_with("the check says little of `y`"));
}
