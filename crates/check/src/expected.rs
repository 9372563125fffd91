//! The values that one member must have, and how closely.

use std::sync::OnceLock;

use rayon::prelude::*;
use shader_bench_workload::{CHUNK, Column, Data, Resource, ToleranceSpec};

use crate::output::{Member, Output};
use crate::poison::Poison;
use crate::tolerance::{Fit, Movement, Tolerance, step_at};
use crate::unordered::RowOrder;

/// What is known so far of how the values follow the inputs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Probing {
    /// The share by which the inputs are nudged. At 0, no movement excuses anything.
    pub nudge: f64,
    pub is_final: bool,
}

impl Probing {
    pub const NOT_YET: Self = Self { nudge: 0.0, is_final: false };
}

pub(crate) struct Expected {
    pub values: Column,
    /// What they started as, if they are a build's output and it had no fill.
    pub poison: Option<Poison>,
    /// What they started as, if they are updated in place.
    pub fill: Option<Column>,
    pub lanes: usize,
    spec: ToleranceSpec,
    /// The inputs that these values may be a small update of.
    states: Vec<Column>,
    /// Made when it is first needed, which it is not while outputs are equal to the bit.
    tolerance: OnceLock<Tolerance>,
    /// The furthest that each value has moved under nudged inputs. Empty before the first nudge.
    moved: Vec<f32>,
}

impl Expected {
    pub fn new(values: Column, spec: ToleranceSpec, lanes: usize) -> Self {
        let (tolerance, states, moved) = Default::default();
        Self { values, poison: None, fill: None, lanes, spec, states, tolerance, moved }
    }

    /// The same values under another tolerance.
    pub fn under(&self, spec: ToleranceSpec) -> Self {
        let poison = self.poison;
        let fill = self.fill.clone();
        Self { poison, fill, ..Self::new(self.values.clone(), spec, self.lanes) }
    }

    pub fn tolerance(&self) -> &Tolerance {
        let is_in_place = self.fill.is_some();
        self.tolerance.get_or_init(|| {
            Tolerance::new(self.spec, &self.values, self.lanes, &self.states, is_in_place)
        })
    }

    /// Whether the value is still the poison that it started as.
    pub fn is_unwritten(&self, index: usize) -> bool {
        self.poison.is_some_and(|poison| poison.bits(self.values.number) == self.values.get(index))
    }

    pub fn fit(&self, index: usize, actual: u64, probing: Probing) -> Fit {
        let Probing { nudge, is_final } = probing;
        let distance = || self.moved.get(index).copied().map_or(0.0, f64::from);
        let movement = || Movement { distance: distance(), nudge, is_final };
        self.tolerance().fit(self.values.number, index, [self.values.get(index), actual], movement)
    }

    /// Whether `actual` passes without any excuse.
    pub fn accepts(&self, index: usize, actual: u64) -> bool {
        self.fit(index, actual, Probing::NOT_YET) == Fit::Passes
    }

    /// How many values may lie outside the tolerance.
    pub fn allowed_outliers(&self) -> u64 {
        let Some(share) = self.spec.outliers else { return 0 };
        let written = (0..self.values.len()).filter(|&index| !self.is_unwritten(index)).count();
        (share * written as f64) as u64
    }

    /// Whether the workload says how far a value may be off. Nothing widens that.
    pub fn has_stated_bound(&self) -> bool {
        self.spec.has_bound()
    }

    pub fn outlier_share(&self) -> f64 {
        self.spec.outliers.unwrap_or(0.0)
    }

    /// Takes note of how far each value is from what `nudged` inputs gave. Of a small update, only
    /// the change counts, since the state itself moves with its input.
    fn note_movement(&mut self, nudged: &Self) {
        let number = self.values.number;
        let length = self.values.len();
        if !number.is_float() || nudged.values.len() != length {
            return;
        }
        let mut moved = std::mem::take(&mut self.moved);
        moved.resize(length, 0.0);
        let tolerance = self.tolerance();
        moved.par_iter_mut().with_min_len(CHUNK).enumerate().for_each(|(index, furthest)| {
            let at = |column: &Column| number.value(column.get(index));
            let shift = at(&nudged.values) - at(&self.values);
            let distance = match tolerance.state_of(index) {
                None => shift.abs(),
                Some(state) => {
                    let of_state = at(&nudged.states[state]) - at(&self.states[state]);
                    (shift - of_state).abs() - 2.0 * step_at(number, at(&self.values).abs())
                }
            };
            if distance.is_finite() {
                *furthest = furthest.max(distance as f32);
            }
        });
        self.moved = moved;
    }
}

/// What one output must hold after a call on one set of inputs.
pub(crate) struct Expectation {
    /// Parallel to the output's members.
    pub members: Vec<Expected>,
    /// How the rows were sorted, if their order is free.
    pub order: Option<RowOrder>,
}

impl Expectation {
    /// `poison` is what the columns started as, if a build made them.
    pub fn new(
        output: &Output,
        mut columns: Vec<Column>,
        poison: Option<Poison>,
        data: &Data,
    ) -> Self {
        let mut fills = output.fills(data);
        let order = output.spec.unordered.then(|| RowOrder::of(output, &columns));
        if let Some(order) = &order {
            order.sort(output, &mut columns);
            if let Some(mut filled) = fills.iter().cloned().collect::<Option<Vec<_>>>() {
                filled.iter_mut().zip(&columns).for_each(|(fill, cut)| fill.truncate(cut.len()));
                order.sort(output, &mut filled);
                fills = filled.into_iter().map(Some).collect();
            }
        }
        let inputs = Inputs::of(data, output);
        let expected = |((member, values), fill): ((&Member, Column), Option<Column>)| {
            let states = fill.iter().cloned().chain(inputs.like(member));
            let states = states.filter(|state| state.len() >= values.len() && order.is_none());
            Expected {
                poison: poison.filter(|_| !output.is_in_place),
                states: states.collect(),
                fill,
                ..Expected::new(values, output.spec.tolerance, member.lanes())
            }
        };
        let members = output.members.iter().zip(columns).zip(fills).map(expected).collect();
        Self { members, order }
    }

    pub fn note_movement(&mut self, nudged: &Self) {
        if self.order.is_none() {
            self.members
                .iter_mut()
                .zip(&nudged.members)
                .for_each(|(own, moved)| own.note_movement(moved));
        }
    }

    pub fn has_unwritten(&self) -> bool {
        self.members
            .iter()
            .any(|member| (0..member.values.len()).any(|index| member.is_unwritten(index)))
    }
}

/// The float columns of the inputs, by their member's name.
struct Inputs<'a>(std::collections::HashMap<&'a str, Vec<&'a Column>>);

impl<'a> Inputs<'a> {
    fn of(data: &'a Data, output: &Output) -> Self {
        let mut inputs = Self(Default::default());
        let Some((build, plan)) = data.plans().next() else { return inputs };
        let is_other = |(_, resource): &(_, &Resource)| resource.name != output.spec.name;
        for (id, resource) in plan.resources.with_ids().filter(is_other) {
            for (field, column) in resource.layout.fields.iter().zip(data.columns(build, id)) {
                inputs.0.entry(&field.name).or_default().push(column);
            }
        }
        inputs
    }

    /// Those that have the member's name, type and length.
    fn like(&self, member: &Member) -> impl Iterator<Item = Column> {
        let named = self.0.get(&*member.field.name).into_iter().flatten().copied();
        named
            .filter(|column| column.number == member.number && column.len() == member.length())
            .cloned()
    }
}
