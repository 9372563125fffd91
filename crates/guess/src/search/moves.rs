//! Changes a problem so that it may gain a feature that it lacks, or lose a flaw.
//!
//! Where a setting decides one side of a comparison, it is solved for from what the other side was
//! seen to be, as the fuzzer Redqueen does. Otherwise something that the node is computed from gets
//! another value that suits its role.

use shader_bench_inspect::rehearsal::{Cover, Flaw, Rehearsal, Run, reads_floats};
use shader_bench_spirv::alu::Alu;
use shader_bench_spirv::graph::{Kind, NodeId};

use super::dataflow::{Dataflow, Slice};
use super::dice::Dice;
use super::evaluation::Evaluation;
use super::fills;
use super::problem::{Problem, Template};
use super::roles::Role;
use super::solving::Goal;
use super::trial::{Feature, Mark};
use super::trials::Staged;
use crate::items::Source;
use crate::values::{any_bits, to_four_decimals};

/// Of a stage's comparisons, so many are looked through for a guard.
const MAX_GUARDS: usize = 64;
const MAX_GROUPS: f64 = 256.0;

/// What a move is for.
#[derive(Clone, Copy)]
pub(super) enum Aim {
    /// A feature that is missing.
    Gain(Mark),
    /// Other values at a node of this stage.
    Stir(usize, NodeId),
    /// This value at a node of this stage.
    Reach(usize, NodeId, u64),
    /// Equal operands for a comparison.
    Tie(usize, NodeId),
    Mend(usize, Flaw, NodeId),
    /// Another value for this.
    Vary(Source),
    /// Another value for anything.
    Shake,
    /// Extents and strides that are whole vectors, as fast paths want them.
    Align,
}

pub(super) struct Mover<'a> {
    pub template: &'a Template,
    /// One build's view of the problem before the move.
    pub staged: &'a Staged,
    pub rehearsal: &'a Rehearsal,
    pub before: &'a Problem,
    pub problem: Problem,
    pub dice: &'a mut Dice,
}

impl<'a> Mover<'a> {
    pub fn flow(&self, stage: usize) -> &'a Dataflow {
        &self.staged.stages[stage].flow
    }

    pub fn run(&self, stage: usize) -> &'a Run {
        &self.rehearsal.runs[stage]
    }

    pub fn evaluation(&self, stage: usize) -> Evaluation<'a> {
        Evaluation {
            template: self.template,
            flow: self.flow(stage),
            run: self.run(stage),
            values: &self.before.values,
            changed: None,
        }
    }

    /// With just the sources that the search may vary.
    pub fn slice(&self, stage: usize, node: NodeId) -> Slice {
        let mut slice = self.flow(stage).slice(node);
        slice.sources.retain(|&source| self.template.is_free(self.before, source));
        slice.axes.retain(|_| self.before.shape.is_some());
        slice
    }

    pub fn set(&mut self, source: Source, value: f64) -> Option<()> {
        self.template.number(source).encode(value).ok()?;
        self.problem.values.insert(source, value).map(drop)
    }

    /// None if nothing can be done for the aim.
    pub fn make(&mut self, aim: Aim) -> Option<()> {
        match aim {
            Aim::Gain(mark) => self.gain(mark),
            Aim::Stir(stage, node) => self.stir(stage, node, None),
            Aim::Reach(stage, node, value) => {
                self.solve(stage, node, None, value as f64).or_else(|| self.stir(stage, node, None))
            }
            Aim::Tie(stage, test) => {
                self.turn(stage, test, Feature::Equal).or_else(|| self.tie(stage, test))
            }
            Aim::Mend(stage, flaw, node) => self.mend(stage, flaw, node),
            Aim::Vary(source) if self.template.is_free(self.before, source) => {
                self.vary(source, None)
            }
            Aim::Vary(_) => None,
            Aim::Shake => {
                let readers = self.staged.stages.iter().flat_map(|stage| stage.flow.readers());
                let sources = readers.map(|(source, _)| source);
                let free: Vec<_> =
                    sources.filter(|&own| self.template.is_free(self.before, own)).collect();
                let source = self.dice.pick(&free)?;
                self.vary(source, None)
            }
            Aim::Align => {
                let alignment = self.dice.one_of([4, 4, 8, 16, 32]);
                self.problem.shape.as_mut()?.alignment = alignment;
                for source in self.staged.integers() {
                    let Some(&value) = self.before.values.get(&source) else { continue };
                    let is_size = matches!(self.staged.role(source), Role::Extent | Role::Stride);
                    if is_size && 2.0 * value > alignment as f64 {
                        self.set(source, (value as u64).next_multiple_of(alignment) as f64);
                    }
                }
                Some(())
            }
        }
    }

    fn gain(&mut self, Mark { feature, stage, node, .. }: Mark) -> Option<()> {
        if let Feature::SecondWorkgroup(axis) = feature {
            return self.raise(stage, axis, None);
        }
        let node = node?;
        let directed = match feature {
            _ if self.dice.chance(0.15) => None,
            Feature::Roomy | Feature::SecondTurn | Feature::ThirdTurn => {
                let alone = !self.is_least_of_several(stage, node);
                let lengthened = alone.then(|| self.lengthen(stage, node, None)).flatten();
                lengthened.or_else(|| self.amplify(stage, node))
            }
            Feature::Varies | Feature::Spreads if self.flow(stage).is_fixed[node] => {
                let target = self.dice.between(2, 4);
                self.solve(stage, node, None, target)
            }
            Feature::Varies | Feature::Spreads => self.spread(stage, node),
            Feature::Remainder => {
                let sources = self.slice(stage, node).sources;
                let source = self.dice.pick(&sources)?;
                let step = self.dice.between(1, 7);
                self.set(source, self.before.values.get(&source)? + step)
            }
            _ => self.turn(stage, node, feature),
        };
        directed.or_else(|| self.stir(stage, node, self.bound(stage, node)))
    }

    /// Gives one of the settings that a fixed node is computed from the value that brings it near `target`.
    fn solve(
        &mut self,
        stage: usize,
        node: NodeId,
        float_bits: Option<u8>,
        target: f64,
    ) -> Option<()> {
        let sources = self.slice(stage, node).sources;
        let source = self.dice.pick(&sources)?;
        let goal = Goal { evaluation: self.evaluation(stage), node, float_bits };
        self.set(source, goal.solve(source, target)?)
    }

    /// One side of a comparison that settings alone decide, with its position and the range of the other.
    fn open_side(&mut self, stage: usize, test: NodeId) -> Option<(NodeId, usize, [f64; 2])> {
        let flow = self.flow(stage);
        let sides = self.run(stage).sides.get(&test)?;
        let operands = flow.graph().node(test).operands;
        let is_open = |&at: &usize| {
            flow.is_fixed[operands[at]] && !self.slice(stage, operands[at]).sources.is_empty()
        };
        let open: Vec<_> = (0..2).filter(is_open).collect();
        let position = self.dice.pick(&open)?;
        Some((operands[position], position, sides.ranges[1 - position]))
    }

    /// Makes a comparison go the way that `feature` says.
    fn turn(&mut self, stage: usize, test: NodeId, feature: Feature) -> Option<()> {
        let Kind::Compute(operation) = self.flow(stage).graph().node(test).kind else {
            return None;
        };
        let float_bits = reads_floats(operation.alu).then_some(operation.bits);
        let (side, position, [low, high]) = self.open_side(stage, test)?;
        // An idle workgroup is the only one that a guard on the workgroup's id turns away.
        if self.dice.chance(0.25)
            && float_bits.is_none()
            && self.add_spare_group(stage, test).is_some()
        {
            return Some(());
        }
        let step =
            if float_bits.is_some() { 0.25 + low.abs() / 2.0 } else { self.dice.between(1, 2) };
        let target = match (feature, position) {
            // Not every value between the ends need occur.
            (Feature::Equal | Feature::Same, _) if self.dice.chance(0.5) => {
                self.dice.one_of([low, high])
            }
            _ if low < high => low + (high - low) * (0.3 + 0.6 * self.dice.unit()),
            (Feature::Equal | Feature::Same, _) => low,
            (Feature::Below, 0) | (Feature::Above, 1) => low - step,
            (Feature::Different, _) if low >= step && self.dice.chance(0.5) => low - step,
            _ => high + step,
        };
        self.solve(
            stage,
            side,
            float_bits,
            if float_bits.is_some() { target } else { target.round() },
        )
    }

    /// Gives data that a comparison is computed from only a few values.
    fn tie(&mut self, stage: usize, test: NodeId) -> Option<()> {
        let sources = self.slice(stage, test).sources;
        let source = self.dice.pick(&sources)?;
        let uses = self.staged.uses(source).last().cloned().unwrap_or_default();
        let bound = self.bound(stage, test);
        match fills::few(self.dice, bound, &uses, self.template.number(source)) {
            Some(fill) if matches!(source, Source::Data(..)) => {
                self.problem.fills.insert(source, fill);
                Some(())
            }
            _ => self.vary(source, bound),
        }
    }

    /// The value of a comparison's operand that had only one.
    fn bound(&self, stage: usize, test: NodeId) -> Option<f64> {
        let mut ranges = self.run(stage).sides.get(&test)?.ranges.into_iter();
        ranges.rfind(|[low, high]| low == high).map(|[only, _]| only)
    }

    fn add_spare_group(&mut self, stage: usize, test: NodeId) -> Option<()> {
        let axes = self.slice(stage, test).axes;
        let axis = self.dice.pick(&axes)?;
        let step = self.run(stage).step;
        let shape = self.problem.shape.as_mut().filter(|shape| !shape.spare[axis])?;
        shape.spare[axis] = true;
        shape.groups[step][axis] += 1;
        Some(())
    }

    /// Raises a bound `ratio`-fold, or else well past the greatest value that was held against it.
    fn lengthen(&mut self, stage: usize, test: NodeId, ratio: Option<f64>) -> Option<()> {
        let (side, position, [_, high]) = self.open_side(stage, test)?;
        let [_, own] = self.run(stage).sides[&test].ranges[position];
        let target = match ratio {
            Some(ratio) => own * ratio,
            None => high.max(own) * (1.1 + 1.2 * self.dice.unit()) + self.dice.between(1, 3),
        };
        self.solve(stage, side, None, target.round())
    }

    /// Whether a test's bound is the less of two values that settings decide.
    fn is_least_of_several(&self, stage: usize, test: NodeId) -> bool {
        let flow = self.flow(stage);
        flow.operands[test].iter().any(|&bound| {
            matches!(flow.alu(bound), Some(Alu::UMin | Alu::SMin))
                && flow.operands[bound].iter().all(|&own| flow.is_fixed[own] && flow.is_open[own])
        })
    }

    /// Raises the greater extents that a node is computed from, all together. Raising one does
    /// nothing where the code takes the least of several. Small ones mostly count rows or batches.
    fn amplify(&mut self, stage: usize, node: NodeId) -> Option<()> {
        let sources = self.slice(stage, node).sources.into_iter();
        let extents = sources.filter(|&source| self.staged.role(source) == Role::Extent);
        let extents: Vec<_> = extents
            .filter_map(|source| Some((source, *self.before.values.get(&source)?)))
            .collect();
        let greatest = extents.iter().map(|&(_, value)| value).reduce(f64::max)?;
        let ratio = 2.0 + 6.0 * self.dice.unit();
        for (source, value) in extents.into_iter().filter(|&(_, value)| 8.0 * value >= greatest) {
            self.set(source, (value * ratio).round());
        }
        Some(())
    }

    /// Gives an axis more work: more workgroups where the code trusts the dispatch, and otherwise a
    /// higher bound in one of its guards.
    pub fn raise(&mut self, stage: usize, axis: usize, ratio: Option<f64>) -> Option<()> {
        let run = self.run(stage);
        let flow = self.flow(stage);
        let is_guard = |&test: &NodeId| {
            let [a, b, _] = flow.graph().node(test).operands;
            let guards = |bound: NodeId, id: NodeId| {
                flow.is_fixed[bound] && flow.is_open[bound] && flow.slice(id).axes.contains(&axis)
            };
            !flow.alu(test).is_some_and(reads_floats) && (guards(a, b) || guards(b, a))
        };
        let guards: Vec<_> = run.sides.keys().copied().take(MAX_GUARDS).filter(is_guard).collect();
        let is_open = run.covers?[axis] == Cover::Open;
        let groups = &mut self.problem.shape.as_mut()?.groups[run.step][axis];
        if is_open || guards.is_empty() || self.dice.chance(0.15) {
            let more = ratio
                .map_or(*groups as f64 + self.dice.between(1, 2), |ratio| *groups as f64 * ratio);
            *groups = more.ceil().min(MAX_GROUPS) as u64;
            return Some(());
        }
        // The first guard mostly keeps the others from being reached.
        let first = if self.dice.chance(0.4) { guards.first().copied() } else { None };
        let guard = first.or_else(|| self.dice.pick(&guards))?;
        self.lengthen(stage, guard, ratio)
    }

    /// Makes a quotient take more values: by a dividend that is a multiple of the divisor, or by a
    /// smaller divisor.
    fn spread(&mut self, stage: usize, quotient: NodeId) -> Option<()> {
        let flow = self.flow(stage);
        let evaluation = self.evaluation(stage);
        let [first, second, _] = flow.graph().node(quotient).operands;
        let reciprocal =
            self.staged.stages[stage].reciprocals.iter().find(|own| own.quotient == quotient);
        let (dividend, divisor) = match (reciprocal, flow.alu(quotient)?) {
            (Some(reciprocal), _) => (reciprocal.dividend, reciprocal.divisor(evaluation)?),
            (_, Alu::UDiv | Alu::SDiv) => (first, evaluation.bits(second)?),
            (_, Alu::Shr | Alu::Sar) => (first, 1 << evaluation.bits(second)?.min(31)),
            _ => return None,
        };
        let [_, greatest] = self.run(stage).seen[dividend].range()?;
        let axes = self.slice(stage, dividend).axes;
        if flow.graph().as_constant(second).is_some() && self.dice.chance(0.5) {
            return self.amplify(stage, dividend);
        }
        match self.dice.pick(&axes).filter(|_| self.dice.chance(0.7)) {
            Some(axis) => {
                let ratio = self.dice.between(2, 3) * divisor as f64 / (greatest + 1.0);
                self.raise(stage, axis, Some(ratio))
            }
            None => self.solve(stage, second, None, ((greatest + 1.0) / 2.0).floor().max(1.0)),
        }
    }

    /// `hint` is a constant that the node compares something with.
    pub fn stir(&mut self, stage: usize, node: NodeId, hint: Option<f64>) -> Option<()> {
        let Slice { sources, axes, .. } = self.slice(stage, node);
        if let Some(axis) =
            self.dice.pick(&axes).filter(|_| sources.is_empty() || self.dice.chance(0.25))
        {
            let sides = self.run(stage).sides.get(&node);
            let least = sides.map(|sides| sides.ranges[0][1].min(sides.ranges[1][1]).max(1.0));
            let ratio = hint.zip(least).map(|(hint, least)| 1.1 * hint / least);
            return self.raise(stage, axis, ratio.filter(|&ratio| ratio > 1.1));
        }
        // Those that are nearest to the node have most say in it.
        let position = self.dice.unit().powi(2) * sources.len() as f64;
        self.vary(*sources.get(position as usize)?, hint)
    }

    pub fn vary(&mut self, source: Source, hint: Option<f64>) -> Option<()> {
        let number = self.template.number(source);
        let uses = self.staged.uses(source).last().cloned().unwrap_or_default();
        if let Source::Data(item, _) = source {
            let fill = match number.is_integer() {
                true => fills::integers(self.dice, hint, &uses, number),
                false => fills::floats(self.dice, hint, self.template.items[item].is_texture()),
            };
            self.problem.fills.insert(source, fill);
            return Some(());
        }
        if let Source::Side(..) = source {
            self.problem.longer = &self.before.longer ^ &[source].into();
            return Some(());
        }
        let own = *self.before.values.get(&source)?;
        if number.is_float() && self.dice.chance(0.2) {
            return self.scale_field(source);
        }
        let small = self.dice.between(0, 4);
        let value = match self.staged.role(source) {
            _ if number.is_float() => {
                let unit = 0.1 + 0.8 * self.dice.unit();
                let choices = [
                    own * 0.1,
                    own * 0.4,
                    own * 2.5,
                    own * 8.0,
                    own * 60.0,
                    own.abs().max(0.01).recip(),
                    unit,
                    1.0 + 3.0 * unit,
                    hint.unwrap_or(-own),
                    small.clamp(1.0, 2.0),
                ];
                to_four_decimals(self.dice.one_of(choices))
            }
            _ if uses.float_bits.is_some() => return None,
            _ if hint == Some(0.0) && self.dice.chance(0.3) => 0.0,
            Role::Extent => {
                let middling = self.dice.between(8, 40);
                self.dice
                    .one_of([
                        own + 1.0,
                        own - 1.0,
                        2.0 * own + 1.0,
                        (own / 2.0).ceil(),
                        small + 2.0,
                        middling,
                    ])
                    .max(1.0)
            }
            Role::Stride => own + small + 1.0,
            Role::Factor => small.max(1.0),
            Role::Offset => small,
            // A key is mostly taken apart by bytes.
            Role::Shift if self.dice.chance(0.4) => {
                self.widen_shifted_data();
                8.0 * self.dice.between(1, 7)
            }
            Role::Shift => self.dice.between(0, 9),
            Role::Flag | Role::Other => {
                self.dice.one_of([small, small, 2.0 * own + 1.0, hint.unwrap_or(small + 5.0)])
            }
        };
        self.set(source, value)
    }

    /// Gives high bits to the data that a setting shifts, so that a long shift leaves something of it.
    fn widen_shifted_data(&mut self) {
        for flow in self.staged.stages.iter().map(|stage| &stage.flow) {
            let shifts = flow.graph().nodes.iter().filter(|(id, node)| {
                flow.alu(*id) == Some(Alu::Shr)
                    && flow.is_fixed[node.operands[1]]
                    && flow.is_open[node.operands[1]]
            });
            for source in shifts.filter_map(|(_, node)| flow.sources[node.operands[0]]) {
                if matches!(source, Source::Data(..)) && self.template.is_free(self.before, source)
                {
                    self.problem.fills.insert(source, any_bits());
                }
            }
        }
    }

    /// Turns a whole vector or matrix round, or changes its length, as no change of one cell does.
    fn scale_field(&mut self, source: Source) -> Option<()> {
        let Source::Setting(item, byte) = source else { return None };
        let bytes =
            self.template.items[item].settings.iter().find(|bytes| bytes.contains(&byte))?;
        let factor = self.dice.one_of([-1.0, -1.0, 0.1, 10.0]);
        for source in bytes.iter().map(|&byte| Source::Setting(item, byte)) {
            self.set(source, to_four_decimals(factor * self.before.values.get(&source)?))?;
        }
        Some(())
    }
}
