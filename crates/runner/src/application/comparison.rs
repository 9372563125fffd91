//! Whether a candidate's results are the baseline's, and whether a difference is the candidate's doing.

use shader_bench_record::{ComparedResult, Finding, Pair, PairedPass, Side};

use super::groups::{self, Group};
use super::results::{Compared, Observed};
use super::version::Version;

/// What came of holding a candidate's results against the baseline's.
#[derive(Default)]
pub(super) struct Comparison {
    pub results: Vec<ComparedResult>,
    pub images: Vec<(String, Vec<u8>)>,
    /// Each way in which the candidate's results are others.
    pub differences: Vec<String>,
    /// Whether the applications themselves differ, so that no fault of a replay explains it.
    is_certain: bool,
    /// The differences that need not be the candidate's doing.
    pub doubts: Vec<Finding>,
    /// What leaves a change unchecked. Equal versions need no check.
    pub open: Vec<Finding>,
    pub values: u64,
}

pub(super) type Both<'a> = Pair<&'a Version<'a>>;

impl Comparison {
    /// `indexes` and `passes` are the pairs of passes.
    pub fn new(
        both: Both<'_>,
        indexes: &[Pair<Option<usize>>],
        passes: &[PairedPass],
        max_flip: Option<f64>,
    ) -> Self {
        let mut comparison = match groups_of(both) {
            Some(groups) => compare_groups(groups.as_ref().map(Vec::as_slice), indexes, passes),
            None => compare_results(both, max_flip),
        };
        if let Some(Pair { baseline, candidate }) = other_frames(both) {
            let remedy = format!("capture both with --frame {}", baseline.max(candidate));
            comparison.doubt(&format!("between frames {baseline} and {candidate}"), &remedy);
        } else if is_replay_in_doubt(both) && !comparison.is_certain {
            comparison
                .doubt("as they are replayed", "make both versions replay as the applications ran");
        }
        comparison
    }

    fn doubt(&mut self, circumstance: &str, remedy: &str) {
        let finding =
            |difference| Finding::unchecked(format!("{circumstance}, {difference}"), remedy);
        self.doubts.extend(self.differences.drain(..).map(finding));
    }

    fn add(&mut self, compared: Compared) {
        let Compared { result, difference, images, is_of_applications } = compared;
        let message = difference.map(|how| format!("{} differs: {how}", result.name));
        self.is_certain |= is_of_applications;
        self.differences.extend(message);
        self.results.push(result);
        self.images.extend(images);
    }
}

fn compare_results(both: Both<'_>, max_flip: Option<f64>) -> Comparison {
    let mut comparison = Comparison::default();
    for (noun, is_shown) in [("picture", true), ("read-back", false)] {
        let of_kind = both.map(|version| {
            Vec::from_iter(version.results().filter(|result| result.is_shown() == is_shown))
        });
        let Pair { baseline: old, candidate: new } = of_kind;
        if old.len() != new.len() {
            let counts = format!("its count of {noun}s is {}, and not {}", new.len(), old.len());
            let remedy = "capture a frame in which both versions give the same results";
            match is_shown {
                true => comparison.differences.push(counts),
                false => comparison.open.push(Finding::unchecked(counts, remedy)),
            }
            continue;
        }
        for ((&baseline, &candidate), number) in old.iter().zip(&new).zip(1..) {
            let name =
                if old.len() > 1 { format!("{noun} {number}") } else { format!("the {noun}") };
            comparison.add(compare_result(both, Pair { baseline, candidate }, name, max_flip));
            comparison.values += baseline.value_count();
        }
    }
    if both.baseline.results().all(Observed::is_blank) {
        comparison.open.push(Finding::unchecked(
            "the baseline shows and reads back nothing that depends on its passes",
            "capture a frame that has a picture, or that reads a result back",
        ));
    }
    comparison
}

/// A replay may miss a small thing in both versions. So if the applications ran on one adapter,
/// their own results must agree too.
fn compare_result(
    both: Both<'_>,
    results: Pair<&Observed>,
    name: String,
    max_flip: Option<f64>,
) -> Compared {
    let Pair { baseline, candidate } = results;
    let replayed = baseline.compare(candidate, name.clone(), max_flip);
    if replayed.difference.is_some() && !is_replay_in_doubt(both) || !ran_alike(both) {
        return replayed;
    }
    match baseline.compare_own(candidate, name, max_flip) {
        Some(own) if own.difference.is_some() => own,
        _ => replayed,
    }
}

fn ran_alike(both: Both<'_>) -> bool {
    both.baseline.application.adapter == both.candidate.application.adapter
}

/// Whether a difference between the replays may be the fault of the replaying. It is the shaders' own
/// if only the candidate misses, on the very workloads on which the baseline does not.
fn is_replay_in_doubt(both: Both<'_>) -> bool {
    let Pair { baseline, candidate } = both;
    let has_equal_workloads =
        baseline.application.timed_sha256 == candidate.application.timed_sha256;
    both.iter().any(|(_, version)| version.instability.is_some())
        || !baseline.misses.is_empty()
        || !(candidate.misses.is_empty() || has_equal_workloads)
}

/// The numbers of the captured frames, if they differ. A page that moves then differs from itself.
fn other_frames(both: Both<'_>) -> Option<Pair<u32>> {
    let frames = both.map(|version| version.application.frame).both()?;
    (frames.baseline != frames.candidate).then_some(frames)
}

/// One for each pass, where neither program says what its results are.
fn groups_of<'a>(both: Both<'a>) -> Option<Pair<Vec<&'a Group>>> {
    let groups = |version: &'a Version<'a>| {
        let each =
            version.parts.iter().flat_map(|part| part.passes.iter().map(|_| part.group.as_ref()));
        each.collect::<Option<Vec<_>>>()
    };
    both.map(groups).both()
}

fn compare_groups(
    groups: Pair<&[&Group]>,
    indexes: &[Pair<Option<usize>>],
    passes: &[PairedPass],
) -> Comparison {
    let partner = |side: Side, index: usize| {
        let (pair, paired) =
            indexes.iter().zip(passes).find(|(pair, _)| pair[side] == Some(index))?;
        Some((pair[side.other()]?, paired.sides().both()?))
    };
    let open = Pair::from_fn(|side| {
        let twin = |index| {
            let (other, passes) = partner(side, index)?;
            (passes.baseline.code_sha256 == passes.candidate.code_sha256).then_some(other)
        };
        groups::unvouched(groups[side], groups[side.other()], twin)
    });
    let mut comparison = Comparison {
        values: groups.baseline.iter().map(|group| group.value_count()).sum(),
        ..Comparison::default()
    };
    let wrong = open.candidate.iter().find_map(|&index| {
        let group = groups.candidate[index];
        let other = groups.baseline[partner(Side::Candidate, index)?.0];
        let message = format!(
            "on the same inputs, {} differs: {}",
            group.name,
            group.gross_difference(other)?
        );
        Some((message, group.has_replayed && other.has_replayed))
    });
    if let Some((message, have_replayed)) = wrong {
        comparison.differences.push(message);
        comparison.is_certain = have_replayed;
    }
    let first = Side::BOTH.into_iter().rev().find_map(|side| Some((side, *open[side].first()?)));
    comparison.open.extend(first.map(|(side, index)| {
        let message = format!(
            "the other build computes nothing like the outputs of {} of the {side}'s {} kinds of dispatch, the first of which is {}",
            open[side].len(),
            groups[side].len(),
            groups[side][index].name
        );
        Finding::unchecked(message, "run both programs on the same data, and compare what they print")
    }));
    comparison
}
