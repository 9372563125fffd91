//! Differences between the builds that the interpreter has seen, and that the adapter may not show.

use std::rc::Rc;

use shader_bench_record::Finding;

use super::hunt::Hunt;
use super::pair::{PLAIN, Pair};
use super::unsteady::Unsteady;

impl Hunt<'_, '_> {
    /// It leaves the change unchecked, unless the adapter finds an output wrong.
    pub fn difference(&self, unsteady: &Unsteady) -> Option<Finding> {
        if self.explorer.trials.has_other_interface(self.candidate) {
            return None;
        }
        let plain = self.unseen_difference(unsteady).or_else(|| self.unconfirmed_difference());
        plain.or_else(|| self.masked_difference())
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

    /// For builds that compute different values, which a threshold or a clamp has always hidden.
    fn masked_difference(&self) -> Option<Finding> {
        let pair = self.masking()?;
        let flow = &pair.sides[0].staged.stages[pair.masked[0].stage].flow;
        let (file, line) = flow.code.sources().line(flow.graph().node(pair.masked[0].test).site)?;
        Some(Finding::unchecked(
            format!(
                "the builds test different values at the baseline's {file}:{line}, but on no input did that show in an output"
            ),
            "write a workload with inputs near what they are tested against; `bench init` writes a first one",
        ))
    }
}
