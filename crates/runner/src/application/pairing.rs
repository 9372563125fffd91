//! Finds the pass of another version that does a pass's job.
//!
//! Engines generate names, and number them anew with any change. So passes are paired by their
//! code, their targets, their amount of work and their data, and a label is only one more hint.
//! The likest two are paired first. The weights are set by hand, and no verdict depends on them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use shader_bench_record::Pair;

use super::passes::{Described, PassKind};

/// Passes that are less alike than this, from 0 to 1, are not paired.
const LEAST_LIKENESS: f64 = 0.5;
/// Code that differs at all is at most this alike.
const CHANGED_CODE: f64 = 0.8;
/// What two passes lose for lying at opposite ends of their lists. It only breaks ties.
const DISTANCE: f64 = 0.02;

fn ratio(first: u64, second: u64) -> f64 {
    (first.min(second) as f64 + 1.0) / (first.max(second) as f64 + 1.0)
}

/// The Jaccard index, or none for two empty sets.
fn overlap<T: Ord>(first: &BTreeSet<T>, second: &BTreeSet<T>) -> Option<f64> {
    let all = first.union(second).count();
    (all > 0).then(|| first.intersection(second).count() as f64 / all as f64)
}

/// The Jaccard index of two multisets.
fn code_overlap(first: &BTreeMap<[u16; 2], u32>, second: &BTreeMap<[u16; 2], u32>) -> f64 {
    let shared =
        first.iter().map(|(pair, &times)| times.min(second.get(pair).copied().unwrap_or(0)));
    let shared: u32 = shared.sum();
    let all: u32 = first.values().chain(second.values()).sum();
    f64::from(shared) / f64::from((all - shared).max(1))
}

/// `code` says how alike their shaders are.
fn likeness(old: &Described, new: &Described, code: f64) -> f64 {
    let letters =
        |pass: &Described| pass.pass.label.replace(|letter: char| !letter.is_alphabetic(), "");
    let is_render = old.kind == PassKind::Render;
    let each_run = |pass: &Described, total: u64| total / pass.pass.count.max(1);
    let hints = [
        (3.0, Some(code)),
        (1.5, overlap(&old.formats, &new.formats)),
        (1.5, Some(ratio(old.extent, new.extent))),
        (1.5, is_render.then(|| ratio(old.pass.vertices, new.pass.vertices))),
        (1.0, Some(ratio(each_run(old, old.pass.bytes), each_run(new, new.pass.bytes)))),
        (1.5, overlap(&old.inputs, &new.inputs)),
        (1.5, Some(f64::from(letters(old) == letters(new)))),
    ];
    let known = hints.into_iter().filter_map(|(weight, hint)| Some((weight, hint?)));
    let weights: f64 = known.clone().map(|(weight, _)| weight).sum();
    known.map(|(weight, hint)| weight * hint).sum::<f64>() / weights
}

/// Each pair of indexes that may be paired, the likest first.
fn ranked(old: &[&Described], new: &[&Described]) -> Vec<[usize; 2]> {
    let mut codes = HashMap::new();
    let mut scored = Vec::new();
    for (old_index, &before) in old.iter().enumerate() {
        for (new_index, &after) in new.iter().enumerate().filter(|(_, own)| own.kind == before.kind)
        {
            let hashes = [&before.pass.code_sha256, &after.pass.code_sha256];
            let code = *codes.entry(hashes).or_insert_with(|| match hashes[0] == hashes[1] {
                true => 1.0,
                false => CHANGED_CODE * code_overlap(&before.opcode_pairs, &after.opcode_pairs),
            });
            let alike = likeness(before, after, code);
            let apart = old_index as f64 / old.len() as f64 - new_index as f64 / new.len() as f64;
            if alike >= LEAST_LIKENESS {
                scored.push((alike - DISTANCE * apart.abs(), [old_index, new_index]));
            }
        }
    }
    scored.sort_by(|first, second| second.0.total_cmp(&first.0));
    scored.into_iter().map(|(_, indexes)| indexes).collect()
}

/// Every index of both lists once, in the order of `new`. One that only `old` has follows its
/// predecessor there.
pub(super) fn pair(old: &[&Described], new: &[&Described]) -> Vec<Pair<Option<usize>>> {
    let mut is_paired = vec![false; old.len()];
    let mut partners = vec![None; new.len()];
    for [old_index, new_index] in ranked(old, new) {
        if !is_paired[old_index] && partners[new_index].is_none() {
            is_paired[old_index] = true;
            partners[new_index] = Some(old_index);
        }
    }
    let removed_from = |first: usize| {
        let removed = (first..old.len()).take_while(|&index| !is_paired[index]);
        removed.map(|index| Pair { baseline: Some(index), candidate: None })
    };
    let mut pairs = Vec::from_iter(removed_from(0));
    for (index, partner) in partners.into_iter().enumerate() {
        pairs.push(Pair { baseline: partner, candidate: Some(index) });
        pairs.extend(partner.into_iter().flat_map(|partner| removed_from(partner + 1)));
    }
    pairs
}

#[cfg(test)]
mod tests {
    use shader_bench_record::Pass;

    use super::*;

    /// Its code is the opcodes in the range, and it has an engine's numbered label.
    fn render(code: std::ops::Range<u16>, format: &str, side: u64, vertices: u64) -> Described {
        let pass = Pass {
            label: format!("pass {}", code.start),
            count: 1,
            vertices,
            bytes: 4 * side * side,
            code_sha256: format!("{code:?}"),
            ..Pass::default()
        };
        Described {
            pass,
            opcode_pairs: code.map(|opcode| ([opcode; 2], 1)).collect(),
            formats: [format.to_owned()].into(),
            extent: side * side,
            ..Described::default()
        }
    }

    #[test]
    fn a_pass_keeps_its_partner_through_another_size_code_target_and_place() {
        let old = [
            render(0..20, "depth32float", 512, 900),
            render(200..230, "r8unorm", 64, 6),
            render(10..100, "bgra8unorm", 800, 900),
        ];
        let new = [
            render(15..110, "rgba16float", 800, 900),
            render(0..20, "depth32float", 2048, 900),
            render(300..330, "bgra8unorm", 800, 3),
        ];
        let pairs = pair(&Vec::from_iter(&old), &Vec::from_iter(&new));
        let pairs = Vec::from_iter(pairs.iter().map(|pair| (pair.baseline, pair.candidate)));
        let wanted = [(Some(2), Some(0)), (Some(0), Some(1)), (Some(1), None), (None, Some(2))];
        assert_eq!(pairs, wanted);
    }
}
