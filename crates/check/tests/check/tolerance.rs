//! No real value hides behind a large one, and legitimate rewrites pass.

use crate::support::{Buffers, Lab, N, SIGNED, map, partly};

const OUTPUT: &str = "output = true";

#[test]
fn hits_do_not_hide_behind_miss_markers_or_masks() {
    let markers: [fn(f32) -> f32; 4] = [|_| 1e30, |_| f32::MAX, |x| x - 1e9, |x| 1e20 * (2.0 + x)];
    for (marker, share) in markers.into_iter().flat_map(|marker| [(marker, 0.2), (marker, 0.85)]) {
        let kernel =
            |off: f32| map(move |x, i| if x[i] < share { marker(x[i]) } else { x[i] * off });
        Lab::floats("").catches(&kernel(1.0), &kernel(1.001));
    }
}

#[test]
fn zeros_do_not_hide_behind_a_mask() {
    let kernel = |open: f32| map(move |x, i| if x[i] < 0.0 { -1e9 } else { open });
    Lab::floats("").catches(&kernel(0.0), &kernel(0.01));
}

#[test]
fn a_small_component_does_not_hide_beside_large_ones() {
    let vectors = Lab::new("", &[("x", "vec4f", SIGNED), ("y", "vec4f", OUTPUT)], "");
    let is_small: [fn(usize) -> bool; 3] = [|i| i % 4 == 3, |i| i > 3 * N / 4, |i| i == 5];
    let flat = Lab::floats("");
    for (lab, is_small) in
        is_small.into_iter().flat_map(|small| [(&vectors, small), (&flat, small)])
    {
        let kernel =
            |off: f32| map(move |x, i| if is_small(i) { (x[i] + 2.0) * off } else { x[i] * 6.4e6 });
        lab.catches(&kernel(1.0), &kernel(0.5));
    }
    let kernel = |w: f32| map(move |x, i| if i % 4 == 3 { w } else { x[i] * 6.4e6 });
    vectors.catches(&kernel(1.0), &kernel(0.0));
    vectors.catches(&kernel(0.0), &kernel(1.0));
}

#[test]
fn a_small_update_does_not_hide_behind_its_state() {
    let in_place = Lab::floats("fill = { random = [0.5, 1.0] }");
    let step = |rate: f32| partly(move |x, y, i| Some(y[i] + x[i] * rate));
    let message = in_place.catches(&step(1e-4), &step(0.95e-4));
    assert!(!message.contains("tolerance ="), "{message}");
    in_place.passes(&step(1e-4), &partly(|x, y, i| Some(x[i].mul_add(1e-4, y[i]))));

    let step = |rate: f32| map(move |x, i| x[i] + x[i ^ 1] * rate);
    Lab::floats("").catches(&step(1e-4), &step(0.95e-4));
    Lab::floats("").passes(&step(1e-4), &map(|x, i| x[i ^ 1].mul_add(1e-4, x[i])));
}

fn tree(values: &[f32]) -> f32 {
    match values {
        [only] => *only,
        _ => tree(&values[..values.len() / 2]) + tree(&values[values.len() / 2..]),
    }
}

#[test]
fn fused_reordered_and_tiled_sums_pass_on_narrow_and_wide_inputs() {
    let wide = "[inputs.wide]\nx = { magnitudes = [1e-3, 1e3] }";
    let lab = |length| {
        Lab::new(
            "",
            &[("x", "f32", SIGNED), ("y", "f32", &format!("length = {length}\n{OUTPUT}"))],
            wide,
        )
    };
    for (outputs, terms) in [(N, 2), (N, 3), (1024, 64), (64, 1024), (1, N), (3, N)] {
        let products = move |x: &[f32], i: usize| -> Vec<_> {
            (0..terms).map(|k| [x[(i + k) % N], x[(7 * i + 13 * k + 1) % N]]).collect()
        };
        let serial = map(|x, i| products(x, i).iter().map(|[a, b]| a * b).sum());
        let fused =
            map(|x, i| products(x, i).iter().rev().fold(0.0, |sum, [a, b]| a.mul_add(*b, sum)));
        let tiled =
            map(|x, i| tree(&products(x, i).iter().map(|[a, b]| a * b).collect::<Vec<_>>()));
        lab(outputs).passes(&serial, &fused);
        lab(outputs).passes(&tiled, &serial);
        lab(outputs)
            .catches(&serial, &map(|x, i| products(x, i)[1..].iter().map(|[a, b]| a * b).sum()));
    }
}

#[test]
fn what_rounding_leaves_of_a_zero_passes() {
    let plain = map(|_, i| (i % 63) as f32 * 0.1 - 3.1 + (i / 63) as f32 * 0.37);
    let fused = map(|_, i| ((i % 63) as f32).mul_add(0.1, -3.1) + (i / 63) as f32 * 0.37);
    Lab::floats("").passes(&plain, &fused);
    Lab::floats("").passes(&fused, &plain);
}

#[test]
fn half_precision_is_caught() {
    let rounded = |value: f32| f32::from_bits((value.to_bits() + 0x1000) & !0x1fff);
    Lab::floats("").catches(&map(|x, i| x[i] * 3.0), &map(|x, i| rounded(x[i]) * 3.0));
}

#[test]
fn a_chaotic_candidate_does_not_excuse_itself() {
    Lab::floats("").catches(&map(|x, i| x[i]), &map(|x, i| x[i] + 1e-4 * (x[i] * 1e7).sin()));
}

#[test]
fn a_nan_or_an_infinity_matches_only_the_same_whatever_the_tolerance() {
    let odd = [f32::MAX, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    for tolerance in ["{ rel = 1e-3 }", "{ ulp = 1000 }", "{ outliers = 0.01 }"] {
        let lab = Lab::floats(&format!("tolerance = {tolerance}"));
        let kernel = |at: usize| map(move |x, i| if i == 9 { odd[at] } else { x[i] });
        for (a, b) in (0..16).map(|pair| (pair / 4, pair % 4)) {
            assert_eq!(lab.check(&kernel(a), &kernel(b)).is_ok(), a == b, "{tolerance}: {a} {b}");
        }
    }
}

#[test]
fn a_stated_bound_is_abs_plus_rel_times_the_expected() {
    let lab = Lab::floats("tolerance = { rel = 0.01, abs = 0.002 }");
    let off = |share: f32| {
        map(move |x, i| x[i] + if i == N - 1 { share * (0.002 + 0.01 * x[i].abs()) } else { 0.0 })
    };
    lab.passes(&off(0.0), &off(-0.99));
    assert!(lab.catches(&off(0.0), &off(1.01)).contains("`y[4095]`"));
}

#[test]
fn outliers_let_a_few_values_pass_but_no_darker_image_and_no_hole() {
    let (lab, right) = (Lab::floats("tolerance = { outliers = 0.001 }"), map(|x, i| x[i]));
    let chaotic = |count: usize| map(move |x, i| if i < count { -x[i] } else { x[i] });
    Lab::floats("").catches(&right, &chaotic(1));
    lab.passes(&right, &chaotic(4));
    assert!(lab.catches(&right, &chaotic(5)).contains("`outliers` allows 4"));
    lab.catches(&right, &map(|x, i| x[i] * 0.85));
    lab.catches(&right, &partly(|x, _, i| (i > 0).then_some(x[i])));
}

#[test]
fn a_suggested_tolerance_passes_and_none_is_suggested_that_admits_anything() {
    let (right, close) = (map(|x, i| x[i]), map(|x, i| x[i] * 1.001));
    let message = Lab::floats("").catches(&right, &close);
    let lab =
        Lab::floats(&message[message.find("tolerance = ").unwrap()..=message.rfind('}').unwrap()]);
    lab.passes(&right, &close);
    lab.catches(&right, &map(|x, i| x[i] * 1.02));

    for wrong in [
        &map(|x, i| x[i] * 0.85) as &dyn Fn(&mut Buffers),
        &map(|x, i| if i == 3 { 1e6 } else { x[i] }),
    ] {
        assert!(!Lab::floats("").catches(&right, wrong).contains("tolerance ="));
    }
    let message = Lab::floats("").catches(&map(|x, i| 1000.0 + x[i]), &map(|x, i| 1000.0 - x[i]));
    assert!(!message.contains("tolerance ="), "{message}");
}

#[test]
fn packed_halves_take_a_tolerance() {
    let lab = |settings| Lab::new("", &[("x", "u32", "fill = 'bits'"), ("y", "u32", settings)], "");
    let halves = |steps: u32| {
        move |buffers: &mut Buffers| {
            (0..).zip(buffers.words("x")).for_each(|(i, x)| {
                buffers.store("y", i, (x & 0x03f0_03f0 | 0x3c00_3c00) + (steps << 16))
            })
        }
    };
    lab(OUTPUT).catches(&halves(0), &halves(1));
    let packed = lab("output = true\npacked = 'f16'\ntolerance = { ulp = 1 }");
    packed.passes(&halves(0), &halves(1));
    assert!(packed.catches(&halves(0), &halves(2)).contains("`y[0][1]`"));
}

#[test]
fn unordered_rows_of_floats_match_within_the_tolerance() {
    let lab = Lab::new(
        "",
        &[("x", "vec2f", SIGNED), ("y", "vec2f", "output = true\nunordered = true")],
        "",
    );
    // Neither component alone tells the rows apart, so rounding reorders them in any sort.
    let rows = |shift: usize, noise: f32| {
        map(move |x, i| {
            (2.0 + (x[(i + 2 * shift) % (2 * N)] * 40.0).round() / 40.0)
                * (1.0 + noise * (i % 7) as f32)
        })
    };
    lab.passes(&rows(0, 0.0), &rows(5, 2e-7));
    lab.catches(&rows(0, 0.0), &rows(5, 2e-5));
    let twice = map(|x, i| x[if i < 2 { i + 2 } else { i }]);
    lab.catches(&map(|x, i| x[i]), &twice);
}

#[test]
fn the_normalised_mean_squared_error_bounds_all_errors_together() {
    let lab = Lab::floats("tolerance = { nmse = 1e-4 }");
    let scaled = |factor: f32| map(move |x, i| x[i] * factor);
    lab.passes(&scaled(1.0), &scaled(1.0099));
    let message = lab.catches(&scaled(1.0), &scaled(1.0101));
    assert!(message.contains("the normalised mean squared error is 1.0e-4"), "{message}");
    assert!(message.contains("tolerance = { nmse = 2e-4 } would have passed"), "{message}");

    // The squares of the inputs add up to about N / 3, so one value alone may be off by 0.37.
    let spiked = |error: f32| map(move |x, i| if i == 9 { x[i] + error } else { x[i] });
    lab.passes(&scaled(1.0), &spiked(0.35));
    assert!(lab.catches(&scaled(1.0), &spiked(0.39)).contains("`y[9]`"));
    lab.catches(&scaled(1.0), &spiked(f32::NAN));
    lab.catches(&scaled(1.0), &partly(|x, _, i| (i > 0).then_some(x[i])));
    Lab::floats("tolerance = { nmse = 9 }").proves_nothing(&scaled(1.0), "all zeros would pass");
}
