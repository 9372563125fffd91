//! All that a rehearsal stored or drew, and how far that lies from another's.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};
use shader_bench_workload::Number;

use crate::machine::Memory;

/// Outputs of which a greater share is alike, or unchanged, tell little.
pub const MOST_ALIKE: f64 = 0.96;
/// A difference counts if it is this many times what rounding or the order of the threads makes.
const BEYOND_NOISE: f64 = 8.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Target {
    /// The buffer or the texture at this group and binding.
    Bound((u32, u32)),
    /// A vertex's position, or its size as a point.
    Geometry,
    /// Another output of a stage.
    Port,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub step: u32,
    pub target: Target,
    /// An address, or a hash of a texel's or a fragment's place.
    pub position: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Stored {
    pub bits: u64,
    pub number: Number,
    /// Of a texel or a colour. It is 0 for a value in a buffer.
    pub channel: u8,
    /// Whether it is an integer in the place of a float. A tolerance would pass any small one.
    pub is_disguised: bool,
}

#[derive(Clone, Default)]
pub struct Outputs {
    pub(super) values: FxHashMap<Place, Stored>,
    /// A hash of what textures were asked for that has no part in what they gave here, such as a bias.
    pub(super) requests: u64,
    /// How many of the values are what their place held before.
    pub(super) unchanged: usize,
    /// Those of them in buffers that the shader reads. Another build need not store them.
    idle: FxHashSet<Place>,
    /// Known once it is first asked for, which is after the rehearsal.
    variety: OnceCell<f64>,
    /// The stores that replaced another value of the same step.
    pub(super) replaced: usize,
}

impl Stored {
    fn value(self) -> f64 {
        self.number.value(self.bits)
    }
}

impl Outputs {
    pub fn are_finite(&self) -> bool {
        self.values.values().all(|stored| stored.value().is_finite())
    }

    /// Notes which of a step's values in a buffer are those that it held `before`.
    pub(super) fn note_unchanged(
        &mut self,
        step: usize,
        binding: (u32, u32),
        before: &Memory,
        is_read: bool,
    ) {
        let is_unchanged = |(place, stored): &(&Place, &Stored)| {
            (place.step, place.target) == (step as u32, Target::Bound(binding))
                && before.read(place.position, stored.number.bytes() as u8) == stored.bits
        };
        let places =
            Vec::from_iter(self.values.iter().filter(is_unchanged).map(|(place, _)| *place));
        self.unchanged += places.len();
        self.idle.extend(places.into_iter().filter(|_| is_read));
    }

    /// The share of the values that are neither the commonest of their channel, nor what was there before.
    pub fn variety(&self) -> f64 {
        *self.variety.get_or_init(|| {
            let mut counts = FxHashMap::<_, usize>::default();
            let mut commonest = [0; 4];
            for stored in self.values.values() {
                let count = counts.entry((stored.channel, stored.bits)).or_default();
                *count += 1;
                let most = &mut commonest[usize::from(stored.channel) % 4];
                *most = (*count).max(*most);
            }
            let all = self.values.len();
            // A lone value must not be 0.
            let is_lone = all == 1 && !counts.contains_key(&(0, 0));
            let alike = if is_lone { 0 } else { commonest.iter().sum() };
            (all - self.unchanged.max(alike).min(all)) as f64 / all.max(1) as f64
        })
    }

    /// The share of all stores that replaced another one's value.
    pub fn overlap(&self) -> f64 {
        self.replaced as f64 / (self.replaced + self.values.len()).max(1) as f64
    }

    pub fn is_telling(&self) -> bool {
        self.variety() >= 1.0 - MOST_ALIKE
    }

    /// How many scalars a step stored through a binding.
    pub fn count(&self, step: usize, binding: (u32, u32)) -> usize {
        let is_own =
            |place: &&Place| (place.step, place.target) == (step as u32, Target::Bound(binding));
        self.values.keys().filter(is_own).count()
    }

    /// How many scalars the stages of draws gave.
    pub fn drawn(&self) -> usize {
        self.values.keys().filter(|place| !matches!(place.target, Target::Bound(_))).count()
    }

    /// Whether a step stored the same through a binding in both.
    pub fn agrees_with(&self, other: &Self, step: usize, binding: (u32, u32)) -> bool {
        let mut own = self.values.iter();
        own.all(|(place, stored)| {
            (place.step, place.target) != (step as u32, Target::Bound(binding))
                || other.values.get(place) == Some(stored)
        })
    }

    /// The address and the bits of each scalar that any step stored through a binding.
    pub fn stored(&self, binding: (u32, u32)) -> impl Iterator<Item = (u64, u64)> {
        let own =
            self.values.iter().filter(move |(place, _)| place.target == Target::Bound(binding));
        own.map(|(place, stored)| (place.position, stored.bits))
    }

    /// Just the vertices' geometry, the integers in the place of floats, and what lies at the bindings
    /// and addresses that `is_wanted` accepts.
    pub fn hard_to_see(&self, is_wanted: impl Fn((u32, u32), u64) -> bool) -> Self {
        let part = self.values.iter().filter(|(place, stored)| match place.target {
            Target::Bound(binding) => stored.is_disguised || is_wanted(binding, place.position),
            Target::Geometry => true,
            Target::Port => false,
        });
        Self { values: part.map(|(place, stored)| (*place, *stored)).collect(), ..Self::default() }
    }

    pub fn asks_textures_alike(&self, other: &Self) -> bool {
        self.requests == other.requests
    }

    /// The greatest difference from `other`, from 0 to 1, relative to the value and to the usual
    /// magnitude of its output. `noisy` are the same code's outputs under rounding or in another
    /// order, and a value counts only as far as they agree on it. A value that is not finite here
    /// does not count.
    pub fn gap(&self, other: &Self, noisy: &[Self]) -> f64 {
        self.gaps(other, noisy).into_iter().fold(0.0, f64::max)
    }

    /// The same for each value that differs.
    pub fn gaps(&self, other: &Self, noisy: &[Self]) -> Vec<f64> {
        let mut magnitudes = FxHashMap::<_, (f64, f64)>::default();
        for (place, stored) in self.values.iter().filter(|(_, stored)| stored.value().is_finite()) {
            let (sum, count) = magnitudes.entry((place.step, place.target)).or_default();
            *sum += stored.value().abs().sqrt();
            *count += 1.0;
        }
        let of_value = |(place, stored): (&Place, &Stored)| {
            let distance = |outputs: &Self| match outputs.values.get(place) {
                Some(found) if found.bits == stored.bits => 0.0,
                Some(found) if stored.number.is_float() && !stored.is_disguised => {
                    let (sum, count) = magnitudes[&(place.step, place.target)];
                    let scale = stored.value().abs() + (sum / count).powi(2);
                    ((found.value() - stored.value()).abs() / scale.max(f64::MIN_POSITIVE)).min(1.0)
                }
                None if self.idle.contains(place) => 0.0,
                _ => 1.0,
            };
            let own = if stored.value().is_finite() { distance(other) } else { 0.0 };
            let is_noise =
                own > 0.0 && noisy.iter().any(|noisy| BEYOND_NOISE * distance(noisy) > own);
            if is_noise { 0.0 } else { own }
        };
        let is_new = |place: &Place| {
            !self.values.contains_key(place)
                && !other.idle.contains(place)
                && !noisy.iter().any(|noisy| noisy.values.contains_key(place))
        };
        let of_new = other.values.keys().filter(|place| is_new(place)).map(|_| 1.0);
        self.values.iter().map(of_value).chain(of_new).filter(|&gap| gap > 0.0).collect()
    }
}
