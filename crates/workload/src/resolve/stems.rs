//! Names that a compiler has decorated: `gain_0`, `_gain`, `gain.data` or `entryPointParams.gain`.

use std::collections::HashMap;
use std::hash::Hash;

/// What compilers call the one member of a struct that they wrap around a value.
const WRAPPERS: [&str; 4] = [".data", ".el", ".inner", ".member"];

/// A dotted name without the number and the underscores that a compiler adds to each part.
pub(super) fn stem(name: &str) -> String {
    fn part(part: &str) -> &str {
        let head = part.trim_end_matches(|c: char| c.is_ascii_digit());
        let stem = head.strip_suffix('_').unwrap_or(part).trim_matches('_');
        if stem.is_empty() { part } else { stem }
    }
    let stem = name.split('.').map(part).collect::<Vec<_>>().join(".");
    WRAPPERS.iter().find_map(|wrapper| stem.strip_suffix(wrapper)).unwrap_or(&stem).to_owned()
}

/// A variable's name without that of the parameter block which Slang puts before it.
pub(super) fn unqualified(name: &str) -> &str {
    let name = name.rsplit('.').next().unwrap_or(name);
    name.strip_prefix("entryPointParams_").unwrap_or(name)
}

/// The positions of the keys that each list has exactly once.
fn unique_pairs<K: Eq + Hash>(
    ours: impl Iterator<Item = (usize, K)>,
    theirs: impl Iterator<Item = (usize, K)>,
) -> Vec<(usize, usize)> {
    let mut sides = HashMap::<K, [Vec<usize>; 2]>::new();
    ours.for_each(|(at, key)| sides.entry(key).or_default()[0].push(at));
    theirs.for_each(|(at, key)| sides.entry(key).or_default()[1].push(at));
    let pairs = sides.values().filter_map(|[ours, theirs]| match (&ours[..], &theirs[..]) {
        (&[ours], &[theirs]) => Some((ours, theirs)),
        _ => None,
    });
    let mut pairs: Vec<_> = pairs.collect();
    pairs.sort_unstable();
    pairs
}

/// Whose names a compiler wrote.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Decorated {
    /// The others are the user's, where `gain_1` is not `gain`.
    Ours,
    Either,
}

/// The positions of the names that differ by decoration alone, where that leaves no doubt.
pub(super) fn pair(ours: &[&str], theirs: &[&str], decorated: Decorated) -> Vec<(usize, usize)> {
    const STRIPPED: [[bool; 2]; 4] = [[false, false], [true, false], [false, true], [true, true]];
    let mut is_free = [vec![true; ours.len()], vec![true; theirs.len()]];
    let mut pairs = Vec::new();
    for stripped in
        STRIPPED.iter().filter(|stripped| !stripped[1] || decorated == Decorated::Either)
    {
        let keys = |side: usize| {
            let names = [ours, theirs][side].iter().enumerate();
            let is_free = &is_free[side];
            names.filter(move |(at, _)| is_free[*at]).map(move |(at, &name)| {
                (at, if stripped[side] { stem(name) } else { name.to_owned() })
            })
        };
        for (own, other) in unique_pairs(keys(0), keys(1)) {
            (is_free[0][own], is_free[1][other]) = (false, false);
            pairs.push((own, other));
        }
    }
    pairs
}
