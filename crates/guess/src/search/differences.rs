//! Differences between the builds that the interpreter has seen, and that the adapter may not show.

use std::rc::Rc;

use shader_bench_record::Finding;

use super::hunt::Hunt;
use super::pair::{PLAIN, Pair};
use super::unsteady::Unsteady;

impl Hunt<'_, '_> {
    /// It leaves the change unchecked, unless the adapter finds an output wrong.
    pub fn difference(&self, unsteady: &Unsteady) -> Option<Finding> {
        let plain = self.unseen_difference(unsteady).or_else(|| self.unconfirmed_difference());
        let found = plain.or_else(|| self.unshown_difference());
        found.filter(|_| !self.explorer.trials.has_other_interface(self.candidate))
    }

    /// For builds that differ plainly in something that the adapter's outputs need not show.
    fn unseen_difference(&self, unsteady: &Unsteady) -> Option<Finding> {
        let trials = &self.explorer.trials;
        let differs = |pair: &Rc<Pair>| {
            let [own, other] = pair.sides.each_ref().map(|side| {
                side.rehearsal.outputs.hard_to_see(|binding, address| {
                    unsteady.covers(trials.template, binding, address)
                })
            });
            own.gap(&other, &[]) >= PLAIN
        };
        self.pairs.iter().any(differs).then(|| {
            Finding::unchecked(
                "the builds differ when they are interpreted, but no check here can see it: it is in a vertex's position or size, an integer that is stored as a float, or a value that the order of the threads decides",
                "write a workload that draws or stores as your program does; `bench init` writes a first one",
            )
        })
    }

    /// For builds whose outputs differ plainly here.
    fn unconfirmed_difference(&self) -> Option<Finding> {
        let is_plain = |pair: &Rc<Pair>| {
            let [own, other] = pair.sides.each_ref().map(|side| &side.rehearsal.outputs);
            pair.is_plain && own.asks_textures_alike(other)
        };
        self.pairs.iter().any(is_plain).then(|| {
            Finding::unchecked(
                "the builds' outputs differ when they are interpreted, and no check on this adapter has confirmed that",
                "write a workload with inputs like your program's; `bench init` writes a first one",
            )
        })
    }

    /// For builds whose arithmetic gives different results.
    fn unshown_difference(&self) -> Option<Finding> {
        self.has_disagreement().then(|| {
            Finding::unchecked(
                "the changed arithmetic gives other results than the baseline's on random values, but on no input did that show in an output",
                "write a workload with inputs on which the change matters; `bench init` writes a first one",
            )
        })
    }
}
