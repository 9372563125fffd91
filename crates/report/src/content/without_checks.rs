//! Where timing a case without wgpu's checks gives another answer.

use shader_bench_record::{Case, Record};

use super::outcome::Outcome;
use crate::document::{Fact, Tone};
use crate::units;

/// The second timing of a case, if its answer is another: by its verdict, or by more than the
/// threshold and a quarter of the change.
fn other_timing<'a>(record: &Record, case: &'a Case) -> Option<&'a Case> {
    let second = case.without_checks.as_deref()?;
    let (own, other) = (super::change(case)?, super::change(second)?);
    let gap = (own.low.ln_1p() - other.high.ln_1p()).max(other.low.ln_1p() - own.high.ln_1p());
    let size = own.estimate.ln_1p().abs().max(other.estimate.ln_1p().abs());
    let threshold = record.rule(case.metric).threshold;
    let has_other_verdict = Outcome::of(case) != Outcome::of(second);
    (gap > threshold.max(size / 4.0) || (has_other_verdict && gap > 0.0)).then_some(second)
}

/// Both answers for each case that has two, and what each stands for.
pub fn other_answers(record: &Record, most: usize) -> Vec<Fact> {
    let answer = |case: &Case| match super::change(case) {
        Some(change) => format!("{} {}", Outcome::of(case).word(), units::change(&change)),
        None => Outcome::of(case).word(),
    };
    let both = |case: &Case| {
        let second = other_timing(record, case)?;
        Some(format!(
            "{}: {} with wgpu's checks, and {} without them",
            case.id,
            answer(case),
            answer(second)
        ))
    };
    let mut lines: Vec<_> = record.cases.iter().filter_map(both).collect();
    if lines.is_empty() {
        return Vec::new();
    }
    let rest = lines.split_off(most.min(lines.len())).len();
    lines.extend((rest > 0).then(|| format!("and {rest} more")));
    lines.push(
        "The first stands for a program on wgpu, which guards every loop, and is what gates judge. The \
         second is nearer to Chrome and Dawn. Measure there with --on chrome or --on dawn."
            .to_owned(),
    );
    vec![Fact::new("by runtime", lines.join("\n")).toned(Tone::Warning)]
}
