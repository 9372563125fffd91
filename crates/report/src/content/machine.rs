//! What drivers compiled each build's shaders to.

use shader_bench_record::{Case, MachineCode, Pair, Record};
use similar::TextDiff;

use super::outcome::Outcome;
use super::{distinct, grouped, some_of};
use crate::document::Fact;
use crate::plain::one_line;

pub const HEADING: &str = "Machine code";

/// The code that does the same job in the two builds, on one GPU.
#[derive(Clone, Copy)]
pub struct Matched<'a>(pub Pair<Option<&'a MachineCode>>);

/// Pairs each GPU's code in order. Where the builds have unequal numbers of shaders, by name.
pub fn matched(case: &Case) -> Vec<Matched<'_>> {
    let all = case.baseline.machine_code.iter().chain(&case.candidate.machine_code);
    let mut matched = Vec::new();
    for target in distinct(all.map(|code| &code.target)) {
        let Pair { mut baseline, candidate } = case.sides().map(|side| {
            Vec::from_iter(side.machine_code.iter().filter(|code| code.target == *target))
        });
        let in_order = baseline.len() == candidate.len();
        for new in candidate {
            let is_match = |old: &&MachineCode| in_order || name(old) == name(new);
            let old = baseline.iter().position(is_match).map(|at| baseline.remove(at));
            matched.push(Matched(Pair { baseline: old, candidate: Some(new) }));
        }
        let gone = |old| Matched(Pair { baseline: Some(old), candidate: None });
        matched.extend(baseline.into_iter().map(gone));
    }
    matched
}

fn name(code: &MachineCode) -> String {
    super::code::entry_name(&code.file, &code.entry)
}

impl<'a> Matched<'a> {
    fn present(self) -> impl Iterator<Item = &'a MachineCode> {
        self.0.baseline.into_iter().chain(self.0.candidate)
    }

    pub fn target(self) -> Option<&'a str> {
        self.present().next()?.target.as_deref()
    }

    pub fn gpu(self) -> &'a str {
        self.target().unwrap_or("this GPU")
    }

    pub fn name(self) -> String {
        Vec::from_iter(distinct(self.present().map(name))).join(" → ")
    }

    /// Equal figures do not show this. Only a driver that shows its code can.
    pub fn is_equal(self) -> bool {
        self.0.both().is_some_and(|code| {
            code.baseline.sha256.is_some() && code.baseline.sha256 == code.candidate.sha256
        })
    }

    pub fn statistics(self) -> Vec<(&'static str, Pair<Option<u64>>)> {
        let all = distinct(self.present().flat_map(|code| code.statistics.keys()));
        all.map(|key| (key.words(), self.0.map(|code| code?.statistics.get(key).copied())))
            .collect()
    }

    fn figures(self) -> String {
        let figure = |(words, values): (&str, Pair<Option<u64>>)| {
            let values = distinct(values.baseline.into_iter().chain(values.candidate));
            format!("{words} {}", Vec::from_iter(values.map(|value| value.to_string())).join(" → "))
        };
        Vec::from_iter(self.statistics().into_iter().map(figure)).join(", ")
    }

    /// The lines of a unified diff, if the record holds both listings.
    pub fn assembly_diff(self, record: &Record) -> Vec<String> {
        let texts = self.0.map(|code| record.assembly.get(code?.sha256.as_ref()?));
        let Some(Pair { baseline, candidate }) = texts.both() else { return Vec::new() };
        let diff = TextDiff::configure().timeout(super::DIFF_TIME).diff_lines(baseline, candidate);
        let text = diff.unified_diff().context_radius(1).missing_newline_hint(false).to_string();
        text.lines().map(one_line).collect()
    }
}

/// Tells the shaders of a sweep's points, and of several candidates, apart.
fn title(case: &Case, code: Matched<'_>) -> String {
    let point = case.point.iter().map(|(name, value)| format!(" {name}={value}"));
    one_line(&Case::qualified(&code.name(), case.candidate_name.as_deref()))
        + &one_line(&String::from_iter(point))
}

fn each(record: &Record) -> impl Iterator<Item = (&Case, Matched<'_>)> {
    record.cases.iter().flat_map(|case| matched(case).into_iter().map(move |code| (case, code)))
}

/// For each GPU, the shaders that were edited, or have other checks, and yet compile alike.
pub fn equal(record: &Record) -> Vec<Fact> {
    let is_news = |(case, code): &(&Case, Matched<'_>)| {
        let hashes = Pair::from_fn(|side| {
            let mut artifacts = case.sides()[side].artifacts.iter();
            let file = &code.0[side]?.file;
            Some(&artifacts.find(|artifact| artifact.file == *file)?.sha256)
        });
        let checks = super::builds::of_case(record, case).map(|build| build.checks);
        code.is_equal()
            && (hashes.baseline != hashes.candidate || checks.baseline != checks.candidate)
    };
    let named = each(record).filter(is_news).map(|(case, code)| (code.gpu(), title(case, code)));
    let fact = |(gpu, names): (&str, Vec<String>)| {
        let text =
            format!("Both builds have the same machine code for {gpu}: {}", some_of(&names, 8));
        Fact::new("equal code", text)
    };
    grouped(distinct(named)).into_iter().map(fact).collect()
}

/// Up to `most` shaders, those whose figures differ first, each with up to `diff_lines` of its diff.
pub fn facts(record: &Record, most: usize, diff_lines: usize) -> Vec<Fact> {
    let mut worst_first = Vec::from_iter(each(record));
    worst_first.sort_by_key(|(case, _)| Outcome::of(case));
    let keyed = worst_first
        .into_iter()
        .map(|(case, code)| ((code.gpu(), title(case, code), code.figures()), code));
    let mut shaders = grouped(keyed);
    let is_steady = |code: Matched<'_>| {
        code.statistics().iter().all(|(_, values)| values.baseline == values.candidate)
    };
    shaders.sort_by_key(|(_, codes)| (codes[0].target().is_none(), is_steady(codes[0])));
    let rest = shaders.len().saturating_sub(most);
    let mut facts = Vec::new();
    for ((gpu, title, figures), codes) in shaders.into_iter().take(most) {
        let only = match codes[0].0 {
            Pair { candidate: None, .. } => " (baseline only)",
            Pair { baseline: None, .. } if !record.is_alone() => " (candidate only)",
            _ => "",
        };
        facts.push(Fact::new(gpu, format!("{title}{only}: {figures}")));
        let mut lines = if diff_lines > 0 { codes[0].assembly_diff(record) } else { Vec::new() };
        let cut = lines.split_off(diff_lines.min(lines.len())).len();
        lines.extend((cut > 0).then(|| format!("and {cut} more lines, which the HTML report has")));
        facts.extend((!lines.is_empty()).then(|| Fact::new("assembly", lines.join("\n"))));
    }
    facts.extend(
        (rest > 0).then(|| Fact::new("folded", format!("`bench report` lists {rest} more."))),
    );
    facts
}
