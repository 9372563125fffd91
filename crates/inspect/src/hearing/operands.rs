//! The faults of operands that lie outside their instruction's domain.

use std::hash::{DefaultHasher, Hash, Hasher};

use shader_bench_spirv::domain::Breach;

use super::Hearing;
use crate::faults::Fault;
use crate::footprint::Aspect;
use crate::machine::Target;
use crate::resources::marked;
use crate::sample;
use crate::trials::{self, HarmfulBreach, Outcome};

/// A trial takes no more workgroups than this, however cheap they are.
const MAX_WORKGROUPS: usize = 64;

impl Hearing<'_, '_> {
    /// `effort` bounds the search for them.
    pub(super) fn operand_faults(&mut self, effort: u64) -> Vec<Fault> {
        let Some(busy) = self.findings.busy.filter(|_| self.shader.kernel.has_domains) else {
            return Vec::new();
        };
        // Stale contents are often zeros, and would seem to be divided by.
        let kernel = self.shader.complete();
        let read = marked(kernel, &kernel.steers, self.bindings);
        let is_current = self.resources.refresh(self.step, &read).is_ok();

        let others = sample::spread(self.grid.workgroups()).take(MAX_WORKGROUPS);
        let workgroups = busy.into_iter().chain(others);
        match self.hold(workgroups, |setting| trials::try_operands(setting, effort)) {
            Outcome::Harmless => Vec::new(),
            Outcome::Harmful(harms) if is_current => {
                harms.into_iter().map(|harm| self.operand_fault(harm)).collect()
            }
            Outcome::Harmful(_) | Outcome::Untold => Breach::ALL.map(Fault::possible_breach).into(),
        }
    }

    fn operand_fault(&self, harm: HarmfulBreach) -> Fault {
        let mut fault = Fault::seen(self.shader, None, &harm.evidence);
        fault.is_certain = self.is_exact && harm.is_certain;
        fault.spot = self.spot([harm.workgroup; 2]);
        let numbers = |targets: Vec<Target>| targets.into_iter().map(|target| self.number(target));
        let step = self.step;
        fault.footprint.add(Aspect::Spoiled { set: None, step }, numbers(harm.spoiled));
        fault.footprint.add(Aspect::Sound { set: None, step }, numbers(harm.sound));
        fault
    }

    /// A hash of a target that is the same in every build.
    fn number(&self, target: Target) -> u64 {
        let mut hasher = DefaultHasher::new();
        match target {
            Target::Memory(space, address) => {
                (self.variable(self.shader.complete(), space).resource, address).hash(&mut hasher);
            }
            Target::Port(..) => target.hash(&mut hasher),
        }
        hasher.finish()
    }
}
