//! The commits of a range at which a case changed.
//!
//! Every commit has an interval against the first, and all intervals hold together. So a commit
//! whose interval lies wholly above another's is slower than that one, at no further risk.

use shader_bench_record::{Build, Case, Change, Record, Status};

use super::{builds, some_of, why, work};
use crate::document::{Fact, Tone};
use crate::plain::one_line;
use crate::units;

const NO_CHANGE: Change = Change { estimate: 0.0, low: 0.0, high: 0.0 };

pub fn is_one(record: &Record) -> bool {
    record.builds.baseline.subject.is_some()
}

/// Such as `3f2a1bc (Unroll the loop)`.
fn commit(record: &Record, case: &Case) -> String {
    let Build { name, subject, .. } = builds::of_case(record, case).candidate;
    one_line(&subject.as_ref().map_or(name.clone(), |subject| format!("{name} ({subject})")))
}

/// Commits in a row that ran the same code, and so take the same time.
struct Version<'a> {
    /// That of its first commit. None for the baseline.
    entry: Option<&'a Case>,
    /// None if it was not timed.
    change: Option<Change>,
}

fn versions<'a>(record: &Record, entries: &'a [Case]) -> Vec<Version<'a>> {
    let mut versions = vec![Version { entry: None, change: Some(NO_CHANGE) }];
    let mut last = None;
    for case in entries {
        let change = super::change(case);
        let builds = builds::of_case(record, case);
        let code = shader_bench_record::Pair::from_fn(|side| {
            let own = case.sides()[side];
            (own.identities(), &own.plan_sha256, builds[side].checks)
        });
        let is_same = *last.as_ref().unwrap_or(&code.baseline) == code.candidate;
        last = Some(code.candidate);
        match versions
            .last_mut()
            .filter(|last| is_same && last.change.is_some() == change.is_some())
        {
            None => versions.push(Version { entry: Some(case), change }),
            Some(Version { entry: Some(_), change: Some(known) }) => {
                let own = change.unwrap_or(*known);
                let (low, high) = (known.low.max(own.low), known.high.min(own.high));
                if low <= high {
                    *known = Change { estimate: known.estimate.max(low).min(high), low, high };
                }
            }
            Some(_) => {}
        }
    }
    versions
}

fn ratio(before: f64, after: f64) -> f64 {
    (1.0 + after) / (1.0 + before) - 1.0
}

fn steps_in_time(record: &Record, entries: &[Case]) -> Vec<Fact> {
    let versions = versions(record, entries);
    let mut facts = Vec::new();
    let mut since = 0;
    for (index, version) in versions.iter().enumerate() {
        let (Some(case), Some(now)) = (version.entry, version.change) else { continue };
        let threshold = record.rule(case.metric).threshold;
        let differs = |at: usize| {
            let then = versions[at].change?;
            let step = ratio(then.estimate, now.estimate);
            let is_shown = (now.low > then.high && step > threshold)
                || (now.high < then.low && step < -threshold);
            is_shown.then_some((at, step))
        };
        let Some((before, step)) = (since..index).rev().find_map(differs) else { continue };
        since = index;
        let suspects = versions[before + 1..=index].iter().filter_map(|version| version.entry);
        let place = match Vec::from_iter(suspects.map(|case| commit(record, case)))[..] {
            [ref only] => format!("at {only}"),
            ref several => format!(
                "at one of {}, which noise or a failure keeps from being told apart",
                some_of(several, 8)
            ),
        };
        let (label, tone) =
            if step > 0.0 { ("became slower", Tone::Bad) } else { ("became faster", Tone::Good) };
        let why = why::of_time(record, case).filter(|_| before == 0).map(|why| format!("\n{why}"));
        let text = format!(
            "{} {place}: {}; against the first commit {}{}",
            one_line(case.shared_id()),
            units::percent(step),
            units::change(&now),
            why.unwrap_or_default()
        );
        facts.push(Fact::new(label, text).toned(tone));
    }
    facts
}

fn steps_in_status(record: &Record, entries: &[Case]) -> Vec<Fact> {
    let mut facts = Vec::new();
    let mut before = Status::Ok;
    for case in entries {
        let place = format!("{} at {}", one_line(case.shared_id()), commit(record, case));
        let message = case.message.as_deref().unwrap_or_default();
        facts.extend(match case.status {
            status if status == before => None,
            Status::WrongOutput => {
                Some(Fact::new("became wrong", format!("{place}\n{message}")).toned(Tone::Bad))
            }
            status if status.is_fault() => {
                Some(Fact::new("began to fail", format!("{place}\n{message}")).toned(Tone::Bad))
            }
            Status::Ok if before.is_fault() => {
                Some(Fact::new("was mended", place).toned(Tone::Good))
            }
            Status::Removed => Some(Fact::new("was removed", place).toned(Tone::Warning)),
            _ => None,
        });
        before = case.status;
    }
    facts
}

/// Where a report speaks of estimated work. No clock enters it.
fn steps_in_work(record: &Record, entries: &[Case]) -> Vec<Fact> {
    let mut facts = Vec::new();
    let mut before = 0.0;
    let least = record.fail_if_more_work.map_or(work::NOTABLE, |limit| limit.min(work::NOTABLE));
    for case in
        entries.iter().filter(|_| record.software_renderer || record.fail_if_more_work.is_some())
    {
        let Some(now) = case.gated_work() else { continue };
        let step = ratio(std::mem::replace(&mut before, now), now);
        let (label, tone) =
            if step > 0.0 { ("more work", Tone::Bad) } else { ("less work", Tone::Good) };
        let text = format!(
            "{} at {}: {} estimated",
            one_line(case.shared_id()),
            commit(record, case),
            units::percent(step)
        );
        facts.extend((step.abs() > least).then(|| Fact::new(label, text).toned(tone)));
    }
    facts
}

/// What became wrong goes first.
pub fn facts(record: &Record) -> Vec<Fact> {
    if !is_one(record) {
        return Vec::new();
    }
    let each = |steps: fn(&Record, &[Case]) -> Vec<Fact>| {
        builds::by_case(&record.cases).flat_map(move |entries| steps(record, entries))
    };
    let mut facts: Vec<_> =
        each(steps_in_status).chain(each(steps_in_time)).chain(each(steps_in_work)).collect();
    if facts.is_empty() && record.cases.iter().any(|case| case.status == Status::Ok) {
        facts.push(Fact::new("history", "No commit was shown to change a case's time or output."));
    }
    facts
}
