//! What differs between the two builds' shaders.

use shader_bench_record::{Artifact, Case, Code, Language, Pair, Record};

use super::builds;

/// Whether the driver was given the same code for both builds.
pub fn is_identical(record: &Record, case: &Case) -> bool {
    let gets_checks = case.baseline.artifacts.iter().any(|one| one.language == Language::Wgsl);
    let builds = builds::of_case(record, case);
    let equal_checks = builds.baseline.checks == builds.candidate.checks;
    // Applications differ in their passes and their data too.
    let equal_passes =
        case.applications.is_none() || case.baseline.plan_sha256 == case.candidate.plan_sha256;
    case.has_equal_hashes() && equal_passes && (equal_checks || !gets_checks)
}

pub fn entry_name(file: &str, entry: &str) -> String {
    if entry == "main" { file.to_owned() } else { format!("{file}:{entry}") }
}

pub fn workgroup_size(size: [u32; 3]) -> String {
    match size {
        [x, 1, 1] => x.to_string(),
        [x, y, z] => format!("{x}×{y}×{z}"),
    }
}

/// The entry points that do the same job in the two builds.
pub struct Shader<'a>(Pair<&'a [Artifact]>);

/// Pairs a case's entry points in order. Plans of unequal length compare as wholes, and
/// applications only by their passes.
pub fn shaders(case: &Case) -> Vec<Shader<'_>> {
    let sides = case.sides().map(|side| side.artifacts.as_slice());
    if case.applications.is_some() {
        return Vec::new();
    }
    if sides.baseline.len() != sides.candidate.len() {
        return vec![Shader(sides)];
    }
    let pairs = sides.baseline.chunks(1).zip(sides.candidate.chunks(1));
    pairs.map(|(baseline, candidate)| Shader(Pair { baseline, candidate })).collect()
}

pub type Counter = fn(&Code) -> u64;

pub const COUNTERS: [(&str, Counter); 7] = [
    ("instructions", |code| code.instructions),
    ("loads", |code| code.loads),
    ("stores", |code| code.stores),
    ("branches", |code| code.branches),
    ("atomics", |code| code.atomics),
    ("barriers", |code| code.barriers),
    ("workgroup bytes", |code| code.workgroup_bytes),
];

impl Shader<'_> {
    pub fn name(&self) -> String {
        let names = self.each(|one| entry_name(&one.file, &one.entry));
        match names.baseline == names.candidate {
            _ if names.baseline.is_empty() => names.candidate,
            true => names.baseline,
            false => format!("{} → {}", names.baseline, names.candidate),
        }
    }

    /// One value for each entry point of each build.
    pub fn each(&self, value: impl Fn(&Artifact) -> String) -> Pair<String> {
        self.0.map(|side| side.iter().map(&value).collect::<Vec<_>>().join(" + "))
    }

    pub fn counts(&self) -> Vec<(&'static str, Pair<String>)> {
        let total = |side: &[Artifact], counter: Counter| {
            let counts = side.iter().map(|one| counter(&one.code));
            counts.reduce(u64::saturating_add).map(|sum| sum.to_string()).unwrap_or_default()
        };
        let size = self.each(|one| one.code.workgroup_size.map_or("none".into(), workgroup_size));
        let counts =
            COUNTERS.map(|(name, counter)| (name, self.0.map(|side| total(side, counter))));
        counts.into_iter().chain([("workgroup size", size)]).collect()
    }
}
