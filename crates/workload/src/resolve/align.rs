//! Names the members of one build's layout after another's, where a compiler changed them.
//!
//! A name that both have always wins, so a member that moved keeps its values. The rest are
//! matched by their stems, then by their position between named neighbours, then by their offset.

use std::collections::{BTreeMap, HashSet};

use super::regroup::regrouped;
use super::stems::{self, Decorated};
use crate::layout::{Field, Layout};

/// Positions in our fields and in theirs.
type Group = [Vec<usize>; 2];

/// A member's name in its shader, and the name that it got.
pub(super) type Renaming = (String, String);

pub(super) struct Aligner<'a> {
    pub layout: &'a mut Layout,
    /// Names that the workload or another build uses, and that therefore stay.
    pub known: &'a HashSet<&'a str>,
    pub renamings: &'a mut Vec<Renaming>,
}

impl Aligner<'_> {
    pub fn follow(&mut self, model: &Layout) {
        // A compiler wraps a lone value in a struct, or strips a struct to its one member.
        if let ([own], [theirs]) = (&self.layout.fields[..], &model.fields[..])
            && (own.name.is_empty() || theirs.name.is_empty())
            && self.is_free(own)
        {
            return self.rename(0, &theirs.name);
        }
        self.by_stem(model);
        let gaps = self.gaps(model);
        self.pair_up(gaps, model);
        let overlaps = self.overlaps(model);
        self.pair_up(overlaps, model);
    }

    pub fn is_free(&self, field: &Field) -> bool {
        field.nameless || !self.known.contains(&*field.name)
    }

    /// The members of either side that have no counterpart yet.
    fn unpaired(&self, model: &Layout) -> Group {
        let own = &self.layout.fields;
        let kept: HashSet<_> =
            own.iter().filter(|field| !self.is_free(field)).map(|field| &field.name).collect();
        [
            (0..own.len()).filter(|&at| self.is_free(&own[at])).collect(),
            (0..model.fields.len()).filter(|&at| !kept.contains(&model.fields[at].name)).collect(),
        ]
    }

    fn record(&mut self, at: usize, name: &str) {
        let own = &self.layout.fields[at];
        if !own.nameless && !own.name.is_empty() && !name.is_empty() {
            self.renamings.push((own.name.clone(), name.to_owned()));
        }
    }

    fn rename(&mut self, at: usize, name: &str) {
        self.record(at, name);
        let field = &mut self.layout.fields[at];
        (field.name, field.nameless) = (name.to_owned(), false);
    }

    fn by_stem(&mut self, model: &Layout) {
        let [mut ours, theirs] = self.unpaired(model);
        ours.retain(|&at| !self.layout.fields[at].nameless);
        let own: Vec<_> = ours.iter().map(|&at| &*self.layout.fields[at].name).collect();
        let other: Vec<_> = theirs.iter().map(|&at| &*model.fields[at].name).collect();
        for (at, twin) in stems::pair(&own, &other, Decorated::Either) {
            self.rename(ours[at], other[twin]);
        }
    }

    /// The unpaired members, by the paired one that they follow.
    fn gaps(&self, model: &Layout) -> Vec<Group> {
        let unpaired = self.unpaired(model).map(HashSet::<usize>::from_iter);
        let theirs: HashSet<_> = model.fields.iter().map(|field| &*field.name).collect();
        let mut gaps = BTreeMap::<Option<&str>, Group>::new();
        for (side, fields) in [&self.layout.fields, &model.fields].into_iter().enumerate() {
            let mut before = None;
            for (at, field) in fields.iter().enumerate() {
                if unpaired[side].contains(&at) {
                    gaps.entry(before).or_default()[side].push(at);
                } else if theirs.contains(&*field.name) {
                    before = Some(&*field.name);
                }
            }
        }
        gaps.into_values().collect()
    }

    /// The unpaired members, by the bytes that they share. In elements of another size, a member
    /// may have moved up into the place of one that was dropped, so offsets say nothing there.
    fn overlaps(&self, model: &Layout) -> Vec<Group> {
        let unpaired = self.unpaired(model);
        let mut spans = Vec::new();
        for (side, fields) in [&self.layout.fields, &model.fields].into_iter().enumerate() {
            for &at in &unpaired[side] {
                let field = &fields[at];
                if !field.in_rows || self.layout.rows == model.rows {
                    spans.push(((field.in_rows, field.offset), field.end(), side, at));
                }
            }
        }
        spans.sort_unstable();
        let mut groups = Vec::<Group>::new();
        let mut reach = (false, 0);
        for (start, end, side, at) in spans {
            if start >= reach {
                groups.push(Group::default());
            }
            reach = reach.max((start.0, end));
            groups.last_mut().expect("the first span opens a group")[side].push(at);
        }
        groups
    }

    fn pair_up(&mut self, groups: Vec<Group>, model: &Layout) {
        let mut replaced = HashSet::new();
        let mut added = Vec::new();
        for [ours, theirs] in groups.into_iter().filter(|group| !group.iter().any(Vec::is_empty)) {
            let own: Vec<_> = ours.iter().map(|&at| &self.layout.fields[at]).collect();
            let other: Vec<_> = theirs.iter().map(|&at| &model.fields[at]).collect();
            let is_alike = |(a, b): (&&Field, &&Field)| {
                (a.number, self.layout.values(a)) == (b.number, model.values(b))
            };
            if own.len() == other.len() && own.iter().zip(&other).all(is_alike) {
                ours.iter().zip(other).for_each(|(&at, twin)| self.rename(at, &twin.name));
            } else if let Some(fields) = regrouped(&own, &other) {
                self.record(ours[0], &fields[0].name);
                replaced.extend(ours);
                added.extend(fields);
            }
        }
        if !added.is_empty() {
            let own = std::mem::take(&mut self.layout.fields).into_iter().enumerate();
            added.extend(own.filter(|(at, _)| !replaced.contains(at)).map(|(_, field)| field));
            added.sort_by_key(|field| (field.in_rows, field.offset));
            self.layout.fields = added;
        }
    }
}
