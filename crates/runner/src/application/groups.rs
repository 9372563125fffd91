//! Checks two programs that do not say what they read back, by the outputs of their dispatches.
//!
//! A dispatch is checked if the other program has one with the same output, or if its output is the
//! input of one that is checked. So a kernel may be split, fused, or given another layout in between.

use std::collections::BTreeSet;

use shader_bench_check::{ValueDifference, Values};
use shader_bench_workload::{Bytes, ResourceId, Role, Step, TimedPart};

use super::passes::digest;
use super::replay::OWN;
use super::results::values;
use crate::contestant::Contestant;

/// No other order of sums and no lower precision gives a relative error as large as this.
const GROSS_ERROR: f64 = 0.05;

/// The dispatch that stands for a group of equal ones.
pub(super) struct Group {
    pub name: String,
    /// Whether it gave the outputs that it had in the program.
    pub has_replayed: bool,
    /// The digests of all that it reads.
    inputs: BTreeSet<u64>,
    outputs: Vec<Output>,
}

struct Output {
    name: String,
    start: Bytes,
    end: Values,
    digest: u64,
}

impl Output {
    fn difference(&self, other: &Self) -> Option<ValueDifference> {
        if self.end.bytes.len() != other.end.bytes.len() {
            return self.end.difference(&other.end, &other.name);
        }
        let written = other.end.where_written(&self.end, [&other.start, &self.start]);
        self.end.difference(&written, &other.name)
    }
}

impl Group {
    /// `ends` are what its outputs hold after a call.
    pub fn new(timed: &TimedPart, contestant: &Contestant, ends: Vec<(ResourceId, Bytes)>) -> Self {
        let Contestant { plan, data, .. } = contestant;
        let updated = plan.leftovers();
        let is_read =
            |id: &ResourceId| plan.resources[*id].role == Role::Input || updated.contains(id);
        let contents = plan.resources.ids().filter(is_read).filter_map(|id| data.contents(OWN, id));
        let immediates = plan.steps.iter().filter_map(|step| match step {
            Step::Dispatch { immediates, .. } => Some(digest(immediates)),
            _ => None,
        });
        let output = |(id, bytes): (ResourceId, Bytes)| Output {
            name: plan.resources[id].name.clone(),
            start: data.contents(OWN, id).cloned().unwrap_or_default(),
            digest: digest(&bytes),
            end: values(&timed.replay, &plan.resources[id], bytes),
        };
        Self {
            name: timed.replay.workload.clone(),
            has_replayed: true,
            inputs: contents.map(|bytes| digest(bytes)).chain(immediates).collect(),
            outputs: ends.into_iter().map(output).collect(),
        }
    }

    pub fn value_count(&self) -> u64 {
        self.outputs.iter().map(|output| output.end.count()).sum()
    }

    /// Outputs that are zero or unchanged agree with too much to vouch for another shader.
    fn is_telling(&self) -> bool {
        self.outputs.iter().any(|output| !output.end.is_zero() && output.end.bytes != output.start)
    }

    /// Whether each of its outputs is one of `other`'s.
    fn agrees_with(&self, other: &Self) -> bool {
        let is_known =
            |own: &Output| other.outputs.iter().any(|theirs| theirs.difference(own).is_none());
        self.outputs.iter().all(is_known)
    }

    fn feeds(&self, later: &Self) -> bool {
        self.is_telling() && self.outputs.iter().all(|output| later.inputs.contains(&output.digest))
    }

    /// How it computes other values than its partner does from the very same inputs, if it does.
    pub fn gross_difference(&self, partner: &Self) -> Option<String> {
        let lengths =
            |group: &Self| Vec::from_iter(group.outputs.iter().map(|own| own.end.bytes.len()));
        if self.inputs != partner.inputs || lengths(self) != lengths(partner) {
            return None;
        }
        let differences = partner.outputs.iter().zip(&self.outputs);
        let mut differences = differences.filter_map(|(old, new)| old.difference(new));
        differences.find(|found| found.relative_error > GROSS_ERROR).map(|found| found.message)
    }
}

/// The indexes of the groups in `own` that nothing in `others` vouches for. Both are in the order of
/// their first dispatches. `twin` gives the index of a group's partner, if that has the same code.
pub(super) fn unvouched(
    own: &[&Group],
    others: &[&Group],
    twin: impl Fn(usize) -> Option<usize>,
) -> Vec<usize> {
    let mut vouched = Vec::<&Group>::new();
    let mut open = Vec::new();
    for (index, &group) in own.iter().enumerate().rev() {
        let is_vouched_for = twin(index).is_some_and(|twin| group.agrees_with(others[twin]))
            || (group.is_telling() && others.iter().any(|other| group.agrees_with(other)))
            || vouched.iter().any(|later| group.feeds(later));
        match is_vouched_for {
            true => vouched.push(group),
            false => open.insert(0, index),
        }
    }
    open
}
