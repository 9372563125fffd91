//! What keeps a run of a kernel here from standing for a run on a GPU.

use shader_bench_spirv::alu::Alu;
use shader_bench_spirv::graph::{Class, Graph, Kind, Port, SpaceId};
use spirv::BuiltIn;

use crate::slice::{Need, Slice, Slicer};

#[derive(Debug, Default)]
pub(crate) struct Trust {
    /// A value that is only guessed or approximate decides an index or a branch.
    pub is_guessing: bool,
    /// The textures that decide one.
    pub textures: Vec<SpaceId>,
    /// Subgroups decide one, or order memory.
    pub steers_by_subgroups: bool,
    /// They have any part in what the kernel writes.
    pub uses_subgroups: bool,
    /// An atomic on workgroup memory decides a branch, and one releases that memory, as in a lock.
    pub may_lock: bool,
    /// What an atomic operation finds decides an address or a branch.
    pub depends_on_order: bool,
    /// It decides those, or a value that is written.
    pub writes_depend_on_order: bool,
}

fn is_of_subgroup(kind: Kind) -> bool {
    use BuiltIn::*;
    match kind {
        Kind::Across(_) | Kind::Barrier { waits: false, .. } => true,
        Kind::Input(Port::BuiltIn(built_in, _)) => {
            matches!(built_in, NumSubgroups | SubgroupId | SubgroupLocalInvocationId | SubgroupSize)
                || (SubgroupEqMask as u32..=SubgroupLtMask as u32).contains(&(built_in as u32))
        }
        _ => false,
    }
}

fn is_approximation(kind: Kind) -> bool {
    matches!(kind, Kind::Compute(operation) if matches!(operation.alu, Alu::Approximately | Alu::Guessed))
}

/// Whether a fence on workgroup memory is followed by an atomic on it, before any barrier.
fn releases_workgroup_memory(graph: &Graph) -> bool {
    let mut is_fenced = false;
    for (_, node) in graph.nodes.iter() {
        match node.kind {
            Kind::Fence(orders) => is_fenced |= orders.workgroup,
            Kind::Barrier { waits: true, .. } => is_fenced = false,
            Kind::Atomic(cell, _)
                if is_fenced && graph.spaces[cell.space].class == Class::Workgroup =>
            {
                return true;
            }
            _ => {}
        }
    }
    false
}

/// The outputs that an approximation or a texel may change, by itself or through a branch.
pub(crate) fn guessed_outputs(graph: &Graph) -> Vec<Port> {
    let slicer = Slicer::new(graph);
    let guessed = graph.nodes.iter().filter_map(|(output, node)| {
        let Kind::Output(port) = node.kind else { return None };
        let needed = slicer.slice(Need::Values, [slicer.conditions(), vec![output]].concat());
        let mut kinds = needed.values().map(|value| graph.node(value).kind);
        let is_guess = |kind| is_approximation(kind) || matches!(kind, Kind::Texel { .. });
        kinds.any(is_guess).then_some(port.unqualified())
    });
    guessed.collect()
}

impl Trust {
    /// `deciding` has what decides an index or a branch, `steering` has addresses too, and `kept`
    /// has all that the effects need.
    pub fn new(slicer: &Slicer<'_>, deciding: &Slice, steering: &Slice, kept: &Slice) -> Self {
        let graph = slicer.graph;
        let written = slicer.effects().into_iter().flat_map(|effect| graph.node(effect).operands);
        let depends_on_order = !steering.raced.is_empty();
        let mut trust = Self {
            may_lock: releases_workgroup_memory(graph)
                && slicer
                    .slice(Need::Values, slicer.conditions())
                    .raced
                    .contains(&Class::Workgroup),
            depends_on_order,
            writes_depend_on_order: depends_on_order
                || !slicer.slice(Need::Values, written.collect()).raced.is_empty(),
            ..Self::default()
        };
        for (value, node) in graph.nodes.iter() {
            trust.uses_subgroups |= kept.has(value) && is_of_subgroup(node.kind);
            match node.kind {
                Kind::Barrier { waits: false, .. } => trust.steers_by_subgroups = true,
                _ if !deciding.has(value) => {}
                Kind::Compute(_) => trust.is_guessing |= is_approximation(node.kind),
                Kind::Texel { space, .. } => {
                    trust.is_guessing |= !slicer.writes[space].is_empty();
                    trust.textures.push(space);
                }
                kind => trust.steers_by_subgroups |= is_of_subgroup(kind),
            }
        }
        trust
    }
}
