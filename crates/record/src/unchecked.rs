//! Which changes the cases of a run have left unchecked.
//!
//! One case may make up for another: a size that the adapter cannot hold does not matter if a
//! smaller one ran. So each case is judged against the evidence of them all.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::case::{Case, Comparison, Standing, Status, Unrunnable};
use crate::finding::Finding;
use crate::pair::Side;
use crate::rule::Gate;
use crate::run::Record;
use crate::side::Reference;
use crate::work::{ChangedLines, Unit};

/// A candidate's name, a file, and an entry point in it.
type EntryPoint<'a> = (Option<&'a str>, &'a str, &'a str);

/// A candidate's name, the build, the hash of a file, and a line in it.
type Line<'a> = (Option<&'a str>, Side, &'a str, u32);

/// What the cases that passed have shown.
pub(crate) struct Evidence<'a> {
    record: &'a Record,
    checked: HashSet<EntryPoint<'a>>,
    /// The entry points whose work was counted in a case that is large enough to show a change.
    counted: HashSet<EntryPoint<'a>>,
    reached: HashSet<Line<'a>>,
    /// The workloads that have cases in other shards. The merged record judges those.
    elsewhere: HashSet<&'a str>,
}

fn entry_points(case: &Case) -> impl Iterator<Item = EntryPoint<'_>> {
    let artifacts = case.candidate.artifacts.iter();
    artifacts.map(|artifact| (case.candidate_name.as_deref(), &*artifact.file, &*artifact.entry))
}

fn line<'a>(case: &'a Case, side: Side, lines: &'a ChangedLines, number: u32) -> Line<'a> {
    (case.candidate_name.as_deref(), side, &lines.sha256, number)
}

/// Whether the candidate matched the baseline, or else a reference that is independent of it.
fn has_passed(case: &Case) -> bool {
    let check = case.candidate.check.as_ref();
    match case.status {
        Status::Ok | Status::Fixed => true,
        Status::New => {
            check.is_some_and(|check| check.passed && check.reference != Reference::Baseline)
        }
        _ => false,
    }
}

fn is_candidates_own(case: &Case) -> bool {
    case.standing == Some(Standing::CandidatesOwn)
}

fn workloads_elsewhere(record: &Record) -> HashSet<&str> {
    let own: HashSet<_> = record.planned().iter().collect();
    let others = record.selection.cases.iter().filter(|id| !own.contains(id));
    // An id begins with its workload's name and a slash.
    others.flat_map(|id| id.match_indices('/').map(|(end, _)| &id[..end])).collect()
}

impl<'a> Evidence<'a> {
    pub fn of(record: &'a Record) -> Self {
        let mut evidence = Self {
            record,
            checked: HashSet::new(),
            counted: HashSet::new(),
            reached: HashSet::new(),
            elsewhere: workloads_elsewhere(record),
        };
        for case in record.cases.iter().filter(|case| has_passed(case) && !is_candidates_own(case))
        {
            evidence.checked.extend(entry_points(case));
            let is_large = case.baseline.work.as_ref().is_some_and(|work| !work.is_mostly_launch());
            let gate = record.fail_if_more_work.and_then(|limit| case.work_gate(limit));
            if is_large && gate.is_some_and(|gate| gate != Gate::Undecided) {
                evidence.counted.extend(entry_points(case));
            }
            for (side, measured) in case.sides().iter() {
                for lines in &measured.changed_lines {
                    let reached = lines.reached.iter().map(|&at| line(case, side, lines, at));
                    evidence.reached.extend(reached);
                }
            }
        }
        evidence
    }

    /// A case that fails the run leaves nothing open: its fault comes first.
    pub fn left_open(&self, case: &Case) -> Vec<Finding> {
        if case.status.is_fault() {
            return Vec::new();
        }
        let mut findings = case.findings.clone();
        if !case.is_changed() || is_candidates_own(case) {
            return findings;
        }
        findings.extend(not_compared(case));
        if !self.elsewhere.contains(&*case.workload) {
            findings.extend(self.unsupported(case));
            findings.extend(self.unreached(case));
            findings.extend(self.uncounted(case));
        }
        findings
    }

    fn unsupported(&self, case: &Case) -> Option<Finding> {
        let ran_elsewhere = !case.candidate.artifacts.is_empty()
            && entry_points(case).all(|point| self.checked.contains(&point));
        let is_explained = !case.findings.is_empty();
        (case.status == Status::Unsupported && !ran_elsewhere && !is_explained).then(|| {
            let message = format!("this adapter cannot run it: {}", cause(case));
            Finding::unchecked(message, "run it on an adapter that can, or at a smaller --size")
        })
    }

    fn unreached(&self, case: &Case) -> Option<Finding> {
        let mut places = Vec::new();
        for side in [Side::Candidate, Side::Baseline] {
            // Each size that was checked lists its own, so a line may come twice.
            let mut missed = BTreeMap::<_, BTreeSet<_>>::new();
            for lines in &case.sides()[side].changed_lines {
                let is_missed = |at: &&u32| !self.reached.contains(&line(case, side, lines, **at));
                missed
                    .entry((&*lines.file, lines.unit))
                    .or_default()
                    .extend(lines.missed.iter().filter(is_missed));
            }
            for ((file, unit), numbers) in missed {
                // Compilers rewrite every block of the built-in kernels, whose inputs no user can add to.
                if unit == Unit::Line || !self.record.selection.builtin_workloads {
                    places.extend(
                        named(file, unit, numbers)
                            .iter()
                            .map(|place| format!("the {side}'s {place}")),
                    );
                }
            }
        }
        if places.is_empty() || !has_passed(case) {
            return None;
        }
        Some(Finding::unchecked_lines(
            "no input reached these changed lines",
            &places,
            "give its workload a set of inputs that reaches them; `bench init` writes a workload",
        ))
    }

    fn uncounted(&self, case: &Case) -> Option<Finding> {
        let limit = self.record.fail_if_more_work?;
        let is_gated = case.status == Status::Ok && case.comparison != Comparison::SameWork;
        if !is_gated || entry_points(case).all(|point| self.counted.contains(&point)) {
            return None;
        }
        let Some(change) = case.gated_work() else {
            return Some(Finding::unchecked(
                "its work could not be counted, so --fail-if-more-work cannot judge it",
                "gate it on a GPU with --fail-if-slower; a note says what kept it from being counted",
            ));
        };
        if let (Some(Gate::Undecided), Some(range)) = (case.work_gate(limit), case.work_range) {
            let [low, high] = range.map(|change| 100.0 * change);
            return Some(Finding::unchecked(
                format!(
                    "the estimate cannot tell whether its work rose by more than --fail-if-more-work allows: the change lies between {low:+.1}% and {high:+.1}%"
                ),
                "gate it on a GPU with --fail-if-slower; if a sample was counted, a smaller --size may do",
            ));
        }
        let work = case.sides().map(|measured| measured.work.as_ref()).both()?;
        let is_hidden = change <= limit
            && work.baseline.is_mostly_launch()
            && work.baseline.rises_beyond_launch(work.candidate, limit);
        is_hidden.then(|| {
            Finding::unchecked(
                "it does more work, but the case is so small that the cost of its launch hides that",
                "run it at a larger --size",
            )
        })
    }
}

fn cause(case: &Case) -> &str {
    case.message
        .as_deref()
        .and_then(|message| message.lines().next())
        .unwrap_or("no cause is known")
}

/// The finding on a case that had nothing to be held against.
fn not_compared(case: &Case) -> Option<Finding> {
    match case.status {
        Status::NotRunnable => Some(Finding::unchecked(
            format!("it could not be run: {}", cause(case)),
            remedy(case.not_runnable.unwrap_or(Unrunnable::Failed)),
        )),
        Status::New if !has_passed(case) => Some(Finding::unchecked(
            "it is new, and nothing says what its output should be",
            "give it a workload with a `reference`, or with expected values",
        )),
        Status::Removed => Some(Finding::unchecked(
            "the candidate lacks it, and git does not show that its source was deleted",
            "have the candidate's build write it",
        )),
        _ => None,
    }
}

fn remedy(cause: Unrunnable) -> &'static str {
    match cause {
        Unrunnable::NoEntryPoint => {
            "have a shader that runs include it, or join the two with --build-command"
        }
        Unrunnable::NoOutput => "write a workload in which it has an output",
        Unrunnable::NoCompiler => "install that compiler",
        Unrunnable::DoesNotCompile => {
            "make the baseline compile, with -D or with flags in build.toml"
        }
        Unrunnable::Unsupported => "run it on an adapter that can",
        Unrunnable::NoGuess
        | Unrunnable::ProvesNothing
        | Unrunnable::NotDeterministic
        | Unrunnable::TimedOut
        | Unrunnable::Failed => "write a workload for it; `bench init` writes a first one",
    }
}

/// Lines that follow each other are named together, as `k.wgsl:8–10`.
fn named(file: &str, unit: Unit, numbers: BTreeSet<u32>) -> Vec<String> {
    let numbers = Vec::from_iter(numbers);
    let runs = numbers.chunk_by(|above, below| unit == Unit::Line && below - above == 1);
    let name = |run: &[u32]| match (unit, run) {
        (Unit::Block, _) => format!("block %{} of {file}", run[0]),
        (Unit::Line, [first, .., last]) => format!("{file}:{first}–{last}"),
        (Unit::Line, _) => format!("{file}:{}", run[0]),
    };
    runs.map(name).collect()
}
