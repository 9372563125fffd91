//! The statements that reports make of a record, each worded once for every format.

pub mod applications;
pub mod builds;
pub mod code;
pub mod compiling;
pub mod corpus;
pub mod findings;
pub mod gate;
pub mod history;
pub mod launch;
pub mod machine;
pub mod noise;
pub mod notes;
pub mod outcome;
pub mod pass_table;
pub mod rankings;
pub mod rates;
pub mod runtimes;
pub mod setup;
pub mod summary;
pub mod tables;
pub mod timeline;
pub mod totals;
pub mod weighted;
pub mod why;
pub mod without_checks;
pub mod work;

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::time::Duration;

use shader_bench_record::{Case, Change, Comparison, Metric, Section, Status};

use crate::plain::one_line;

/// After this long, a diff settles for one that is not the shortest.
pub const DIFF_TIME: Duration = Duration::from_secs(1);

pub fn section_title(section: Section) -> &'static str {
    match section {
        Section::Application => "Application workloads",
        Section::Memory => "Data and memory",
        Section::Computation => "Computation",
        Section::Execution => "Execution",
        Section::Custom => "Custom workloads",
    }
}

/// A case that is not `ok` gets no speed result, whatever an edited record says. Nor does one
/// whose time cannot depend on the build.
pub fn change(case: &Case) -> Option<Change> {
    case.change.filter(|_| case.status == Status::Ok && case.comparison != Comparison::SameWork)
}

/// The same, or else the change of applications whose results differ, which has no verdict.
pub fn shown_change(case: &Case) -> Option<Change> {
    change(case).or(case.change.filter(|_| case.has_other_results()))
}

/// The changes on each clock that has a verdict.
pub fn judged_changes(case: &Case) -> impl Iterator<Item = Change> {
    case.gated_changes().filter(|_| case.status == Status::Ok)
}

/// Whether the case is a whole call, of which only the passes are compared.
pub fn is_judged_by_passes(case: &Case) -> bool {
    case.kind.metric() == Metric::HostNs && case.metric == Metric::GpuNs
}

/// Up to `most` names, and a count of the others.
pub fn some_of<S: AsRef<str>>(names: &[S], most: usize) -> String {
    let shown: Vec<_> = names.iter().take(most).map(|name| one_line(name.as_ref())).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        others => format!("{} and {others} more", shown.join(", ")),
    }
}

/// The values of each key, with the keys in order of first appearance.
pub fn grouped<K: Clone + Eq + Hash, V>(
    pairs: impl IntoIterator<Item = (K, V)>,
) -> Vec<(K, Vec<V>)> {
    let mut places = HashMap::new();
    let mut groups = Vec::new();
    for (key, value) in pairs {
        let place = *places.entry(key.clone()).or_insert_with(|| {
            groups.push((key, Vec::new()));
            groups.len() - 1
        });
        groups[place].1.push(value);
    }
    groups
}

/// Each value once, in order of first appearance.
pub fn distinct<T: Clone + Eq + Hash>(values: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
    let mut seen = HashSet::new();
    values.filter(move |value| seen.insert(value.clone()))
}
