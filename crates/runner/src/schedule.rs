//! Who runs where and when, as plain data.

use rand::Rng;
use rand::seq::SliceRandom;

use crate::ids::ContestantId;

/// Deals out the order of the contestants, block by block.
#[derive(Debug, Default)]
pub(crate) struct Schedule {
    order: Vec<ContestantId>,
    /// Blocks since the last shuffle.
    dealt: usize,
}

impl Schedule {
    /// The turns of a block on each of the two devices: `ABBA` and `BAAB`, or `ABCCBA` and `CBAABC`.
    /// With `is_short`, each has just its first half.
    ///
    /// Each contestant gets each device and each position equally often, and a linear drift cancels.
    /// The order is shuffled, and then rotated until each has led once. So whatever going first is
    /// worth, all get as much of it, and the noise that remains is symmetric about zero.
    pub fn block(
        &mut self,
        contestants: &[ContestantId],
        is_short: bool,
        rng: &mut impl Rng,
    ) -> [Vec<ContestantId>; 2] {
        let is_current = self.order.len() == contestants.len()
            && contestants.iter().all(|id| self.order.contains(id));
        if is_current && self.dealt < self.order.len() {
            self.order.rotate_left(1);
        } else {
            (self.order, self.dealt) = (contestants.to_vec(), 0);
            self.order.shuffle(rng);
        }
        self.dealt += 1;
        let (forth, back) =
            (&self.order[..], &self.order.iter().rev().copied().collect::<Vec<_>>()[..]);
        if is_short {
            [forth.to_vec(), back.to_vec()]
        } else {
            [[forth, back].concat(), [back, forth].concat()]
        }
    }
}

/// The order of `count` alternatives in a round, so that none always runs first.
pub(crate) fn rotation(round: u32, count: usize) -> impl Iterator<Item = usize> {
    (0..count).map(move |position| (position + round as usize) % count)
}

#[cfg(test)]
mod tests;
