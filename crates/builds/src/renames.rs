//! Pairs the files that a build lost with those that it gained, by their contents.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use rayon::prelude::*;

use crate::files::portable;

/// The share of two files that must be equal for one to be the other renamed, as in git.
const RENAME_SIMILARITY: f64 = 0.5;

/// A file as the number of bytes that it has of each piece: a statement, or three words of SPIR-V.
struct Pieces<'a> {
    bytes: HashMap<&'a [u8], usize>,
    total: usize,
}

impl<'a> Pieces<'a> {
    fn of(file: &'a [u8]) -> Self {
        let pieces = match file.contains(&0) {
            true => Vec::from_iter(file.windows(12).step_by(4)),
            false => file.split(|byte| b"\n;{}".contains(byte)).map(<[u8]>::trim_ascii).collect(),
        };
        let mut bytes = HashMap::new();
        pieces.iter().for_each(|piece| *bytes.entry(*piece).or_default() += piece.len());
        Self { total: bytes.values().sum(), bytes }
    }

    /// The share of the longer file that the other has too, in any order.
    fn similarity(&self, other: &Self) -> f64 {
        let shared = self
            .bytes
            .iter()
            .map(|(piece, own)| other.bytes.get(piece).map_or(0, |theirs| *own.min(theirs)));
        shared.sum::<usize>() as f64 / self.total.max(other.total).max(1) as f64
    }
}

/// The positions of each file that is gone and of the added one that it became, most alike first.
pub(crate) fn pairs(gone: &[&[u8]], added: &[&[u8]]) -> Vec<(usize, usize)> {
    let added: Vec<_> = added.iter().map(|file| Pieces::of(file)).collect();
    let alike = gone.par_iter().enumerate().flat_map_iter(|(old, file)| {
        let pieces = Pieces::of(file);
        let all =
            added.iter().enumerate().map(move |(new, other)| (pieces.similarity(other), old, new));
        all.filter(|(similarity, ..)| *similarity >= RENAME_SIMILARITY)
    });
    let mut alike: Vec<_> = alike.collect();
    alike.sort_by(|first, second| second.0.total_cmp(&first.0));
    let mut taken_old = HashSet::new();
    let mut taken_new = HashSet::new();
    let mut pairs = Vec::new();
    for (_, old, new) in alike {
        if !taken_old.contains(&old) && taken_new.insert(new) {
            taken_old.insert(old);
            pairs.push((old, new));
        }
    }
    pairs
}

pub(crate) fn note(old: &Path, new: &Path) -> String {
    format!(
        "the baseline's {} was renamed to {}, and the two are compared",
        portable(old),
        portable(new)
    )
}
