//! Compares two candidates through the baseline that both were measured against.

use shader_bench_record::{
    Adapter, Case, Change, Comparison, Estimate, Metric, Record, Rule, Status, Verdict,
};

use super::matching::{Held, Match, is_same_build};
use crate::content::setup;

#[derive(Clone, Debug)]
pub enum Judged<T = (Change, Verdict)> {
    /// The new candidate against the old.
    Compared {
        whole: T,
        /// On the GPU's clock, where a record judges both.
        passes: Option<T>,
        /// False where every build does the same work in what is timed, so that a change is noise.
        is_gated: bool,
    },
    /// The two candidates are known to run the same code.
    Unchanged,
    /// Neither run could run it, for a reason that fails no gate.
    NotRun,
    /// With every reason why not.
    NotComparable(Vec<&'static str>),
}

pub fn judge(old: &Record, new: &Record, cases: &[Match<'_>]) -> Vec<Judged> {
    let estimates: Vec<_> = cases.iter().map(combine).collect();
    let clocks = |judged: &Judged<_>| match judged {
        Judged::Compared { passes, .. } => 1 + usize::from(passes.is_some()),
        _ => 0,
    };
    // Either run could have stopped at any of its block counts, so the risk is shared among every
    // pair of them. `Rule::new` counts the new run's.
    let intervals = estimates.iter().map(clocks).sum::<usize>() * old.profile.blocks.len().max(1);
    let decide = |(estimate, metric)| {
        let rule = Rule::new(&new.profile, metric, intervals);
        let threshold = rule.threshold.max(old.rule(metric).threshold);
        let change = rule.change(&estimate);
        (change, Rule { threshold, ..rule }.verdict(&change))
    };
    let judged = |estimate| match estimate {
        Judged::Compared { whole, passes, is_gated } => {
            Judged::Compared { whole: decide(whole), passes: passes.map(decide), is_gated }
        }
        Judged::Unchanged => Judged::Unchanged,
        Judged::NotRun => Judged::NotRun,
        Judged::NotComparable(obstacles) => Judged::NotComparable(obstacles),
    };
    estimates.into_iter().map(judged).collect()
}

fn combine(case: &Match<'_>) -> Judged<(Estimate, Metric)> {
    let [old, new] = case.runs;
    let of_runs = run_obstacles(old, new);
    let shares_baseline = is_same_build(&old.builds.baseline, &new.builds.baseline);
    let follows_on = is_same_build(&old.builds.candidate, &new.builds.baseline);
    let not_comparable = |obstacle| Judged::NotComparable([&of_runs[..], &[obstacle]].concat());
    let terms = match (case.old, case.new) {
        (_, Held::Missing) => return not_comparable("the new record does not hold it"),
        (Held::Missing, _) => return not_comparable("the old record does not hold it"),
        _ if old.is_alone() || new.is_alone() => {
            return not_comparable("one build alone has no baseline to be compared through");
        }
        (_, Held::Unchanged) if follows_on => return Judged::Unchanged,
        (Held::Unchanged, Held::Unchanged) if shares_baseline => return Judged::Unchanged,
        (Held::Finished(before), Held::Finished(after)) => vec![(1.0, after), (-1.0, before)],
        (Held::Unchanged, Held::Finished(after)) if shares_baseline || follows_on => {
            vec![(1.0, after)]
        }
        (Held::Finished(before), Held::Unchanged) if shares_baseline => vec![(-1.0, before)],
        _ => return not_comparable("a record left it out, and the baselines differ"),
    };
    let cases = || terms.iter().map(|(_, case)| case);
    if cases().all(|case| {
        matches!(case.status, Status::Unsupported | Status::Skipped | Status::NotRunnable)
    }) {
        return Judged::NotRun;
    }
    if cases().any(|case| case.estimate().is_none()) {
        return not_comparable("it was not timed in both records");
    }
    // One record's ratio alone owes nothing to the other's adapter or settings.
    if let [(_, after), (_, before)] = terms[..] {
        let obstacles = [&of_runs[..], &case_obstacles(before, after)].concat();
        if !obstacles.is_empty() {
            return Judged::NotComparable(obstacles);
        }
    }
    let on = |metric| {
        let estimates = terms.iter().map(|(sign, case)| Some((*sign, case.estimate_on(metric)?)));
        Some((Estimate::weighted_sum(estimates.collect::<Option<Vec<_>>>()?), metric))
    };
    let has_both = cases().any(|case| case.comparison == Comparison::BothClocks);
    let is_gated = cases().any(|case| case.comparison != Comparison::SameWork);
    let passes = on(Metric::GpuNs).filter(|_| has_both);
    match on(if has_both { Metric::HostNs } else { terms[0].1.metric }) {
        Some(whole) if passes.is_some() == has_both => Judged::Compared { whole, passes, is_gated },
        _ => not_comparable("the clocks that decide differ"),
    }
}

fn run_obstacles(old: &Record, new: &Record) -> Vec<&'static str> {
    let differs = |describe: fn(&Adapter) -> String| {
        let of = |record: &Record| record.devices.first().map(|device| describe(&device.adapter));
        of(old) != of(new)
    };
    let checks = |record: &Record| record.builds.as_ref().map(|build| build.checks);
    let versions = old.runtime.version.as_ref().zip(new.runtime.version.as_ref());
    holding([
        (old.runtime.name != new.runtime.name, "the runtimes differ"),
        (
            old.runtime.name == new.runtime.name && versions.is_some_and(|(old, new)| old != new),
            "the runtime's versions differ",
        ),
        (differs(super::exact::hardware), "the adapters differ"),
        (differs(setup::driver), "the drivers differ"),
        (checks(old) != checks(new), "the runtime checks differ"),
        (old.cache != new.cache, "the cache modes differ"),
    ])
}

fn case_obstacles(old: &Case, new: &Case) -> Vec<&'static str> {
    let same_workload = old.workload_sha256 == new.workload_sha256
        || old.timed_work_sha256.is_some() && old.timed_work_sha256 == new.timed_work_sha256;
    let (before, after) = (&old.baseline, &new.baseline);
    let same_shaders = before.identities() == after.identities();
    // A build's plan can run the same shaders another way, and no artifact's hash covers it.
    let replanned = same_workload
        && same_shaders
        && (before.plan_sha256 != after.plan_sha256 || before.groups != after.groups);
    holding([
        (!same_shaders, "the baselines' shaders differ"),
        (replanned, "the baselines' dispatches differ"),
        (!same_workload, "the workloads or their data differ"),
        (
            old.metric != new.metric
                && ![old, new].iter().any(|case| case.comparison == Comparison::BothClocks),
            "the clocks that decide differ",
        ),
    ])
}

fn holding<const N: usize>(conditions: [(bool, &'static str); N]) -> Vec<&'static str> {
    conditions.into_iter().filter_map(|(holds, reason)| holds.then_some(reason)).collect()
}
