//! Finds the accesses to workgroup memory that a compiler may join to an earlier one.
//!
//! It does so for neighbouring elements if it knows their alignment, and if no check of bounds is in
//! the way.

use std::collections::HashSet;

use shader_bench_spirv::alu::Alu;
use shader_bench_spirv::graph::{BlockId, Class, Graph, Kind, NodeId, SpaceId, ZERO};

/// The most that one instruction moves for each lane.
pub(crate) const WIDEST_ACCESS: u64 = 16;
/// How many operations of an index are looked into.
const MOST_DEPTH: u32 = 8;

/// A sum of terms that vary, each with its factor, and of a constant.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Address {
    terms: Vec<(NodeId, u64)>,
    constant: u64,
}

impl Address {
    fn add(&mut self, graph: &Graph, value: NodeId, factor: u64, depth: u32) {
        let operands = |alu| graph.as_result_of(alu, value).filter(|_| depth < MOST_DEPTH);
        let by_constant = |alu| {
            let [a, b, _] = operands(alu)?;
            Some((a, graph.as_constant(b)?))
        };
        let mut add =
            |part, times: u64| self.add(graph, part, factor.wrapping_mul(times), depth + 1);
        if let Some([inner, index, stride]) = operands(Alu::Offset) {
            add(inner, 1);
            add(index, graph.as_constant(stride).unwrap_or(1));
        } else if let Some([a, b, _]) = operands(Alu::Add) {
            add(a, 1);
            add(b, 1);
        } else if let Some((a, times)) = by_constant(Alu::Mul) {
            add(a, times);
        } else if let Some((a, bits)) = by_constant(Alu::Shl) {
            add(a, 1 << (bits % 32));
        } else if let Some(constant) = graph.as_constant(value) {
            self.constant = self.constant.wrapping_add(constant.wrapping_mul(factor));
        } else if value != ZERO {
            self.terms.push((value, factor));
        }
    }
}

/// The widest pieces that have been accessed: by block, space and address, and whether by a store.
#[derive(Default)]
pub(crate) struct Joining(HashSet<(BlockId, SpaceId, Address, bool)>);

impl Joining {
    /// Notes an access, and says whether an earlier one could take it along.
    pub fn follows(&mut self, graph: &Graph, access: NodeId, block: BlockId) -> bool {
        let node = graph.node(access);
        let (Kind::Load(cell) | Kind::Store(cell)) = node.kind else { return false };
        if graph.spaces[cell.space].class != Class::Workgroup {
            return false;
        }
        let mut address = Address { terms: Vec::new(), constant: cell.offset };
        address.add(graph, node.operands[0], 1, 0);
        address.terms.sort_unstable();
        address.constant /= WIDEST_ACCESS;
        address.terms.iter().all(|(_, factor)| factor % WIDEST_ACCESS == 0)
            && !self.0.insert((block, cell.space, address, node.kind == Kind::Store(cell)))
    }
}
