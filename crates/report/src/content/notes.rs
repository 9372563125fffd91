//! What a reader should know before trusting a row.

use shader_bench_record::{Case, Record, Reference, Side};

use super::{builds, code, distinct, grouped, some_of, work};
use crate::document::{Fact, Tone};
use crate::units;

pub fn facts(record: &Record) -> Vec<Fact> {
    let mut facts: Vec<_> = distinct(record.notes.iter())
        .map(|note| Fact::new("run", sentence(record, note)))
        .collect();
    facts.extend(checked_against_baseline(record));
    facts.extend(once_each(record, "unwritten", |case| unwritten(record, case)));
    facts.extend(once_each(record, "retaken", retaken));
    facts.extend(once_each(record, "note", |case| {
        case.notes.iter().filter(|note| !record.notes.contains(note)).cloned().collect()
    }));
    facts.extend(hashes(record));
    if work::is_asked_for(record) {
        facts.extend(once_each(record, "counts", work::caveats));
    }
    facts.extend(work::unreached(record));
    let left_out = &record.selection.left_out;
    if !left_out.is_empty() && record.selection.corpus.is_none() {
        // An edit leaves nearly all of a captured program's cases unchanged.
        let most = if record.selection.counts.is_empty() { usize::MAX } else { 3 };
        let text =
            format!("These are unchanged, so they were not run: {}.", some_of(left_out, most));
        facts.push(Fact::new(format!("{} left out", left_out.len()), text));
    }
    facts
}

pub fn lacks_reference(case: &Case) -> bool {
    // Each application is held against its own capture.
    case.applications.is_none()
        && case.candidate.check.as_ref().is_some_and(|check| check.reference == Reference::Baseline)
}

fn checked_against_baseline(record: &Record) -> Option<Fact> {
    let ids = ids_where(record, |case| lacks_reference(case) && !case.status.is_fault())?;
    let text = match record.is_alone() {
        true => format!("Nothing says what the output should be, so a wrong value passes ({ids})."),
        false => format!(
            "The output was checked only against the baseline, so an error that both share goes unseen ({ids})."
        ),
    };
    Some(Fact::new("no reference", text).toned(Tone::Warning))
}

/// A failed check has a message of its own, which says more.
fn unwritten(record: &Record, case: &Case) -> Vec<String> {
    let checks = case.sides().map(|side| side.check.as_ref().filter(|check| check.passed));
    let counts = Side::BOTH.into_iter().filter_map(|side| {
        let check = checks[side].filter(|check| check.unwritten > 0)?;
        Some(((check.unwritten, check.values), side))
    });
    let line = |((unwritten, values), sides): (_, Vec<Side>)| {
        let who = match sides[..] {
            [side] if record.candidates.is_none() => format!("The {side}"),
            [side] => builds::names(record, case)[side].clone(),
            _ => "Both builds".into(),
        };
        format!("{who} left {unwritten} of {values} output values unwritten")
    };
    grouped(counts).into_iter().map(line).collect()
}

fn retaken(case: &Case) -> Vec<String> {
    let dropped = case.sides().iter().any(|(_, side)| side.dropped_samples > 0);
    Vec::from_iter(dropped.then(|| "Batches with invalid timestamps were taken again".into()))
}

fn hashes(record: &Record) -> Option<Fact> {
    let text = if let Some(ids) = ids_where(record, |case| code::is_identical(record, case)) {
        format!(
            "Both builds ran the same shader files, but samples alone decide the verdict ({ids})."
        )
    } else {
        let ids = ids_where(record, |case| case.has_equal_hashes() && case.applications.is_none())?;
        format!("Both builds ran the same shader files, with different runtime checks ({ids}).")
    };
    Some(Fact::new("hashes", text))
}

/// One fact for each distinct remark, with the cases that it concerns.
fn once_each(record: &Record, label: &str, remarks: impl Fn(&Case) -> Vec<String>) -> Vec<Fact> {
    let pairs = record
        .cases
        .iter()
        .flat_map(|case| remarks(case).into_iter().map(move |remark| (remark, case.id.as_str())));
    let fact = |(remark, mut ids): (String, Vec<&str>)| {
        ids.dedup();
        Fact::new(
            label,
            sentence(
                record,
                &format!("{} ({})", remark.trim_end_matches('.'), named(record, &ids)),
            ),
        )
    };
    grouped(pairs).into_iter().map(fact).collect()
}

/// With a full stop, and with a capital unless it begins with a name.
pub fn sentence(record: &Record, note: &str) -> String {
    let mut text = format!("{}.", note.trim_end().trim_end_matches('.'));
    let first = note.split([' ', ':', ',', '\'']).next().unwrap_or_default();
    let is_build =
        record.candidates.is_some() && record.all_builds().iter().any(|build| build.name == first);
    let is_word = !first.is_empty() && first.bytes().all(|byte| byte.is_ascii_lowercase());
    if is_word && !is_build && first != "wgpu" {
        text[..1].make_ascii_uppercase();
    }
    text
}

fn ids_where(record: &Record, test: impl Fn(&Case) -> bool) -> Option<String> {
    let ids: Vec<_> = record.cases.iter().filter(|case| test(case)).map(|case| &*case.id).collect();
    (!ids.is_empty()).then(|| named(record, &ids))
}

fn named(record: &Record, ids: &[&str]) -> String {
    match ids.len() {
        count if count > 1 && count == record.cases.len() => "every case".into(),
        ..=4 => some_of(ids, 4),
        count => format!("{}: {}", units::count(count, "case"), some_of(ids, 2)),
    }
}
