//! A rehearsed problem, and how good a test it is.
//!
//! The measure is coverage, as in a fuzzer: each statement that is reached, each way that a
//! comparison goes, each value that varies and each loop that turns is a feature. A degenerate
//! problem has few, since its batch index is always 0 and its loops turn once.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use shader_bench_inspect::rehearsal::{Cover, Flaw, Rehearsal, Run, Sides, reads_floats};
use shader_bench_spirv::Site;
use shader_bench_spirv::alu::{Alu, Operation};
use shader_bench_spirv::graph::{BlockId, Kind, NodeId};
use shader_bench_workload::WorkloadFile;

use super::blemishes::{blemishes, keys_of_flaws};
use super::dataflow::{Dataflow, key};
use super::odds;
use super::problem::{Problem, Template};
use super::settling::Settling;
use super::trials::Staged;

/// Each kind of flaw on each variable leaves this share of a problem's score.
const BLEMISHED: f64 = 0.85;
const UNUSABLE: f64 = 0.4;
/// The share that it loses if its outputs are all alike.
const MONOTONOUS: f64 = 0.2;
/// The same if all of its stores collide. A climb then sees when fewer do.
const OVERLAPPING: f64 = 0.5;
/// A lower share of stores that replace others hides little.
const FEW_REPLACED: f64 = 0.1;
/// A problem that takes more steps of the interpreter loses a share of its score for each doubling.
const CHEAP: u64 = 1 << 14;
const MOST_FOR_A_CLIMB: u64 = 10 << 20;
const COSTLY: f64 = 0.005;
/// A mesh that gives fewer scalars covers too few pixels for a check.
const LEAST_DRAWN: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Feature {
    Reached,
    /// The first operand of a comparison was below, equal to or above the second.
    Below,
    Equal,
    Above,
    /// The operands of a test for equality.
    Same,
    Different,
    /// Several tests that are joined came out true together, or false.
    Holds,
    Fails,
    Varies,
    /// An integer had a third value, or one that all invocations share was above 1.
    Spreads,
    /// A division by a power of two left something over.
    Remainder,
    /// A bound let a good part pass of what was held against it, and not just the first few threads.
    Roomy,
    SecondTurn,
    ThirdTurn,
    /// Along this axis.
    SecondWorkgroup(usize),
}

/// A feature at one place of the code, which a rehearsal has or lacks.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub key: u64,
    pub feature: Feature,
    pub is_there: bool,
    /// The position of its run in the rehearsal.
    pub stage: usize,
    pub site: Site,
    /// None for a statement and for the dispatch.
    pub node: Option<NodeId>,
}

pub(super) struct Trial {
    pub problem: Problem,
    pub staged: Staged,
    pub rehearsal: Rc<Rehearsal>,
    pub marks: Vec<Mark>,
    /// The weight of each feature that it has, by its key.
    pub features: BTreeMap<u64, u32>,
    /// A key for each kind of flaw on each variable.
    pub blemishes: BTreeSet<u64>,
    /// Those of them that are accesses outside a texture, as many filters make at its edges.
    pub at_edges: BTreeSet<u64>,
    /// Whether it has telling outputs, which the order of the threads does not decide.
    pub is_usable: bool,
    pub score: f64,
}

impl Feature {
    pub fn weight(self) -> u32 {
        match self {
            Self::Reached | Self::SecondWorkgroup(_) | Self::Roomy => 4,
            Self::Below | Self::Above | Self::Same | Self::Different => 2,
            Self::SecondTurn | Self::Varies | Self::Remainder => 2,
            Self::Holds | Self::Fails => 1,
            Self::Equal | Self::Spreads | Self::ThirdTurn => 1,
        }
    }
}

fn of_test(alu: Alu, sides: &Sides) -> Vec<(Feature, bool)> {
    let Sides { was_below, was_equal, was_above, .. } = *sides;
    match alu {
        Alu::Eq | Alu::FEq | Alu::FLessOrGreater => {
            vec![(Feature::Same, was_equal), (Feature::Different, was_below || was_above)]
        }
        _ if reads_floats(alu) => vec![(Feature::Below, was_below), (Feature::Above, was_above)],
        _ => vec![
            (Feature::Below, was_below),
            (Feature::Equal, was_equal),
            (Feature::Above, was_above),
        ],
    }
}

fn of_node(flow: &Dataflow, run: &Run, node: NodeId) -> Vec<(Feature, bool)> {
    let Some([least, greatest]) = run.seen[node].range() else { return Vec::new() };
    let is_integer = match flow.graph().node(node).kind {
        Kind::Compute(operation) if run.sides.contains_key(&node) => {
            let sides = &run.sides[&node];
            let mut features = of_test(operation.alu, sides);
            let operands = flow.graph().node(node).operands;
            let is_bound = |at: usize| {
                flow.is_fixed[operands[at]]
                    && flow.is_open[operands[at]]
                    && !flow.is_fixed[operands[1 - at]]
            };
            let bound =
                (0..2).find(|&at| is_bound(at) && matches!(operation.alu, Alu::ULess | Alu::SLess));
            features.extend(bound.map(|at| {
                (Feature::Roomy, sides.ranges[1 - at][1] <= 2.0 * sides.ranges[at][1] + 2.0)
            }));
            return features;
        }
        Kind::Compute(Operation { alu: Alu::And | Alu::Or, bits: 1, .. }) => {
            return vec![(Feature::Holds, greatest > 0.0), (Feature::Fails, least == 0.0)];
        }
        Kind::Compute(operation) if operation.bits == 1 => return Vec::new(),
        Kind::Compute(operation) => match operation.alu {
            Alu::Reciprocal | Alu::FReciprocal | Alu::Keep | Alu::Offset => return Vec::new(),
            alu => {
                !reads_floats(alu) && !matches!(alu, Alu::Select | Alu::UToFloat | Alu::SToFloat)
            }
        },
        Kind::Atomic(..) => true,
        _ => return Vec::new(),
    };
    let mut features = match (flow.is_fixed[node], is_integer) {
        (true, true) => vec![(Feature::Spreads, greatest.abs() > 1.0)],
        (true, false) => Vec::new(),
        (false, true) => {
            vec![(Feature::Varies, least < greatest), (Feature::Spreads, greatest - least > 1.0)]
        }
        (false, false) => vec![(Feature::Varies, least < greatest)],
    };
    let graph = flow.graph();
    if let Some([dividend, shift, _]) = graph.as_result_of(Alu::Shr, node)
        && let Some(bits) = graph.as_constant(shift).filter(|&bits| bits < 16 && greatest > 0.0)
    {
        features.push((Feature::Remainder, run.seen[dividend].ones.trailing_zeros() < bits as u32));
    }
    features
}

/// The comparison that ends the loop with this header, if it is among the loop's first blocks.
fn exit_test(flow: &Dataflow, header: BlockId) -> Option<NodeId> {
    let graph = flow.graph();
    let (condition, _) = graph.blocks[header..].iter().take(4).find_map(|block| block.condition)?;
    Some(graph.negated(condition).unwrap_or(condition))
}

/// Every feature of a rehearsal's reached code.
pub(super) fn marks(staged: &Staged, rehearsal: &Rehearsal) -> Vec<Mark> {
    let mut marks = Vec::new();
    for (stage, (own, run)) in staged.stages.iter().zip(&rehearsal.runs).enumerate() {
        let flow = &own.flow;
        let graph = flow.graph();
        let mut add = |place: u64, site, node, (feature, is_there)| {
            marks.push(Mark { key: key((place, feature)), feature, is_there, stage, site, node });
        };
        for (id, node) in graph.nodes.iter().filter(|(id, _)| flow.is_open[*id]) {
            of_node(flow, run, id)
                .into_iter()
                .for_each(|found| add(flow.keys[id], node.site, Some(id), found));
        }
        let mut sites = BTreeSet::<Site>::new();
        for (id, block) in graph.blocks.iter().enumerate().filter(|(id, _)| run.visits[*id] > 0) {
            sites.extend(&block.sites);
            let Some(test) = exit_test(flow, id).filter(|_| graph.is_loop_header(id)) else {
                continue;
            };
            for (feature, turns) in [(Feature::SecondTurn, 2), (Feature::ThirdTurn, 3)] {
                let is_there = run.visits[id] > turns * run.visits[block.dominator];
                add(flow.keys[test], graph.node(test).site, Some(test), (feature, is_there));
            }
        }
        for site in sites {
            add(flow.site_key(run.step, site), site, None, (Feature::Reached, true));
        }
        for axis in flow.axes() {
            add(
                key(run.step),
                Site::NONE,
                None,
                (Feature::SecondWorkgroup(axis), run.busy[axis] > 1),
            );
        }
    }
    marks
}

pub(super) fn draws_a_mesh(file: &WorkloadFile) -> bool {
    file.passes.iter().any(|pass| pass.vertex.is_some() && pass.fragment.is_some())
}

/// How many of the settings and overrides have a value of their own. Equal values hide a swap,
/// a 1 hides a lost factor and a 0 a lost term.
fn distinct_values(problem: &Problem, staged: &Staged) -> usize {
    let used = staged.integers();
    let settings = used.iter().filter_map(|source| problem.values.get(source));
    let values = settings.chain(problem.overrides.values()).filter(|value| value.abs() > 1.0);
    let overrides = problem.overrides.values().filter(|&&value| value != 0.0).count();
    BTreeSet::from_iter(values.map(|value| value.to_bits())).len() + overrides
}

impl Trial {
    pub fn new(
        template: &Template,
        problem: Problem,
        staged: Staged,
        rehearsal: Rehearsal,
    ) -> Self {
        let groups = staged.groups();
        let is_covered = rehearsal.runs.iter().all(|run| {
            let mut axes = run.covers.iter().flatten().zip(groups[run.step]);
            axes.all(|(cover, count)| !matches!(*cover, Cover::Needs(needed) if needed > count))
        });
        let marks = marks(&staged, &rehearsal);
        let present = marks.iter().filter(|mark| mark.is_there);
        let mut features: BTreeMap<_, _> =
            present.map(|mark| (mark.key, mark.feature.weight())).collect();
        // A value that is stored over is never seen.
        let are_apart = rehearsal.outputs.overlap() < FEW_REPLACED;
        features.extend(are_apart.then(|| (key("stores apart"), Feature::Reached.weight())));
        let mut blemishes = blemishes(&staged, &rehearsal);
        let settling = Settling { template, staged: &staged, rehearsal: &rehearsal };
        blemishes.extend(settling.has_broken_vector(&problem).then(|| key("broken vector")));
        let at_edges = keys_of_flaws(&staged, &rehearsal, |flaw| flaw == Flaw::StrayTexel);
        // Only a problem with a shape of its own has multipliers that fit their divisors.
        let divides_rightly = problem.shape.is_some()
            || staged.stages.iter().all(|stage| stage.reciprocals.is_empty());
        let is_usable = is_covered
            && divides_rightly
            && rehearsal.outputs.is_telling()
            && (!draws_a_mesh(&template.file) || rehearsal.outputs.drawn() >= LEAST_DRAWN)
            && !rehearsal.has(Flaw::Conflict)
            && (template.always_strays.get() || !rehearsal.has(Flaw::StrayStore));
        let mut score = f64::from(features.values().sum::<u32>())
            + 0.5 * distinct_values(&problem, &staged) as f64;
        for (stage, run) in staged.stages.iter().zip(&rehearsal.runs) {
            let blocks = 0..run.visits.len();
            score += blocks.filter_map(|id| odds::of_branch(&stage.flow, run, id)).sum::<f64>();
        }
        score *= 1.0 - COSTLY * f64::from((rehearsal.effort / CHEAP + 1).ilog2());
        score *= blemishes.iter().take(4).map(|_| BLEMISHED).product::<f64>();
        score *= if is_usable { 1.0 } else { UNUSABLE };
        if rehearsal.has(Flaw::Conflict) {
            score *= 1.0 - OVERLAPPING * rehearsal.outputs.overlap();
        }
        score *= 1.0 - MONOTONOUS * (1.0 - rehearsal.outputs.variety().sqrt()).powi(2);
        Self {
            problem,
            staged,
            rehearsal: Rc::new(rehearsal),
            marks,
            features,
            blemishes,
            at_edges,
            is_usable,
            score,
        }
    }

    /// The most that a problem one move away may take.
    pub fn effort_of_a_neighbour(&self) -> u64 {
        6 * self.rehearsal.effort + 16 * CHEAP
    }

    /// What it takes to try some dozens of its neighbours, within a bound.
    pub fn effort_of_a_climb(&self) -> u64 {
        (48 * self.rehearsal.effort).min(MOST_FOR_A_CLIMB)
    }

    pub fn has_stores_apart(&self) -> bool {
        self.features.contains_key(&key("stores apart"))
    }

    /// The weight of all its features.
    pub fn coverage(&self) -> u32 {
        self.features.values().sum()
    }

    pub fn is_clean(&self) -> bool {
        self.is_usable && self.blemishes.is_empty()
    }
}
