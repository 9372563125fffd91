//! The blocks that no invocation reached, for where lines cannot tell: in builds without source,
//! and within one line.

use std::collections::{BTreeMap, HashMap, HashSet};

use shader_bench_record::{ChangedLines, Unit};
use shader_bench_spirv::{Computation, Id, Site};

use crate::shader::Shader;

#[derive(Clone, Debug)]
struct Block {
    computations: Vec<Computation>,
    /// The file and the number of each line that it lies on.
    lines: Vec<(String, u32)>,
    is_reached: bool,
}

/// By the name and the hash of a module, its blocks by their labels.
#[derive(Clone, Debug, Default)]
pub(crate) struct BlockCoverage(BTreeMap<(String, String), BTreeMap<Id, Block>>);

impl BlockCoverage {
    /// When a block is first added, `sites` must have its statements before its own site.
    pub fn add(&mut self, shader: &Shader, sites: &[Site], is_reached: bool) {
        let blocks = self.0.entry((shader.file.clone(), shader.sha256.clone())).or_default();
        let mut lines = Vec::new();
        let mut last_line = None;
        for &site in sites {
            lines.extend(shader.sources.line(site));
            last_line = lines.last().copied().or(last_line);
            let Some((label, computations)) = shader.sources.block(site) else { continue };
            // A compiler need not repeat a line that a block goes on with.
            let own = lines.drain(..).chain(last_line).map(|(file, line)| (file.to_owned(), line));
            let new =
                || Block { computations: computations.to_vec(), lines: own.collect(), is_reached };
            blocks.entry(label).or_insert_with(new).is_reached |= is_reached;
        }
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

    /// The lines on which a changed block lies that was not reached.
    pub fn missed_lines(&self, other: &Self) -> HashSet<(&str, u32)> {
        let missed = self.changed(other).into_iter().flat_map(|changed| {
            let blocks = &self.0[&(changed.file, changed.sha256)];
            changed.missed.into_iter().flat_map(move |label| &blocks[&label].lines)
        });
        missed.map(|(file, line)| (&**file, *line)).collect()
    }

    /// The lines that hold the whole of a block that was not reached.
    pub fn lines_of_missed_branches(&self) -> HashSet<(&str, u32)> {
        let missed = self.blocks().filter(|block| !block.is_reached);
        let lines = missed.filter_map(|block| {
            let first = block.lines.first()?;
            block.lines.iter().all(|line| line == first).then_some((&*first.0, first.1))
        });
        lines.collect()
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
