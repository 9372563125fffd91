//! Finds builds that compute different things, even if no input has shown that in an output.
//!
//! It has an opinion only on a change to the arithmetic in one place. With more, what one place
//! computes otherwise may be made up for in another.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;

use shader_bench_inspect::rehearsal::Invocations;
use shader_bench_spirv::alu::{Alu, float};
use shader_bench_spirv::graph::{Graph, Kind, Node, NodeId, PerNode};
use shader_bench_workload::Step;

use super::dataflow::Dataflow;
use super::random_run::{DRAWS, Outline, Sink, Types, Values};
use super::trials::{Stage, Staged};

const MAX_LINES: usize = 2;
/// Each takes a kilobyte.
const MAX_NODES: usize = 1 << 15;
/// Fewer draws may differ because rounding has taken them over a threshold.
const LEAST_DRAWS: usize = 3;
/// The builds may differ only behind tests that few draws pass. There are then more rounds of draws,
/// until this many have passed.
const ENOUGH_DRAWS: u32 = 16;
const MOST_ROUNDS: usize = 64;
/// Far more than rounding makes of a float of 32 bits, and of a half.
const APART: f64 = 2e-3;
const HALVES_APART: f64 = 3e-2;

/// A value of the baseline for which the candidate computes another.
#[derive(Clone, Copy)]
pub(super) struct Disagreement {
    pub stage: usize,
    pub node: NodeId,
}

/// A sink in which the builds differ, if the tests before it are ignored.
struct Suspect {
    own: Sink,
    other: Sink,
    /// The draws that have passed those tests, and of them the ones that differ.
    passed: u32,
    apart: usize,
}

impl Suspect {
    fn is_open(&self) -> bool {
        self.passed < ENOUGH_DRAWS && self.apart < LEAST_DRAWS
    }
}

/// The draws of `mask` that differ. `precision` is the width of the narrowest floats in either build.
fn count_apart([own, other]: [&Values; 2], mask: u128, width: Option<u8>, precision: u8) -> usize {
    let draws = (0..DRAWS).filter(|draw| mask >> draw & 1 == 1).map(|at| (own[at], other[at]));
    let Some(width) = width else { return draws.filter(|(a, b)| a != b).count() };
    let mut sizes = own.map(|bits| float(bits, width).abs());
    sizes.sort_by(f64::total_cmp);
    let usual = Some(sizes[DRAWS / 2]).filter(|size| size.is_finite()).unwrap_or(0.0);
    let share = if precision == 16 { HALVES_APART } else { APART };
    // This is false for a NaN or an infinity in the baseline, where anything would do.
    let is_apart = |&(a, b): &(u64, u64)| {
        let [a, b] = [a, b].map(|bits| float(bits, width));
        (a - b).abs() > share * (a.abs() + usual) || a.is_finite() && b.is_nan()
    };
    draws.filter(is_apart).count()
}

/// The baseline's sinks that get other values in the candidate. None if they cannot be paired.
fn differing(stages: [&Stage; 2], workgroup_size: Option<[u32; 3]>) -> Option<Vec<Sink>> {
    let flows = stages.map(|stage| &stage.flow);
    let graphs = flows.map(Dataflow::graph);
    if graphs.iter().any(|graph| graph.nodes.count() > MAX_NODES) || !differ_in_one_place(flows) {
        return None;
    }
    let outlines = graphs.map(Outline::new);
    let [own, other] = outlines.each_ref().map(Outline::sinks);
    if outlines[0].skeleton != outlines[1].skeleton || own.len() != other.len() {
        return None;
    }
    let bearing = with_shared_inputs(stages);
    let mut types = Types::default();
    outlines.iter().for_each(|outline| outline.add_types(&mut types));
    let invocations = workgroup_size.map(Invocations::new);
    let widths = outlines.each_ref().map(Outline::float_widths);
    let all_widths = widths.iter().flat_map(|own| own.iter().filter_map(|(_, &width)| width));
    let precision = all_widths.min().unwrap_or(32);
    // A variable that a loop sets, and that nothing reads afterwards, still has a `Phi`.
    let is_read = |phi: NodeId| {
        flows[0]
            .downstream(vec![phi])
            .into_iter()
            .any(|user| graphs[0].node(user).kind != Kind::Phi)
    };
    let draw = |round| {
        let values = outlines.each_ref().map(|own| own.run(&types, invocations.as_ref(), round));
        // Few draws pass a long row of tests, and those that are about other values have no bearing.
        let masks = outlines[0].masks(&values[0], |test| bearing.contains(&test));
        (values, masks)
    };
    let apart = |values: &[PerNode<Values>; 2], [own, other]: [&Sink; 2], mask| {
        let width = widths[0][own.value].or(widths[1][other.value]);
        count_apart([&values[0][own.value], &values[1][other.value]], mask, width, precision)
    };
    let (values, masks) = draw(0);
    let suspect = |(own, other): (Sink, Sink)| {
        let is_apart = apart(&values, [&own, &other], u128::MAX) >= LEAST_DRAWS;
        (is_apart && own.phi.is_none_or(is_read)).then_some(Suspect {
            own,
            other,
            passed: 0,
            apart: 0,
        })
    };
    let mut suspects = Vec::from_iter(own.into_iter().zip(other).filter_map(suspect));
    for round in 0..MOST_ROUNDS.min(MAX_NODES / graphs[0].nodes.count()) {
        if !suspects.iter().any(Suspect::is_open) {
            break;
        }
        let (values, masks) = draw(round);
        for suspect in suspects.iter_mut().filter(|suspect| suspect.is_open()) {
            let mask = masks[suspect.own.block];
            suspect.passed += mask.count_ones();
            suspect.apart += apart(&values, [&suspect.own, &suspect.other], mask);
        }
    }
    suspects.retain(|suspect| suspect.apart >= LEAST_DRAWS);
    let mut sinks = Vec::from_iter(suspects.into_iter().map(|suspect| suspect.own));

    // A threshold may hide a difference on every draw.
    let [own, other] = graphs.map(held_to_thresholds);
    for (threshold, own) in own {
        let Some(other) = other.get(&threshold).filter(|other| other.len() == own.len()) else {
            continue;
        };
        let is_unmatched = |own: &Sink| {
            let (mask, width) = (masks[own.block], widths[0][own.value]);
            let values = |other: &Sink| [&values[0][own.value], &values[1][other.value]];
            other
                .iter()
                .all(|other| count_apart(values(other), mask, width, precision) >= LEAST_DRAWS)
        };
        sinks.extend(own.into_iter().filter(is_unmatched));
    }
    Some(sinks)
}

/// The baseline's nodes that are computed from anything that goes into a first operation that only one build has.
fn with_shared_inputs([own, other]: [&Stage; 2]) -> BTreeSet<NodeId> {
    let mut inputs = HashSet::new();
    for (stage, rest) in [(own, other), (other, own)] {
        let (flow, prints) = (&stage.flow, &stage.fingerprints);
        let is_new = |node: NodeId| prints.is_missing_from(&rest.fingerprints, node);
        let is_first =
            |&node: &NodeId| is_new(node) && !flow.operands[node].iter().any(|&own| is_new(own));
        let mut pending =
            Vec::from_iter(flow.graph().nodes.iter().map(|(id, _)| id).filter(is_first));
        let mut seen = BTreeSet::new();
        while let Some(node) = pending.pop() {
            match flow.graph().node(node).kind {
                _ if !seen.insert(node) => {}
                Kind::Constant(_) => {}
                Kind::Compute(_) => pending.extend(&flow.operands[node]),
                _ => _ = inputs.insert(prints.of(node)),
            }
        }
    }
    let nodes = own.flow.graph().nodes.iter().map(|(id, _)| id);
    own.flow.downstream(nodes.filter(|&id| inputs.contains(&own.fingerprints.of(id))).collect())
}

/// For each float other than 0, the values that are compared with it.
fn held_to_thresholds(graph: &Graph) -> BTreeMap<u64, Vec<Sink>> {
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for (id, &Node { block, .. }) in graph.nodes.iter() {
        let tests = [Alu::FLess, Alu::FLessEq].map(|alu| graph.as_result_of(alu, id));
        for (value, bound) in tests.into_iter().flatten().flat_map(|[a, b, _]| [(a, b), (b, a)]) {
            if let Some(threshold) = graph.as_constant(bound).filter(|&bits| bits != 0) {
                let sink = Sink { value, block, phi: None, is_a_schedule: false };
                all.entry(threshold).or_default().push(sink);
            }
        }
    }
    all
}

/// Whether both have their source, and those differ in a few lines in a row at most.
fn differ_in_one_place(flows: [&Dataflow; 2]) -> bool {
    let [own, other] = flows.map(|flow| {
        let texts = flow.code.sources().files.iter().filter_map(|file| file.text.as_deref());
        Vec::from_iter(texts.flat_map(str::lines))
    });
    let before = own.iter().zip(&other).take_while(|(a, b)| a == b).count();
    let after = own.iter().rev().zip(other.iter().rev()).take_while(|(a, b)| a == b).count();
    !own.is_empty() && own.len().max(other.len()) <= before + after + MAX_LINES
}

/// `builds` are the baseline and a candidate.
pub(super) fn find(builds: [&Staged; 2]) -> Option<Disagreement> {
    // Random settings would break the ties between those that take an index apart.
    let has_ties = |stage: &Rc<Stage>| !stage.nestings.is_empty() || !stage.reciprocals.is_empty();
    if builds[0].workgroups() != builds[1].workgroups() || builds[0].stages.iter().any(has_ties) {
        return None;
    }
    let plan = &builds[0].plan;
    let programs = plan.steps.iter().flat_map(Step::programs);
    let sizes = programs.map(|program| plan.programs[program].artifact.code.workgroup_size);
    let stages = builds[0].stages.iter().zip(&builds[1].stages).zip(sizes);
    let sinks = stages.map(|((own, other), size)| differing([own, other], size));
    let sinks = sinks.collect::<Option<Vec<_>>>()?;
    let stage = sinks.iter().position(|own| !own.is_empty())?;
    let is_a_schedule = sinks.iter().flatten().any(|sink| sink.is_a_schedule);
    (!is_a_schedule).then(|| Disagreement { stage, node: sinks[stage][0].value })
}
