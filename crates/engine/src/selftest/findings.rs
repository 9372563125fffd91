//! What the self-test's records say of the machine.

use shader_bench_record::{Case, Change, Metric, Record, Status, Verdict};

use super::suite::{HOSTS, OWN_SCRATCH};

/// A slowdown that any fit machine finds, in thousandths.
pub const OBVIOUS: u32 = 300;

/// What the self-test found.
pub struct Findings {
    /// The report, for a terminal.
    pub lines: Vec<String>,
    pub is_fit: bool,
}

/// Whether so few of the intervals would cover less than once in 20, were their true coverage 90%.
fn is_clearly_under_90_percent(covered: usize, total: usize) -> bool {
    let mut log_probability = total as f64 * 0.1f64.ln();
    let mut at_most = 0.0;
    for count in 0..=covered {
        at_most += log_probability.exp();
        log_probability += (9.0 * (total - count) as f64 / (count + 1) as f64).ln();
    }
    at_most < 0.05
}

fn share(count: usize, total: usize) -> String {
    if total == 0 {
        "not measured".to_owned()
    } else {
        format!("{count} of {total} ({:.1}%)", 100.0 * count as f64 / total as f64)
    }
}

fn count(cases: &[&Case], test: impl Fn(&Case) -> bool) -> usize {
    cases.iter().filter(|case| test(case)).count()
}

/// Of the planted cases that ran in two processes, how many differ by no more than their 95%
/// intervals allow together; and how many there are. Each process is in one pair at most.
fn repeatability(records: &[Record]) -> (usize, usize) {
    let cases = records.chunks_exact(2).flat_map(|pair| pair[0].cases.iter().zip(&pair[1].cases));
    let planted = cases.filter(|(case, _)| case.workload.starts_with("planted/"));
    let agrees = |(a, b): (Change, Change)| {
        (a.estimate - b.estimate).abs() <= a.half_width().hypot(b.half_width())
    };
    let outcomes: Vec<_> =
        planted.filter_map(|(a, b)| a.change_95.zip(b.change_95)).map(agrees).collect();
    (outcomes.iter().filter(|&&agrees| agrees).count(), outcomes.len())
}

/// `planted` is ascending, and `records` is not empty.
pub fn summarise(records: &[Record], planted: &[u32]) -> Findings {
    let all: Vec<_> = records.iter().flat_map(|record| &record.cases).collect();
    let equivalent: Vec<_> = all
        .iter()
        .copied()
        .filter(|case| case.status == Status::Ok && !case.workload.starts_with("planted/"))
        .collect();
    let on_gpu: Vec<_> =
        equivalent.iter().copied().filter(|case| case.metric == Metric::GpuNs).collect();
    let covered =
        count(&equivalent, |case| case.change_95.is_some_and(|change| change.contains(0.0)));
    let is_false = |case: &Case| matches!(case.verdict, Some(Verdict::Faster | Verdict::Slower));
    let false_verdicts = count(&equivalent, is_false);
    let own_scratch: Vec<_> =
        equivalent.iter().copied().filter(|case| case.workload == OWN_SCRATCH).collect();
    let (agreeing, repeated) = repeatability(records);

    let first = &records[0];
    let mut lines = Vec::new();
    if first.software_renderer {
        lines.push(
            "Software renderer: this checks the instrument, and says nothing of a physical GPU."
                .to_owned(),
        );
    }
    lines.extend(first.devices.first().map(|device| {
        format!("Adapter       {} ({})", device.adapter.name, device.adapter.backend)
    }));
    lines.extend([
        format!("Profile       {}, runs: {}", first.profile.name, records.len()),
        format!(
            "Timer step    {}",
            first.timer.map_or("none, so host time decides".to_owned(), |timer| format!(
                "{} ns",
                timer.step_ns
            ))
        ),
        "\nBuilds that differ only in names and comments".to_owned(),
        format!("  False verdicts                  {}", share(false_verdicts, equivalent.len())),
        format!(
            "    with scratch of a build's own {}",
            share(count(&own_scratch, is_false), own_scratch.len())
        ),
        format!("  95% intervals that cover 0      {}", share(covered, equivalent.len())),
        format!(
            "  GPU-timed cases called `same`   {}",
            share(count(&on_gpu, |case| case.verdict == Some(Verdict::Same)), on_gpu.len())
        ),
        "\nReal differences, from one process to the next".to_owned(),
        format!("  95% intervals that agree        {}", share(agreeing, repeated)),
        "\nPlanted extra work: times found slower, and the mean estimate".to_owned(),
    ]);

    let mut faults: Vec<_> = all
        .iter()
        .filter(|case| case.status.is_fault())
        .take(3)
        .map(|case| {
            format!(
                "{} is {}: {}",
                case.id,
                case.status,
                case.message.as_deref().unwrap_or_default()
            )
        })
        .collect();
    if is_clearly_under_90_percent(covered, equivalent.len()) {
        faults.push("the intervals cover the truth clearly less than 90% of the time".to_owned());
    }
    if is_clearly_under_90_percent(agreeing, repeated) {
        faults.push(
            "real differences vary between processes by more than their intervals".to_owned(),
        );
    }
    let mut smallest = Vec::new();
    for host in &HOSTS {
        let mut resolved = None;
        for &thousandths in planted {
            let trials: Vec<_> = all
                .iter()
                .copied()
                .filter(|case| case.workload == host.workload_name(thousandths))
                .collect();
            let estimates: Vec<_> =
                trials.iter().filter_map(|case| Some(case.change?.estimate)).collect();
            let found = count(&trials, |case| case.verdict == Some(Verdict::Slower));
            let percent = f64::from(thousandths) / 10.0;
            if estimates.is_empty() {
                continue;
            }
            let mean = 100.0 * estimates.iter().sum::<f64>() / estimates.len() as f64;
            lines.push(format!(
                "  {:<10} {percent:>5}%   {found} of {}   {mean:+.2}%",
                host.name,
                trials.len()
            ));
            // A size counts only if every larger one was found as well.
            resolved = if found == trials.len() { resolved.or(Some(percent)) } else { None };
            if thousandths == OBVIOUS && found < trials.len() {
                faults.push(format!("a planted {percent}% was missed in the {} kernel", host.name));
            }
        }
        smallest.push(format!(
            "{} in the {} kernel",
            resolved.map_or("none".to_owned(), |percent| format!("{percent}%")),
            host.name
        ));
    }
    lines.push(format!("  Smallest slowdown found every time: {}", smallest.join(", ")));
    lines.push(format!(
        "  This profile gives no verdict on a change under {}%.",
        first.profile.threshold * 100.0
    ));
    lines.push(match &faults[..] {
        [] => "\nThis machine is fit.".to_owned(),
        _ => format!("\nThis machine is unfit:\n  {}\nClose other programs, fix the GPU's clocks, or use a longer profile.", faults.join("\n  ")),
    });
    Findings { lines, is_fit: faults.is_empty() }
}

#[cfg(test)]
mod tests;
