//! The records of a cell count by their precision, and their disagreement shows.

use serde_json::{Value, json};
use shader_bench_submission::Submission;

use crate::support::*;

/// The candidate's blocks are off by `noise`, up and down in turn.
fn noisy(seed: u64, change: f64, noise: f64) -> Submission {
    let mut sent = submission(seed, 1, change);
    for (block, sign) in sent.cases[0].candidate.blocks_ns.iter_mut().zip([1.0, -1.0].repeat(4)) {
        block.iter_mut().for_each(|time| *time *= (1.0 + noise).powf(sign));
    }
    sent
}

/// The cell, and its markup.
fn cell_of(submissions: &[Submission]) -> (Value, String) {
    let (comparison, page) = comparison_of(submissions);
    let markup = between(&page, "<td class=", "</td>").to_owned();
    (comparison["hardware"]["rows"][0]["cells"][0].clone(), markup)
}

#[test]
fn no_number_of_noisy_records_hides_a_precise_regression() {
    for count in [1, 40] {
        let mut all = Vec::from_iter((1..=count).map(|seed| noisy(seed, -0.02, 0.2)));
        all.push(submission(0, 1, 0.12));
        let (cell, markup) = cell_of(&all);
        assert_eq!((&cell["verdict"], &cell["disputed"]), (&json!("slower"), &json!(false)));
        assert!(
            markup.contains("<b>+12.0%</b> slower") && markup.contains("to +12.0%"),
            "{markup}"
        );
        assert!(markup.contains(&format!("1 slower, {count} unclear")), "{markup}");
    }
}

#[test]
fn a_precise_record_outweighs_noisy_ones_that_contradict_it_and_the_cell_says_so() {
    let all = [noisy(1, -0.3, 0.03), noisy(2, -0.3, 0.03), submission(3, 1, 0.1)];
    let (cell, markup) = cell_of(&all);
    assert_eq!(cell["verdict"], "slower");
    assert!((cell["median_change"].as_f64().unwrap() - 0.1).abs() < 0.01, "{cell}");
    assert!(markup.contains("records disagree:</strong> 1 slower, 2 faster"), "{markup}");
}

#[test]
fn precise_records_that_disagree_get_no_verdict_and_no_all_clear() {
    let (comparison, page) = comparison_of(&[submission(1, 1, 0.3), submission(2, 1, 0.0)]);
    assert_eq!(comparison["hardware"]["rows"][0]["cells"][0]["verdict"], "unclear");
    assert_eq!(finding_counts(&comparison), json!([["disputed", 1]]));
    assert!(page.contains("1 slower, 1 same") && !page.contains("shown to be slower"), "{page}");
}

#[test]
fn one_record_that_claims_no_noise_does_not_outweigh_two_precise_ones() {
    let mut flawless = submission(1, 1, 0.0);
    flawless.cases[0].candidate = flawless.cases[0].baseline.clone();
    let all = [flawless, submission(2, 1, 0.1), submission(3, 1, 0.1)];
    assert_eq!(cell_of(&all).0["verdict"], "slower");
}
