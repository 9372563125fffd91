//! Compares two candidates through the baseline that both were measured against.

use shader_bench_record::{Adapter, Case, Change, Estimate, Record, Rule, Status, Verdict};

use super::matching::{Held, Match, is_same_build};
use crate::content::{code, setup};

#[derive(Clone, Debug)]
pub enum Judged<T = (Change, Verdict)> {
    /// The new candidate against the old.
    Compared(T),
    /// The two candidates are known to run the same code.
    Unchanged,
    /// The adapter can run neither candidate, which fails no gate.
    Unsupported,
    /// With every reason why not.
    NotComparable(Vec<&'static str>),
}

pub fn judge(old: &Record, new: &Record, cases: &[Match<'_>]) -> Vec<Judged> {
    let of_runs = run_obstacles(old, new);
    let estimates: Vec<_> = cases.iter().map(|case| combine(old, new, case, &of_runs)).collect();
    let compared = estimates.iter().filter(|it| matches!(it, Judged::Compared(_))).count();
    // Either run could have stopped at any of its block counts, so the risk is shared among every
    // pair of them. `Rule::new` counts the new run's.
    let intervals = compared * old.profile.blocks.len().max(1);
    let decide = |estimate| match estimate {
        Judged::Compared((estimate, &Case { metric, .. })) => {
            let rule = Rule::new(&new.profile, metric, intervals);
            let threshold = rule.threshold.max(old.rule(metric).threshold);
            let change = rule.change(&estimate);
            Judged::Compared((change, Rule { threshold, ..rule }.verdict(&change)))
        }
        Judged::Unchanged => Judged::Unchanged,
        Judged::Unsupported => Judged::Unsupported,
        Judged::NotComparable(obstacles) => Judged::NotComparable(obstacles),
    };
    estimates.into_iter().map(decide).collect()
}

/// The estimate comes with a case that it was made from.
fn combine<'a>(
    old: &Record,
    new: &Record,
    case: &Match<'a>,
    of_runs: &[&'static str],
) -> Judged<(Estimate, &'a Case)> {
    let shares_baseline = is_same_build(&old.builds.baseline, &new.builds.baseline);
    let follows_on = is_same_build(&old.builds.candidate, &new.builds.baseline);
    let not_comparable = |obstacle| Judged::NotComparable([of_runs, &[obstacle]].concat());
    let terms = match (case.old, case.new) {
        (_, Held::Missing) => return not_comparable("the new record does not hold it"),
        (Held::Missing, _) => return not_comparable("the old record does not hold it"),
        (_, Held::Unchanged) if follows_on => return Judged::Unchanged,
        (Held::Unchanged, Held::Unchanged) if shares_baseline => return Judged::Unchanged,
        (Held::Finished(before), Held::Finished(after)) => vec![(1.0, after), (-1.0, before)],
        (Held::Unchanged, Held::Finished(after)) if shares_baseline || follows_on => {
            vec![(1.0, after)]
        }
        (Held::Finished(before), Held::Unchanged) if shares_baseline => vec![(-1.0, before)],
        _ => return not_comparable("a record left it out, and the baselines differ"),
    };
    if terms.iter().all(|(_, case)| case.status == Status::Unsupported) {
        return Judged::Unsupported;
    }
    let estimates = terms.iter().map(|(sign, case)| Some((*sign, case.estimate()?)));
    let Some(estimates) = estimates.collect::<Option<Vec<_>>>() else {
        return not_comparable("it was not timed in both records");
    };
    // One record's ratio alone owes nothing to the other's adapter or settings.
    let obstacles = match terms[..] {
        [(_, after), (_, before)] => [of_runs, &case_obstacles(before, after)].concat(),
        _ => Vec::new(),
    };
    match obstacles.is_empty() {
        true => Judged::Compared((Estimate::weighted_sum(estimates), terms[0].1)),
        false => Judged::NotComparable(obstacles),
    }
}

fn run_obstacles(old: &Record, new: &Record) -> Vec<&'static str> {
    let differs = |describe: fn(&Adapter) -> String| {
        let of = |record: &Record| record.devices.first().map(|device| describe(&device.adapter));
        of(old) != of(new)
    };
    let checks = |record: &Record| record.builds.as_ref().map(|build| build.checks);
    holding([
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
    let same_shaders = code::identities(&before.artifacts) == code::identities(&after.artifacts);
    // A build's plan can run the same shaders another way, and no artifact's hash covers it.
    let replanned = same_workload
        && same_shaders
        && (before.plan_sha256 != after.plan_sha256 || before.groups != after.groups);
    holding([
        (!same_shaders, "the baselines' shaders differ"),
        (replanned, "the baselines' dispatches differ"),
        (!same_workload, "the workloads or their data differ"),
        (old.metric != new.metric, "the clocks that decide differ"),
    ])
}

fn holding(conditions: [(bool, &'static str); 4]) -> Vec<&'static str> {
    conditions.into_iter().filter_map(|(holds, reason)| holds.then_some(reason)).collect()
}
