//! What a diff holds, and what a limit makes of it.

use serde::Serialize;
use shader_bench_record::{
    Case, Change, Finding, Gate, Record, Ruling, RunStatus, RuntimeName, Status, Verdict,
};

use super::exact::{self, Difference};
use super::matching::{self, Held, Match};
use super::speed::{self, Judged};
use crate::content::{self, setup};

/// How a newer record differs from an older one.
#[derive(Clone, Debug, Serialize)]
pub struct Diff {
    pub(super) outcome: DiffOutcome,
    pub(super) fail_if_slower: Option<f64>,
    pub(super) old: Source,
    pub(super) new: Source,
    /// What differs between the runs as wholes.
    pub(super) differences: Vec<Difference>,
    pub(super) newly_wrong: Vec<Fault>,
    pub(super) added: Vec<String>,
    pub(super) gone: Vec<String>,
    /// The cases that keep a gate from passing, since nothing is known of their change.
    pub(super) unchecked: Vec<String>,
    /// On the cases that are gone, and those of the new record, under what that accepts.
    pub(super) findings: Vec<Ruling>,
    /// The cases that both comparisons have, but for those that are known to be unchanged.
    pub(super) cases: Vec<CaseDiff>,
    /// The changes that a limit judges.
    #[serde(skip)]
    pub(super) gated: Vec<(String, Change)>,
    /// The keys above are of this runtime, but for `outcome`, which is the worst of all.
    pub(super) runtime: RuntimeName,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) further_runtimes: Vec<Diff>,
}

/// What a limit made of a [`Diff`]. A later one outranks an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum DiffOutcome {
    Passed,
    /// A case of the old record is gone, or the new run left part of its change unchecked.
    Unchecked,
    /// Some case could not be compared, or the new run did not finish.
    Incomplete,
    /// No case could be compared through a shared baseline.
    NothingComparable,
    /// The whole interval of a case lies above the limit.
    Slower,
    /// A case gives wrong output, fails or times out, and did not before.
    NewlyWrong,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Source {
    pub(super) baseline: String,
    pub(super) candidate: String,
    pub(super) notices: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Fault {
    pub(super) id: String,
    pub(super) status: Status,
    pub(super) message: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct CaseDiff {
    pub(super) id: String,
    /// The old candidate against its baseline.
    pub(super) old_change: Option<Change>,
    pub(super) new_change: Option<Change>,
    /// The new candidate against the old one.
    pub(super) change: Option<Change>,
    pub(super) verdict: Option<Verdict>,
    /// The same for the passes alone, where a record judges both clocks.
    pub(super) gpu_change: Option<Change>,
    pub(super) gpu_verdict: Option<Verdict>,
    /// Why there is no verdict.
    pub(super) obstacles: Vec<&'static str>,
    pub(super) checked_against_baseline_only: bool,
    pub(super) differences: Vec<Difference>,
}

impl Diff {
    /// `fail_if_slower` is a fraction: 0.02 for 2%.
    pub fn new(old: &Record, new: &Record, fail_if_slower: Option<f64>) -> Self {
        let names = content::distinct(
            new.each_runtime().chain(old.each_runtime()).map(|own| own.runtime.name),
        );
        let sides = [old, new].map(Record::by_runtime);
        // A record that lacks the runtime offers its first, and is then found not to be comparable.
        let pair = |name| {
            sides
                .each_ref()
                .map(|each| each.iter().position(|own| own.runtime.name == name).unwrap_or(0))
        };
        let pairs = content::distinct(names.map(pair));
        let mut diffs = pairs
            .map(|[old, new]| Self::on_one_runtime(&sides[0][old], &sides[1][new], fail_if_slower));
        let mut first = diffs.next().expect("a record has a runtime");
        first.further_runtimes.extend(diffs);
        first.outcome =
            first.further_runtimes.iter().map(Self::outcome).fold(first.outcome, Ord::max);
        first
    }

    fn on_one_runtime(old: &Record, new: &Record, fail_if_slower: Option<f64>) -> Self {
        let runs = [old, new].map(Record::by_candidate);
        let matching = matching::of(&runs[0], &runs[1]);
        let judged = speed::judge(old, new, &matching.shared);
        let shared = || matching.shared.iter().zip(&judged);
        let changed = shared().filter(|(_, judged)| !matches!(judged, Judged::Unchanged));
        let unchecked = shared().filter(|(_, judged)| matches!(judged, Judged::NotComparable(_)));
        let unfinished = matching.added.iter().filter(|(_, held)| matches!(held, Held::Missing));
        let unchecked = unchecked.map(|(case, _)| &case.id).chain(unfinished.map(|(id, _)| id));

        let added = || matching.added.iter().filter_map(|(id, held)| Some((id, held.case()?)));
        let finished = shared()
            .filter_map(|(entry, _)| Some((entry.old.case(), (&entry.id, entry.new.case()?))));
        let newly_wrong = finished
            .chain(added().map(|case| (None, case)))
            .filter(|&(before, (_, after))| is_newly_wrong(before, after));
        let compared = shared().flat_map(|(case, judged)| match judged {
            Judged::Compared { whole, passes, is_gated: true } => [whole]
                .into_iter()
                .chain(passes)
                .map(|&(change, _)| (case.id.clone(), change))
                .collect(),
            _ => Vec::new(),
        });
        // An added case has only its own baseline to be held against.
        let own =
            added().flat_map(|(id, case)| case.gated_changes().map(|change| (id.clone(), change)));
        let mut gated: Vec<_> = compared.chain(own).collect();
        let mut findings = rulings(new, &matching.gone);
        if let Some(limit) = fail_if_slower {
            findings.extend(take_accepted(&mut gated, limit, new));
        }
        let mut diff = Self {
            outcome: DiffOutcome::Passed,
            fail_if_slower,
            old: Source::of(old),
            new: Source::of(new),
            differences: exact::of_runs(old, new),
            newly_wrong: newly_wrong.map(|(_, (id, case))| Fault::of(id, case)).collect(),
            added: matching.added.iter().map(|(id, _)| id.clone()).collect(),
            gone: matching.gone.clone(),
            unchecked: unchecked.cloned().collect(),
            findings,
            cases: changed.map(CaseDiff::of).collect(),
            gated,
            runtime: new.runtime.name,
            further_runtimes: Vec::new(),
        };
        let knows_any = judged
            .iter()
            .any(|judgement| matches!(judgement, Judged::Compared { .. } | Judged::Unchanged));
        let is_slower =
            |limit| diff.gated.iter().any(|(_, change)| Gate::of(change, limit) == Gate::Tripped);
        let is_incomplete = !diff.unchecked.is_empty() || new.status != RunStatus::Complete;
        diff.outcome = match fail_if_slower {
            _ if !diff.newly_wrong.is_empty() => DiffOutcome::NewlyWrong,
            Some(_) if !knows_any => DiffOutcome::NothingComparable,
            Some(limit) if is_slower(limit) => DiffOutcome::Slower,
            Some(_) if is_incomplete => DiffOutcome::Incomplete,
            _ if diff.findings.iter().any(Ruling::is_unchecked) => DiffOutcome::Unchecked,
            _ => DiffOutcome::Passed,
        };
        diff
    }

    /// Without a limit, times do not enter it.
    pub fn outcome(&self) -> DiffOutcome {
        self.outcome
    }

    pub(super) fn changes(&self) -> Vec<(&str, Change)> {
        self.gated.iter().map(|(id, change)| (&**id, *change)).collect()
    }
}

impl CaseDiff {
    fn of((case, judged): (&Match<'_>, &Judged)) -> Self {
        let (before, after) = (case.old.case(), case.new.case());
        let (compared, passes, obstacles) = match judged {
            Judged::Compared { whole, passes, .. } => (Some(*whole), *passes, Vec::new()),
            Judged::NotComparable(obstacles) => (None, None, obstacles.clone()),
            Judged::NotRun => (None, None, vec!["it ran in neither record"]),
            Judged::Unchanged => (None, None, Vec::new()),
        };
        Self {
            id: case.id.clone(),
            old_change: before.and_then(content::change),
            new_change: after.and_then(content::change),
            change: compared.map(|(change, _)| change),
            verdict: compared.map(|(_, verdict)| verdict),
            gpu_change: passes.map(|(change, _)| change),
            gpu_verdict: passes.map(|(_, verdict)| verdict),
            obstacles,
            checked_against_baseline_only: after.is_some_and(content::notes::lacks_reference),
            differences: before
                .zip(after)
                .map(|(old, new)| exact::of_cases(old, new))
                .unwrap_or_default(),
        }
    }
}

/// The new record's own gates are left out, since a diff has its own limit.
fn rulings(new: &Record, gone: &[String]) -> Vec<Ruling> {
    let is_gone = Finding::unchecked(
        "the old record has this case, and the new one does not",
        "run the same workloads for both records",
    );
    let mut rulings = new.rulings();
    rulings.retain(|ruling| !ruling.finding.kind.is_of_a_gate());
    rulings.extend(new.rule_on(gone.iter().map(|id| (&**id, is_gone.clone()))));
    rulings
}

/// Takes out of `gated` the cases that trip the gate, and whose slowdown the new record accepts.
fn take_accepted(gated: &mut Vec<(String, Change)>, limit: f64, new: &Record) -> Vec<Ruling> {
    let tripped = gated.iter().filter(|(_, change)| Gate::of(change, limit) == Gate::Tripped);
    let mut accepted = new.rule_on(tripped.map(|(id, _)| (&**id, Finding::slower())));
    accepted.retain(|ruling| ruling.accepted.is_some());
    gated.retain(|(id, _)| accepted.iter().all(|ruling| ruling.subject != *id));
    accepted
}

fn is_newly_wrong(before: Option<&Case>, after: &Case) -> bool {
    let before = before.map(|case| case.status);
    match after.status {
        Status::WrongOutput => before != Some(Status::WrongOutput),
        status => status.is_fault() && !before.is_some_and(Status::is_fault),
    }
}

impl Source {
    fn of(record: &Record) -> Self {
        let candidates: Vec<_> =
            record.all_builds().into_iter().skip(1).map(setup::build).collect();
        Self {
            baseline: setup::build(&record.builds.baseline),
            candidate: if record.is_alone() { "none".into() } else { candidates.join("\n") },
            notices: setup::notices(record),
        }
    }
}

impl Fault {
    fn of(id: &str, case: &Case) -> Self {
        Self { id: id.to_owned(), status: case.status, message: case.message.clone() }
    }
}
