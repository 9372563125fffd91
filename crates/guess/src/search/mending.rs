//! The moves that may rid a problem of a flaw: of stores that collide, or of an index out of bounds.

use shader_bench_inspect::rehearsal::Flaw;
use shader_bench_spirv::graph::NodeId;

use super::dataflow::Slice;
use super::moves::{Aim, Mover};
use super::roles::Role;
use super::settling::Settling;
use crate::items::Source;
use crate::values::{random, to_four_decimals};

impl Mover<'_> {
    pub fn mend(&mut self, stage: usize, flaw: Flaw, node: NodeId) -> Option<()> {
        let [index, length, _] = self.flow(stage).graph().node(node).operands;
        let directed = match flaw {
            _ if self.dice.chance(0.15) => None,
            Flaw::Conflict => self.set_apart(stage, index),
            Flaw::StrayLoad | Flaw::StrayStore => self.bring_within(stage, index, length),
            _ => None,
        };
        directed.or_else(|| self.stir(stage, node, None)).or_else(|| self.make(Aim::Shake))
    }

    /// Keeps the threads from storing at one address.
    fn set_apart(&mut self, stage: usize, address: NodeId) -> Option<()> {
        let mut sources = self.slice(stage, address).sources;
        sources.retain(|&source| {
            !matches!(self.staged.role(source), Role::Stride | Role::Offset)
                || matches!(source, Source::Data(..))
        });
        let source = self.dice.pick(&sources)?;
        let Some(&own) = self.before.values.get(&source) else { return self.vary(source, None) };
        let settling =
            Settling { template: self.template, staged: self.staged, rehearsal: self.rehearsal };
        if let Some(least) = settling
            .least(self.before, source)
            .filter(|&least| least > own && self.dice.chance(0.6))
        {
            return self.set(source, least);
        }
        let workgroup = self.staged.workgroups()[self.run(stage).step];
        let side = f64::from(self.dice.one_of([workgroup[0], workgroup[0], workgroup[1]]));
        let others: Vec<_> = self
            .staged
            .integers()
            .iter()
            .filter_map(|other| self.before.values.get(other))
            .copied()
            .collect();
        let other = self.dice.pick(&others)?;
        let value = self.dice.one_of([
            (own / side).ceil() * side,
            (own / side).ceil().max(2.0) * side,
            other,
            2.0 * own,
        ]);
        self.set(source, value.max(1.0))
    }

    /// Keeps an index below a length.
    fn bring_within(&mut self, stage: usize, index: NodeId, length: NodeId) -> Option<()> {
        let measured =
            self.flow(stage).sources[length].filter(|&own| self.template.is_free(self.before, own));
        let greatest = self.run(stage).seen[index].range().map(|[_, greatest]| greatest);
        if let Some((source, greatest)) = measured.zip(greatest).filter(|_| self.dice.chance(0.5)) {
            return self.set(source, greatest + 1.0);
        }
        let Slice { sources, axes, .. } = self.slice(stage, index);
        if let Some(axis) =
            self.dice.pick(&axes).filter(|_| sources.is_empty() || self.dice.chance(0.2))
        {
            return self.raise(stage, axis, Some(0.5));
        }
        let source = self.dice.pick(&sources)?;
        let Some(&own) = self.before.values.get(&source) else {
            let room = self.evaluation(stage).bits(length).unwrap_or(4).clamp(2, 24) as i64;
            let is_scattering = self.staged.uses(source).any(|uses| uses.scatters);
            let fill = match self.template.number(source).is_integer() {
                true if is_scattering => return self.vary(source, None),
                true => random(0, self.dice.one_of([room, 2])),
                false => random(0.0, self.dice.one_of([room as f64, 1.0])),
            };
            self.problem.fills.insert(source, fill);
            return Some(());
        };
        let value = match self.template.number(source).is_float() {
            true => to_four_decimals(own / 4.0),
            false => self
                .dice
                .one_of([0.0, 1.0, own - 1.0, (own / 2.0).floor(), (own / 8.0).ceil()])
                .max(0.0),
        };
        self.set(source, value)
    }
}
