//! Reads textures as a device does: by layer, face and level, through a filter and a comparison.
//!
//! The machine itself reads only the nearest texel of the first layer and level. Where the device
//! would choose the level, this too takes the first.

use std::cmp::Ordering;

use shader_bench_shader::{Dimension, Program};
use shader_bench_spirv::alu::{float, float_bits};
use shader_bench_spirv::graph::{Fetch, Lookup, NodeId, Space};
use shader_bench_workload::{Binding, Compare, Filter, Image, Part, Plan, Sampler, Shape};

use crate::machine::Memory;
use crate::resources::binding_of;
use crate::surface::Surface;

pub(super) struct Texture {
    levels: Vec<Surface>,
    dimension: Dimension,
    sampler: Sampler,
}

/// The face of a cube that a direction points at, and the place on it.
fn on_cube([x, y, z]: [f64; 3]) -> [f64; 3] {
    let (major, u, v, face) = if z.abs() >= x.abs().max(y.abs()) {
        (z, x * z.signum(), -y, 4.0)
    } else if y.abs() >= x.abs() {
        (y, x, z * y.signum(), 2.0)
    } else {
        (x, -z * x.signum(), -y, 0.0)
    };
    let [u, v] = [u, v].map(|along| (along / major.abs() + 1.0) / 2.0);
    [u, v, face + f64::from(major < 0.0)]
}

fn holds(compare: Compare, order: Option<Ordering>) -> bool {
    match compare {
        Compare::Never => false,
        Compare::Always => true,
        Compare::Less => order.is_some_and(Ordering::is_lt),
        Compare::LessEqual => order.is_some_and(Ordering::is_le),
        Compare::Greater => order.is_some_and(Ordering::is_gt),
        Compare::GreaterEqual => order.is_some_and(Ordering::is_ge),
        Compare::Equal => order.is_some_and(Ordering::is_eq),
        Compare::NotEqual => !order.is_some_and(Ordering::is_eq),
    }
}

impl Texture {
    /// None for a space that is no texture, and for texels without addresses of their own.
    pub fn of(plan: &Plan, program: &Program, bindings: &[Binding], space: &Space) -> Option<Self> {
        let Binding { resource, part: Part::View(view), .. } = *binding_of(space, bindings)? else {
            return None;
        };
        let level = |level| Surface::of(plan, Image { resource, level, layer: view.layer });
        let mut variables = program.variables.iter();
        let variable =
            variables.find(|own| own.used && Some((own.group, own.binding)) == space.binding)?;
        let pair = program.samplings.iter().find(|[own, _]| Some(*own) == space.binding);
        let sampler = bindings.iter().find_map(|own| match plan.resources[own.resource].shape {
            Shape::Sampler(sampler) => {
                pair.is_none_or(|[_, by]| *by == (own.group, own.binding)).then_some(sampler)
            }
            _ => None,
        });
        Some(Self {
            levels: (view.level..view.level + view.levels).map(level).collect::<Option<_>>()?,
            dimension: variable.slot.texture()?.1,
            sampler: sampler.unwrap_or_default(),
        })
    }

    /// The bits of the four channels for one invocation, whose operands `operand` gives. None for a
    /// texel outside the texture.
    pub fn read(
        &self,
        memory: &Memory,
        lookup: &Lookup,
        operand: impl Fn(NodeId) -> u64,
    ) -> Option<[u64; 4]> {
        let channels = match lookup.fetch {
            Fetch::Texel => self.texel(memory, lookup, operand)?,
            _ => self.sample(memory, lookup, operand),
        };
        Some(channels.map(|value| match self.levels[0].format.number.is_integer() {
            true => u64::from(value as i64 as u32),
            false => float_bits(value, 32),
        }))
    }

    fn texel(
        &self,
        memory: &Memory,
        lookup: &Lookup,
        operand: impl Fn(NodeId) -> u64,
    ) -> Option<[f64; 4]> {
        let place = [0, 1, 2].map(|axis| {
            let coordinate = lookup.coordinates.get(axis).map_or(0, |&node| operand(node));
            u64::from(coordinate.wrapping_add(operand(lookup.offset[axis])) as u32)
        });
        self.levels.get(operand(lookup.level) as usize)?.channels(memory, place)
    }

    /// The levels that a sample blends, and their weights.
    fn levels(&self, level: f64) -> [(&Surface, f64); 2] {
        let level = level.max(0.0).min((self.levels.len() - 1) as f64);
        let level = if self.sampler.mipmap == Filter::Linear { level } else { level.round() };
        [(level.floor(), 1.0 - level.fract()), (level.ceil(), level.fract())]
            .map(|(level, weight)| (&self.levels[level as usize], weight))
    }

    fn sample(
        &self,
        memory: &Memory,
        lookup: &Lookup,
        operand: impl Fn(NodeId) -> u64,
    ) -> [f64; 4] {
        let divisor = lookup.divisor.map_or(1.0, |node| float(operand(node), 32));
        let divided = |&node: &NodeId| float(operand(node), 32) / divisor;
        let [u, v, w, cube] =
            [0, 1, 2, 3].map(|axis| lookup.coordinates.get(axis).map_or(0.0, divided));
        let place = match self.dimension {
            Dimension::Cube | Dimension::CubeArray => {
                let [u, v, face] = on_cube([u, v, w]);
                let last = (self.levels[0].size[2] / 6).saturating_sub(1) as f64;
                [u, v, face + 6.0 * cube.round().clamp(0.0, last)]
            }
            _ => [u, v, w],
        };
        let compared = lookup.reference.as_ref().map(divided).zip(self.sampler.compare);
        let mut sum = [0.0; 4];
        for (level, share) in self.levels(float(operand(lookup.level), 32)) {
            let offset = lookup.offset.map(|node| f64::from(operand(node) as i32));
            let [columns, rows, layers] =
                [0, 1, 2].map(|axis| self.taps(level, axis, place[axis], offset[axis]));
            let read = |x: u64, y: u64, z: u64| {
                let channels = level.channels(memory, [x, y, z]).unwrap_or_default();
                compared.map_or(channels, |(reference, compare)| {
                    [f64::from(holds(compare, reference.partial_cmp(&channels[0]))); 4]
                })
            };
            if let Fetch::Gather { channel } = lookup.fetch {
                return [(0, 1), (1, 1), (1, 0), (0, 0)].map(|(x, y)| {
                    read(columns[x].0, rows[y].0, layers[0].0)[operand(channel) as usize % 4]
                });
            }
            for corner in 0..8 {
                let [(x, across), (y, down), (z, deep)] =
                    [columns[corner & 1], rows[corner >> 1 & 1], layers[corner >> 2]];
                let weight = share * across * down * deep;
                if weight > 0.0 {
                    sum.iter_mut().zip(read(x, y, z)).for_each(|(sum, own)| *sum += weight * own);
                }
            }
        }
        sum
    }

    fn taps(&self, level: &Surface, axis: usize, coordinate: f64, offset: f64) -> [(u64, f64); 2] {
        if axis == 2 && self.dimension != Dimension::D3 {
            let layer = (coordinate.round() as u64).min(level.size[2].saturating_sub(1));
            return [(layer, 1.0), (layer, 0.0)];
        }
        let place = coordinate * level.size[axis] as f64 + offset - 0.5;
        let is_linear = self.sampler.filter == Filter::Linear;
        let weight = |share: f64| if is_linear { share } else { share.round() };
        level.taps((axis, self.sampler.wrap[axis]), place, weight)
    }
}
