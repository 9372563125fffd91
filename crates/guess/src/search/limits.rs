//! The minima, maxima, absolute values and guards that a candidate has dropped.
//!
//! Most inputs never run into a limit, so builds with and without it agree until one does.

use shader_bench_inspect::rehearsal::{Run, is_comparison, is_test};
use shader_bench_spirv::alu::Alu;
use shader_bench_spirv::graph::NodeId;

use super::hunt::Hunt;
use super::mutation::{Mutation, Part};
use super::pair::Pair;
use super::ranges::is_needless;

#[derive(Clone, Copy, PartialEq)]
enum Limit {
    /// A comparison that decides a branch.
    Guard,
    /// A minimum or a maximum.
    Bound,
    Abs,
}

/// The stage and the node of each limit of one kind on a line, of those that the other build lacks.
fn own(line: Mutation<'_>, pair: &Pair, kind: Limit) -> Vec<(usize, NodeId)> {
    let stages = &pair.sides[line.position].staged.stages;
    let is_of_kind = |stage: usize, node: NodeId| {
        let flow = &stages[stage].flow;
        let found = match flow.alu(node)? {
            Alu::ULess | Alu::SLess | Alu::FLess | Alu::FLessEq => {
                flow.decides_a_branch(node).then_some(Limit::Guard)?
            }
            Alu::FAbs => Limit::Abs,
            alu => (is_test(alu) && !is_comparison(alu)).then_some(Limit::Bound)?,
        };
        (found == kind && !is_needless(flow.graph(), node)).then_some((stage, node))
    };
    let new = line.entered(pair).into_iter().filter(|own| own.is_new);
    new.filter_map(|own| is_of_kind(own.stage, own.node)).collect()
}

/// Whether a comparison has failed, and whether it has held. None if it did not run.
fn ways(run: &Run, test: NodeId) -> Option<[bool; 2]> {
    run.seen[test].range().map(|[low, high]| [low == 0.0, high == 1.0])
}

impl Hunt<'_, '_> {
    fn has_limit(&self, line: Mutation<'_>, kind: Limit) -> bool {
        self.pairs.iter().any(|pair| !own(line, pair, kind).is_empty())
    }

    /// Whether a line of the baseline has a limit, and none of the candidate's `lines` may stand for it.
    fn has_dropped(&self, line: Mutation<'_>, kind: Limit, lines: &[Mutation<'_>]) -> bool {
        let alike = if kind == Limit::Abs { &[kind][..] } else { &[Limit::Guard, Limit::Bound] };
        let replaces = |&new: &Mutation<'_>| alike.iter().any(|&kind| self.has_limit(new, kind));
        line.position == 0 && self.has_limit(line, kind) && !lines.iter().any(replaces)
    }

    /// Whether a line's dropped guards have always gone the same way. `lines` are the candidate's.
    pub fn has_idle_guard(&self, line: Mutation<'_>, lines: &[Mutation<'_>]) -> bool {
        let all = self.pairs.iter().flat_map(|pair| {
            let runs = &pair.sides[line.position].rehearsal.runs;
            let guards = own(line, pair, Limit::Guard).into_iter();
            guards.filter_map(|(stage, test)| ways(&runs[stage], test))
        });
        self.has_dropped(line, Limit::Guard, lines)
            && all.reduce(|a, b| [a[0] || b[0], a[1] || b[1]]).is_some_and(|own| own != [true; 2])
    }

    /// A line's other dropped limits must matter where they hand their first operand on, and where not.
    pub fn sides_of_limits<'a>(
        &self,
        line: Mutation<'a>,
        lines: &[Mutation<'_>],
    ) -> Vec<Mutation<'a>> {
        let kinds = [Limit::Bound, Limit::Abs].into_iter();
        let dropped = kinds.filter(|&kind| self.has_dropped(line, kind, lines));
        let parts = dropped.flat_map(|kind| {
            [true, false].map(|passes| Part::Limits { is_abs: kind == Limit::Abs, passes })
        });
        parts.map(|part| Mutation { part: Some(part), ..line }).collect()
    }
}
