//! A diff in words and a table.

use serde_json::Value;
use shader_bench_record::Verdict;

use super::exact::Difference;
use super::findings::{CaseDiff, Diff, DiffOutcome};
use crate::content::tables::change_cell;
use crate::content::{findings, gate, grouped, some_of};
use crate::document::{Block, Cell, Fact, Table, Tone, markdown, terminal};
use crate::format::DiffFormat;
use crate::plain::one_line;
use crate::units;

impl Diff {
    /// `colour` affects the text format alone.
    pub fn render(&self, format: DiffFormat, colour: bool) -> String {
        match format {
            DiffFormat::Text => terminal::write(&self.of_each_runtime(summary_last), colour),
            DiffFormat::Markdown => markdown::write(&self.of_each_runtime(summary_first)),
            DiffFormat::Json => crate::export::json(self),
        }
    }

    fn of_each_runtime(&self, blocks: fn(&Self) -> Vec<Block>) -> Vec<Block> {
        let is_named = !self.further_runtimes.is_empty();
        let of_one = |diff: &Self| {
            let title = is_named.then(|| Block::Title(format!("On {}", diff.runtime)));
            title.into_iter().chain(blocks(diff))
        };
        [self].into_iter().chain(&self.further_runtimes).flat_map(of_one).collect()
    }
}

fn summary_last(diff: &Diff) -> Vec<Block> {
    let mut blocks = notices(diff);
    blocks.extend([Block::Facts(None, sources(diff)), table(diff), exact(diff)]);
    blocks.extend(summary(diff));
    blocks.push(Block::Title(headline(diff)));
    blocks
}

fn summary_first(diff: &Diff) -> Vec<Block> {
    let mut blocks = vec![Block::Title(format!("shader-bench diff, {}", headline(diff)))];
    blocks.extend(notices(diff).into_iter().chain(summary(diff)));
    blocks.extend([Block::Facts(Some("Records"), sources(diff)), exact(diff), table(diff)]);
    blocks
}

fn notices(diff: &Diff) -> Vec<Block> {
    let records = [("Old record", &diff.old), ("New record", &diff.new)];
    let each = records
        .iter()
        .flat_map(|(name, source)| source.notices.iter().map(move |notice| (notice, *name)));
    let notice = |(text, names): (_, Vec<&str>)| {
        let whose = if let [name] = names[..] { name } else { "Both records" };
        Block::Notice(format!("{whose}. {text}"))
    };
    grouped(each).into_iter().map(notice).collect()
}

fn sources(diff: &Diff) -> Vec<Fact> {
    let (old, new) = (&diff.old, &diff.new);
    let mut facts = match old.baseline == new.baseline {
        true => vec![Fact::new("baseline", &old.baseline)],
        false => {
            vec![Fact::new("old baseline", &old.baseline), Fact::new("new baseline", &new.baseline)]
        }
    };
    facts.push(Fact::new("old candidate", &old.candidate));
    facts.push(Fact::new("new candidate", &new.candidate));
    facts
}

fn table(diff: &Diff) -> Block {
    let header = vec![
        Cell::new("Candidates", ""),
        Cell::new("old", "over baseline"),
        Cell::new("new", "over baseline"),
        Cell::new("new over old", "interval"),
        Cell::new("verdict", ""),
    ];
    let row = |case: &CaseDiff| {
        let tone = case.verdict.map(Tone::from).unwrap_or_default();
        let word = case.verdict.map_or("none".into(), |verdict| verdict.to_string());
        vec![
            Cell::new(&case.id, ""),
            change_cell(case.old_change),
            change_cell(case.new_change),
            change_cell(case.change).toned(tone),
            Cell::new(word, "").toned(tone),
        ]
    };
    let rows: Vec<_> = diff.cases.iter().map(row).collect();
    Block::Tables(Vec::from_iter((!rows.is_empty()).then_some(Table { header, rows })))
}

fn exact(diff: &Diff) -> Block {
    let mut facts: Vec<_> =
        diff.differences.iter().map(|one| Fact::new(&one.what, transition(one))).collect();
    for (label, ids) in [("cases added", &diff.added), ("cases gone", &diff.gone)] {
        facts.extend((!ids.is_empty()).then(|| Fact::new(label, some_of(ids, usize::MAX))));
    }
    for case in diff.cases.iter().filter(|case| !case.differences.is_empty()) {
        let lines = case.differences.iter().map(|one| format!("{} {}", one.what, transition(one)));
        facts.push(Fact::new(&case.id, lines.collect::<Vec<_>>().join("\n")));
    }
    Block::Facts(Some("Exact differences"), facts)
}

fn transition(difference: &Difference) -> String {
    let is_hash = difference.what.contains("hash");
    format!("{} → {}", shown(&difference.old, is_hash), shown(&difference.new, is_hash))
}

fn shown(value: &Value, is_hash: bool) -> String {
    match value {
        Value::Null => "none".into(),
        Value::String(hash) if is_hash => one_line(&units::short_hash(hash)),
        Value::String(text) => one_line(text),
        Value::Array(items) => {
            let items: Vec<_> = items.iter().map(|item| shown(item, is_hash)).collect();
            format!("[{}]", items.join(", "))
        }
        other => other.to_string(),
    }
}

/// Two lists, so that a long first one cannot push the gate out of a comment.
fn summary(diff: &Diff) -> [Block; 2] {
    let faults = diff.newly_wrong.iter().map(|fault| {
        let cause = fault.message.as_ref().map(|text| format!(": {text}")).unwrap_or_default();
        let text = format!("{}{cause}", one_line(&fault.id));
        Fact::new(format!("newly {}", fault.status), text).toned(Tone::Bad)
    });
    let slower = diff.cases.iter().filter(|case| case.verdict == Some(Verdict::Slower));
    let slower = slower.filter_map(|case| {
        let text = format!("{}: {}", one_line(&case.id), units::change(&case.change?));
        Some(Fact::new("slower", text).toned(Tone::Bad))
    });

    let in_passes = diff.cases.iter().filter(|case| case.gpu_verdict == Some(Verdict::Slower));
    let slower = slower.chain(in_passes.filter_map(|case| {
        let text = format!("{}: {}", one_line(&case.id), units::change(&case.gpu_change?));
        Some(Fact::new("slower passes", text).toned(Tone::Bad))
    }));

    let gate = diff.fail_if_slower.filter(|_| {
        !matches!(diff.outcome, DiffOutcome::Incomplete | DiffOutcome::NothingComparable)
    });
    let mut overall = gate.map(|limit| gate::facts(&diff.changes(), limit)).unwrap_or_default();
    if diff.fail_if_slower.is_some() && !diff.unchecked.is_empty() {
        let text = format!("These could not be compared: {}", some_of(&diff.unchecked, usize::MAX));
        overall.push(Fact::new("gate incomplete", text).toned(Tone::Bad));
    }
    overall.extend(findings::unchecked(&diff.findings, usize::MAX));
    overall.extend(findings::reasons(&diff.findings, usize::MAX));
    let obstructed = diff.cases.iter().filter(|case| !case.obstacles.is_empty());
    for (obstacles, ids) in grouped(obstructed.map(|case| (&case.obstacles, &case.id))) {
        let text = format!("{} ({})", obstacles.join("; "), some_of(&ids, 4));
        overall.push(Fact::new("no verdict", text).toned(Tone::Warning));
    }
    let unreferenced = diff.cases.iter().filter(|case| case.checked_against_baseline_only);
    let ids: Vec<_> = unreferenced.map(|case| &case.id).collect();
    if !ids.is_empty() {
        let text = format!("checked only against the baseline ({})", some_of(&ids, 4));
        overall.push(Fact::new("no reference", text).toned(Tone::Warning));
    }
    [
        Block::Facts(Some("Regressions"), faults.chain(slower).collect()),
        Block::Facts(Some("Overall"), overall),
    ]
}

fn headline(diff: &Diff) -> String {
    let with = |verdict| diff.cases.iter().filter(|case| case.verdict == verdict).count();
    let counts = [
        (diff.newly_wrong.len(), "newly wrong"),
        (with(Some(Verdict::Slower)), "slower"),
        (with(Some(Verdict::Faster)), "faster"),
        (with(Some(Verdict::Unclear)), "unclear"),
        (with(Some(Verdict::Same)), "same"),
        (with(None), "not comparable"),
        (diff.added.len(), "added"),
        (diff.gone.len(), "gone"),
    ];
    let present = counts.iter().filter(|(count, _)| *count > 0);
    let parts: Vec<_> = present.map(|(count, word)| format!("{count} {word}")).collect();
    match parts.is_empty() {
        true => "No case differs".into(),
        false => format!("New against old: {}", parts.join(", ")),
    }
}
