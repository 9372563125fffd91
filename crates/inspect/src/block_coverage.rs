//! The blocks that no invocation reached, for builds that cannot be compared by their source.

use std::collections::{BTreeMap, HashMap, HashSet};

use shader_bench_record::{ChangedLines, Unit};
use shader_bench_spirv::{Computation, Id, Site};

use crate::shader::Shader;

#[derive(Clone, Debug)]
struct Block {
    computations: Vec<Computation>,
    is_reached: bool,
}

/// By the name and the hash of a module, its blocks by their labels.
#[derive(Clone, Debug, Default)]
pub(crate) struct BlockCoverage(BTreeMap<(String, String), BTreeMap<Id, Block>>);

impl BlockCoverage {
    pub fn add(&mut self, shader: &Shader, site: Site, is_reached: bool) {
        let Some((label, computations)) = shader.sources.block(site) else { return };
        let blocks = self.0.entry((shader.file.clone(), shader.sha256.clone())).or_default();
        let block = blocks
            .entry(label)
            .or_insert_with(|| Block { computations: computations.to_vec(), is_reached });
        block.is_reached |= is_reached;
    }

    pub fn merge(&mut self, other: Self) {
        for (module, blocks) in other.0 {
            let own = self.0.entry(module).or_default();
            for (label, block) in blocks {
                let is_reached = block.is_reached;
                own.entry(label).or_insert(block).is_reached |= is_reached;
            }
        }
    }

    fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.0.values().flat_map(BTreeMap::values)
    }

    /// A block is changed if it computes something that this build does more often than the other.
    /// One that was missed is excused if the other build's missed blocks compute that too.
    pub fn changed(&self, other: &Self) -> Vec<ChangedLines> {
        let mut surplus = HashMap::<Computation, i64>::new();
        for (build, step) in [(self, 1), (other, -1)] {
            for computation in build.blocks().flat_map(|block| &block.computations) {
                *surplus.entry(*computation).or_default() += step;
            }
        }
        let missed_too = other.blocks().filter(|block| !block.is_reached);
        let missed_too: HashSet<_> = missed_too.flat_map(|block| &block.computations).collect();
        let is_changed = |block: &Block| {
            let mut added =
                block.computations.iter().filter(|computation| surplus[*computation] > 0);
            added.any(|computation| block.is_reached || !missed_too.contains(computation))
        };
        let of_modules = self.0.iter().filter_map(|((file, sha256), blocks)| {
            let changed =
                blocks.iter().filter(|(_, block)| is_changed(block)).map(|(label, _)| *label);
            let (reached, missed): (Vec<_>, Vec<_>) =
                changed.partition(|label| blocks[label].is_reached);
            (!reached.is_empty() || !missed.is_empty()).then(|| ChangedLines {
                file: file.clone(),
                sha256: sha256.clone(),
                unit: Unit::Block,
                reached,
                missed,
            })
        });
        of_modules.collect()
    }
}
