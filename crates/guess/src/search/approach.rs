//! What a hunt has not reached yet, how near a pair comes to it, and which moves may get there.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use shader_bench_inspect::rehearsal::is_test;
use shader_bench_spirv::Site;
use shader_bench_spirv::alu::Alu;
use shader_bench_spirv::graph::{Block, NodeId};

use super::dataflow::{Dataflow, key};
use super::disagreement::Disagreement;
use super::explorer::{Want, is_root};
use super::hunt::Hunt;
use super::moves::Aim;
use super::odds;
use super::pair::{Pair, Side};
use super::trial::Feature;
use super::trials::Stage;
use crate::items::Source;

const MAX_PARTINGS: usize = 16;

/// The comparisons that a condition is made of.
pub(super) fn tests_of(
    flow: &Dataflow,
    condition: NodeId,
    depth: u32,
    found: &mut BTreeSet<NodeId>,
) {
    if found.insert(condition) && depth > 0 {
        flow.operands[condition]
            .iter()
            .for_each(|&operand| tests_of(flow, operand, depth - 1, found));
    }
}

/// The sources that go into the first nodes at which the other build parts from one side.
fn at_partings(pair: &Pair, position: usize) -> BTreeSet<Source> {
    let other = &pair.sides[1 - position];
    let of_stage = |stage: &Rc<Stage>| {
        let nodes = stage.flow.graph().nodes.iter().map(|(id, _)| id);
        let partings =
            nodes.filter(|&id| !stage.flow.users[id].is_empty() && other.parts_at(stage, id));
        Vec::from_iter(partings.take(MAX_PARTINGS).flat_map(|id| stage.flow.slice(id).sources))
    };
    pair.sides[position].staged.stages.iter().flat_map(of_stage).collect()
}

impl Hunt<'_, '_> {
    /// A stage's changed statements and blocks that nothing has reached yet.
    fn missed(&self, position: usize, side: &Side, stage: usize) -> BTreeSet<Site> {
        let flow = &side.staged.stages[stage].flow;
        let step = side.rehearsal.runs[stage].step;
        let reached = |site| key((position, key((flow.site_key(step, site), Feature::Reached))));
        let mut missed = side.changed[stage].clone();
        missed.retain(|&site| !self.known.contains(&reached(site)));
        missed
    }

    /// The changed lines with a test for equality that has never held, although it guards a statement.
    /// A test that is always false could be replaced by any other such.
    pub fn never_equal(&self) -> BTreeSet<(usize, String, u32)> {
        let mut lines = BTreeSet::new();
        for (position, side) in self.pairs.iter().flat_map(|pair| pair.sides.iter().enumerate()) {
            let unmet = side.marks.iter().filter(|mark| {
                mark.feature == Feature::Same
                    && side.is_changed(mark)
                    && !self.known.contains(&key((position, mark.key)))
            });
            for mark in unmet {
                let flow = &side.staged.stages[mark.stage].flow;
                let visits = &side.rehearsal.runs[mark.stage].visits;
                let guards = |block: &Block| {
                    block.condition.is_some_and(|(condition, _)| Some(condition) == mark.node)
                        && block.edges.first().is_some_and(|edge| visits[edge.to] == 0)
                };
                let is_of_integers = mark
                    .node
                    .is_some_and(|node| flow.alu(node) == Some(Alu::Eq) && !flow.is_fixed[node]);
                if is_of_integers && flow.graph().blocks.iter().any(guards) {
                    lines.extend(
                        flow.code
                            .sources()
                            .line(mark.site)
                            .map(|(file, line)| (position, file.to_owned(), line)),
                    );
                }
            }
        }
        lines
    }

    pub fn has_missed_any(&self, pair: &Pair) -> bool {
        !self.never_equal().is_empty()
            || pair.sides.iter().enumerate().any(|(position, side)| {
                (0..side.changed.len()).any(|stage| !self.missed(position, side, stage).is_empty())
            })
    }

    /// Rises as a pair comes nearer to what nothing has reached, by the blocks that it still has to
    /// enter and by its odds at the first of them. This is the approach level of search-based testing.
    pub fn nearness(&self, pair: &Pair) -> f64 {
        let mut nearness = 0.0;
        for (position, side) in pair.sides.iter().enumerate() {
            for (stage, run) in side.rehearsal.runs.iter().enumerate() {
                let missed = self.missed(position, side, stage);
                let flow = &side.staged.stages[stage].flow;
                let blocks = &flow.graph().blocks;
                for id in (0..blocks.len())
                    .filter(|&id| blocks[id].sites.iter().any(|site| missed.contains(site)))
                {
                    let way = flow.graph().dominators(id);
                    let left = Vec::from_iter(way.take_while(|&at| at > 0 && run.visits[at] == 0));
                    let fork = left.last().map(|&at| blocks[at].dominator);
                    let odds = fork.and_then(|fork| odds::of_branch(flow, run, fork));
                    nearness += 1.0 / (1.0 + left.len() as f64 - 0.9 * odds.unwrap_or(0.0));
                }
            }
        }
        nearness
    }

    /// The comparisons that keep a stage from changed blocks that nothing has reached yet, and
    /// whether such statements are missing from its code under these overrides.
    fn obstacles(&self, position: usize, side: &Side, stage: usize) -> (BTreeSet<NodeId>, bool) {
        let flow = &side.staged.stages[stage].flow;
        let run = &side.rehearsal.runs[stage];
        let blocks = &flow.graph().blocks;
        let missed = self.missed(position, side, stage);
        let mut tests = BTreeSet::new();
        let mut absent = missed.clone();
        for block in
            blocks.iter().filter(|block| block.sites.iter().any(|site| missed.contains(site)))
        {
            block.sites.iter().for_each(|site| _ = absent.remove(site));
            let above = flow.graph().dominators(block.dominator);
            let conditions =
                above.filter(|&at| run.visits[at] > 0).filter_map(|at| blocks[at].condition);
            conditions.take(3).for_each(|(condition, _)| tests_of(flow, condition, 3, &mut tests));
        }
        (tests, !absent.is_empty())
    }

    /// Each with the position of the side that it is about, or none for another override.
    pub fn wants(&self, pair: &Pair) -> Vec<(Option<usize>, Want)> {
        let mut wants = vec![
            (Some(0), Want { key: 0, weight: 2.0, most_tries: 24, aim: Aim::Shake }),
            (Some(0), Want { key: 1, weight: 1.0, most_tries: 3, aim: Aim::Align }),
        ];
        if let Some(Disagreement { stage, node }) = pair.disagreement {
            // The values may have to part first, or else to get past what hides them.
            let flow = &pair.sides[0].staged.stages[stage].flow;
            let is_a_test = |&later: &NodeId| flow.alu(later).is_some_and(is_test);
            let tests = flow.downstream(vec![node]).into_iter().filter(is_a_test).take(4);
            wants.extend([node].into_iter().chain(tests).map(|node| {
                let aim = Aim::Stir(stage, node);
                (Some(0), Want { key: key((stage, node)), weight: 12.0, most_tries: 16, aim })
            }));
        }
        // Where only one build goes by some value, another such value may well tell them apart.
        let sources = [0, 1].map(|position| at_partings(pair, position));
        wants.extend(sources[0].symmetric_difference(&sources[1]).map(|&source| {
            let want =
                Want { key: key((source, 0)), weight: 12.0, most_tries: 6, aim: Aim::Vary(source) };
            (Some(usize::from(sources[1].contains(&source))), want)
        }));
        let mut is_any_absent = false;
        let mut listed = HashSet::new();
        for (position, side) in pair.sides.iter().enumerate() {
            let obstacles: Vec<_> = (0..side.changed.len())
                .map(|stage| self.obstacles(position, side, stage))
                .collect();
            is_any_absent |= obstacles.iter().any(|(_, is_absent)| *is_absent);
            // A changed line may only hand another input on, and compute nothing.
            for (stage, own) in side.staged.stages.iter().enumerate() {
                for (source, readers) in own.flow.readers() {
                    let is_changed = |node: &&NodeId| {
                        side.changed[stage].contains(&own.flow.graph().node(**node).site)
                    };
                    wants.extend(readers.iter().find(is_changed).map(|&node| {
                        (
                            Some(position),
                            Want {
                                key: key(source),
                                weight: 2.0,
                                most_tries: 5,
                                aim: Aim::Stir(stage, node),
                            },
                        )
                    }));
                }
            }
            for mark in &side.marks {
                let Some(node) = mark.node else { continue };
                let own = key((position, mark.key));
                let (weight, most_tries, aim) = match (mark.is_there, side.is_changed(mark)) {
                    (false, _) if obstacles[mark.stage].0.contains(&node) => (
                        20.0,
                        if matches!(mark.feature, Feature::Holds | Feature::Fails) {
                            40
                        } else {
                            8
                        },
                        Aim::Gain(*mark),
                    ),
                    (false, true) if !self.known.contains(&own) => {
                        let is_rare = matches!(mark.feature, Feature::Same | Feature::Equal);
                        (4.0, if is_rare { 12 } else { 4 }, Aim::Gain(*mark))
                    }
                    (false, true) => (3.0, 2, Aim::Gain(*mark)),
                    (false, false)
                        if position == 0 && is_root(mark, &side.staged, &side.rehearsal) =>
                    {
                        (0.1, 1, Aim::Gain(*mark))
                    }
                    (true, true) => (1.5, 3, Aim::Stir(mark.stage, node)),
                    _ => continue,
                };
                wants.extend(
                    listed
                        .insert(own)
                        .then_some((Some(position), Want { key: own, weight, most_tries, aim })),
                );
            }
        }
        let count = self.overrides.len() as u32;
        let (weight, most_tries) = if is_any_absent { (100.0, 6 * count) } else { (4.0, count) };
        wants.push((None, Want { key: 2, weight, most_tries, aim: Aim::Shake }));
        wants
    }
}
