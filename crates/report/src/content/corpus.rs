//! What became of a corpus's shaders, with the causes tallied.

use std::cmp::Reverse;

use shader_bench_record::{Case, Record, Side, Status, Unrunnable};

use super::outcome::Outcome;
use super::{distinct, grouped, some_of, why};
use crate::document::{Fact, Tone};
use crate::units;

pub const CODE_HEADING: &str = "Code";
pub const CAUSES_HEADING: &str = "Causes";

pub fn is_one(record: &Record) -> bool {
    record.selection.corpus.is_some()
}

/// Such as `120 shaders, 31 changed`.
pub fn extent(record: &Record) -> Option<String> {
    let corpus = record.selection.corpus?;
    let all = units::count(corpus.shaders as usize, "shader");
    Some(match corpus.shaders.saturating_sub(corpus.equal) {
        _ if record.is_alone() => all,
        0 => format!("{all}, all equal"),
        changed => format!("{all}, {changed} changed"),
    })
}

fn words(kind: Unrunnable) -> &'static str {
    match kind {
        Unrunnable::NoEntryPoint => "no entry point",
        Unrunnable::NoOutput => "no output",
        Unrunnable::DoesNotCompile => "the baseline does not compile, or cannot be bound",
        Unrunnable::NoCompiler => "its compiler is not installed",
        Unrunnable::NoGuess => "no guess fits",
        Unrunnable::Unsupported => "the adapter lacks a feature or is too small",
        Unrunnable::ProvesNothing => "the output on guessed inputs proves nothing",
        Unrunnable::NotDeterministic => "the baseline's output varies",
        Unrunnable::TimedOut => "the baseline does not finish",
        Unrunnable::Failed => "the baseline fails in wgpu or the driver",
    }
}

fn cause(case: &Case) -> Option<String> {
    let count = |more, word: &str| match why::leading_count(case, more) {
        Some(count) => format!("{word} {}", count.words()),
        None => "no count of work explains it".into(),
    };
    Some(match Outcome::of(case) {
        Outcome::Slower => count(Side::Candidate, "more"),
        Outcome::Faster => count(Side::Baseline, "fewer"),
        Outcome::Fault(Status::WrongOutput) => {
            match case.candidate.check.as_ref().is_some_and(|check| check.passed) {
                true => "a stray access or a race".into(),
                false => "other values".into(),
            }
        }
        Outcome::Fault(Status::Failed) if case.candidate.artifacts.is_empty() => {
            "it does not compile or fit".into()
        }
        Outcome::Fault(Status::Failed) => "it compiles, and then fails".into(),
        Outcome::Fault(_) => "it does not finish".into(),
        Outcome::NotCompared(Status::NotRunnable) => words(case.not_runnable?).into(),
        Outcome::NotCompared(Status::New) => "added".into(),
        Outcome::NotCompared(Status::Removed) => "gone from the candidate".into(),
        _ => return None,
    })
}

/// The worst outcome first, and within each the most common cause. Each names up to `most` cases.
pub fn causes(record: &Record, most: usize) -> Vec<Fact> {
    let cases = record.cases.iter().filter(|_| is_one(record));
    let mut tally = grouped(distinct(
        cases.filter_map(|case| Some(((Outcome::of(case), cause(case)?), case.shared_id()))),
    ));
    tally.sort_by_key(|((outcome, _), ids)| (*outcome, Reverse(ids.len())));
    let fact = |((outcome, cause), ids): ((Outcome, String), Vec<&str>)| {
        Fact::new(outcome.word(), format!("{} × {cause}: {}", ids.len(), some_of(&ids, most)))
            .toned(outcome.tone())
    };
    tally.into_iter().map(fact).collect()
}

/// Up to `most` of a long list, and a count of the others.
pub fn shortened(mut facts: Vec<Fact>, most: usize) -> Vec<Fact> {
    let rest = facts.split_off(most.min(facts.len())).len();
    facts.extend((rest > 0).then(|| {
        Fact::new("and", format!("{rest} more, which `bench report` lists")).toned(Tone::Plain)
    }));
    facts
}
