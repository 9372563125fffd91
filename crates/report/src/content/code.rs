//! What differs between the two builds' shaders.

use shader_bench_record::{Artifact, Case, Code, Language, Pair, Record};

use super::{builds, distinct, some_of};
use crate::document::Fact;

/// Whether both builds ran the same files. The runtime checks may still differ.
pub fn has_equal_hashes(case: &Case) -> bool {
    let hashes = case.sides().map(|side| identities(&side.artifacts));
    !hashes.baseline.is_empty() && hashes.baseline == hashes.candidate
}

/// Whether the driver was given the same code for both builds.
pub fn is_identical(record: &Record, case: &Case) -> bool {
    let gets_checks = case.baseline.artifacts.iter().any(|one| one.language == Language::Wgsl);
    let builds = builds::of_case(record, case);
    let equal_checks = builds.baseline.checks == builds.candidate.checks;
    has_equal_hashes(case) && (equal_checks || !gets_checks)
}

pub fn identities(artifacts: &[Artifact]) -> Vec<(&str, &str)> {
    artifacts.iter().map(|one| (one.sha256.as_str(), one.entry.as_str())).collect()
}

/// One line for each shader that changed, however many cases ran it.
pub fn differences(record: &Record) -> Vec<Fact> {
    let edited = record.cases.iter().flat_map(|case| {
        let name =
            |shader: &Shader<'_>| Case::qualified(&shader.name(), case.candidate_name.as_deref());
        shaders(case)
            .into_iter()
            .filter(Shader::is_edited)
            .map(move |it| (name(&it), it.changed_counts()))
    });
    let (uncounted, counted): (Vec<_>, Vec<_>) =
        distinct(edited).partition(|(_, counts)| counts.is_empty());
    let names: Vec<_> = uncounted.into_iter().map(|(name, _)| name).collect();
    let rest = (!names.is_empty()).then(|| Fact::new("edited, equal counts", some_of(&names, 8)));
    counted.into_iter().map(|(name, counts)| Fact::new(name, counts)).chain(rest).collect()
}

/// The entry points that do the same job in the two builds.
pub struct Shader<'a>(Pair<&'a [Artifact]>);

/// Pairs a case's entry points in order. Plans of unequal length compare as wholes.
pub fn shaders(case: &Case) -> Vec<Shader<'_>> {
    let sides = case.sides().map(|side| side.artifacts.as_slice());
    if sides.baseline.len() != sides.candidate.len() {
        return vec![Shader(sides)];
    }
    let pairs = sides.baseline.chunks(1).zip(sides.candidate.chunks(1));
    pairs.map(|(baseline, candidate)| Shader(Pair { baseline, candidate })).collect()
}

type Counter = fn(&Code) -> u64;

const COUNTERS: [(&str, Counter); 7] = [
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
        let names = self.each(|one| match one.entry.as_str() {
            "main" => one.file.clone(),
            entry => format!("{}:{entry}", one.file),
        });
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
        let size = self.each(|one| match one.code.workgroup_size {
            Some([x, 1, 1]) => x.to_string(),
            Some([x, y, z]) => format!("{x}×{y}×{z}"),
            None => "none".into(),
        });
        let counts =
            COUNTERS.map(|(name, counter)| (name, self.0.map(|side| total(side, counter))));
        counts.into_iter().chain([("workgroup size", size)]).collect()
    }

    pub fn mixes_languages(&self) -> bool {
        let mut languages = self.0.baseline.iter().chain(self.0.candidate).map(|one| one.language);
        languages.next().is_some_and(|first| languages.any(|other| other != first))
    }

    /// Overrides can change a workgroup's size or memory while the file stays as it is.
    fn is_edited(&self) -> bool {
        let sides =
            self.0.map(|side| Vec::from_iter(side.iter().map(|one| (&one.sha256, one.code))));
        !sides.baseline.is_empty()
            && !sides.candidate.is_empty()
            && sides.baseline != sides.candidate
    }

    fn changed_counts(&self) -> String {
        let changed = self.counts().into_iter().filter(|(_, pair)| pair.baseline != pair.candidate);
        let parts =
            changed.map(|(name, pair)| format!("{name} {} → {}", pair.baseline, pair.candidate));
        parts.collect::<Vec<_>>().join(", ")
    }
}
