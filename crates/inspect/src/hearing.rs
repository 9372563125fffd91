//! From what one stage of a step showed to its faults, by a trial of each suspect.

mod operands;

use std::collections::BTreeSet;

use shader_bench_spirv::graph::{Class, SpaceId};
use shader_bench_workload::Binding;

use crate::faults::{Fault, Offence, Variable};
use crate::footprint::Aspect;
use crate::grid::{Dispatch, Grid};
use crate::kernel::Kernel;
use crate::machine::{Act, Detail, Evidence, Findings, Memory, Subject, Suspect};
use crate::resources::{Resources, binding_of, marked};
use crate::sample::{self, Spot};
use crate::shader::Shader;
use crate::trials::{self, HarmfulRace, Outcome, Setting, Takers};

/// A trial of subgroup sizes takes no more workgroups than this, however cheap they are.
const MAX_WORKGROUPS: u64 = 64;

/// One stage of a step that has been run.
pub(crate) struct Hearing<'a, 'plan> {
    pub shader: &'a Shader,
    pub grid: &'a dyn Grid,
    pub bindings: &'a [Binding],
    pub immediates: &'a [u8],
    pub step: usize,
    pub resources: &'a mut Resources<'plan>,
    pub findings: &'a Findings,
    /// The workgroups in which another build has a fault.
    pub focus: Vec<[u64; 3]>,
    /// Whether a GPU runs just these invocations, on just these inputs.
    pub is_exact: bool,
    /// Whether a value that is only approximated decides an index or a branch.
    pub is_guessing: bool,
}

impl<'plan> Hearing<'_, 'plan> {
    fn variable<'a>(&self, kernel: &'a Kernel, space: SpaceId) -> Variable<'a>
    where
        'plan: 'a,
    {
        let space = &kernel.spaces[space];
        let binding = binding_of(space, self.bindings);
        Variable {
            space,
            resource: binding.map(|binding| self.resources.plan.resources[binding.resource].item()),
        }
    }

    /// What the kernel's spaces hold as the step begins. If the device cannot give what earlier
    /// steps wrote, the contents from before those serve.
    fn memories(&mut self, kernel: &Kernel) -> Vec<Memory> {
        _ = self.resources.refresh(self.step, &marked(kernel, &kernel.steers, self.bindings));
        self.resources.bind(kernel, self.bindings, self.immediates)
    }

    /// Calls `trial` with the kernel that computes every value.
    fn hold<T>(
        &mut self,
        own: impl Iterator<Item = [u64; 3]>,
        trial: impl FnOnce(Setting<'_>) -> T,
    ) -> T {
        let workgroups = &Vec::from_iter(self.focus.iter().copied().chain(own));
        let kernel = self.shader.complete();
        trial(Setting { kernel, grid: self.grid, memories: &self.memories(kernel), workgroups })
    }

    fn spot(&self, workgroups: [[u64; 3]; 2]) -> Option<Spot> {
        Some(Spot { workgroups, sides: self.grid.workgroups() })
    }

    fn parties(&self, workgroups: [[u64; 3]; 2]) -> Aspect {
        Aspect::Parties { set: None, step: self.step, workgroups }
    }

    /// The faults behind the suspects that `is_wanted` accepts.
    pub fn suspected(&mut self, is_wanted: fn(&Subject) -> bool) -> Vec<Fault> {
        let findings = self.findings;
        let mut suspects: Vec<_> = findings.suspects.iter().collect();
        suspects.sort_by_key(|(_, suspect)| suspect.rank);
        let certain = self.certain_subjects(&suspects);
        let mut faults = Vec::new();
        for (subject, suspect) in suspects.into_iter().filter(|(subject, _)| is_wanted(subject)) {
            faults.extend(self.fault(*subject, suspect, certain.contains(subject)));
        }
        faults
    }

    /// `effort` bounds each search that no suspect points to: for variables in registers that are
    /// read before they are set, and for operands outside their domain.
    pub fn faults(&mut self, effort: u64) -> Vec<Fault> {
        let mut faults = self.suspected(|_| true);
        // A read that comes too early for its write is a race, and is told as one.
        let raced =
            faults.iter().filter(|fault| fault.offence == Offence::Race && fault.is_certain);
        let raced: Vec<_> = raced.map(|fault| fault.name.clone()).collect();
        for fault in faults.iter_mut().filter(|fault| fault.offence == Offence::Unwritten) {
            fault.is_certain &= !raced.contains(&fault.name);
        }
        faults.extend(self.unset_variables(effort));
        faults.extend(self.operand_faults(effort));
        faults
    }

    /// Those that would also happen on a GPU.
    fn certain_subjects(&mut self, suspects: &[(&Subject, &Suspect)]) -> BTreeSet<Subject> {
        let all = suspects.iter().map(|&(&subject, _)| subject);
        if !self.is_exact || suspects.is_empty() {
            return BTreeSet::new();
        } else if !self.is_guessing {
            return all.collect();
        }
        let first = suspects.iter().flat_map(|(_, suspect)| suspect.first_sighting());
        let others = suspects.iter().flat_map(|(_, suspect)| suspect.workgroups());
        let workgroups: Vec<_> = first.chain(others).collect();
        let kernel = &self.shader.kernel;
        let memories = &self.memories(kernel);
        let setting = Setting { kernel, grid: self.grid, memories, workgroups: &workgroups };
        let mut certain = trials::certain_subjects(setting);
        // A sample that parts a quad here parts one on a GPU too, if not the same one.
        certain.extend(all.filter(|&subject| subject == Subject::Derivative));
        certain
    }

    fn fault(&mut self, subject: Subject, suspect: &Suspect, is_certain: bool) -> Option<Fault> {
        let shader = self.shader;
        let kernel = &shader.kernel;
        let variable = match subject {
            Subject::Stray(space, ..) | Subject::Race(space) | Subject::Unwritten(space) => {
                Some(self.variable(kernel, space))
            }
            Subject::Derivative | Subject::Operands(..) => None,
        };
        let mut fault = Fault::seen(shader, variable, &suspect.evidence);
        fault.is_certain = is_certain;
        fault.spot = self.spot(suspect.first_sighting());
        if let Detail::Stray { length, .. } = suspect.evidence.detail {
            fault.reach = suspect.reach;
            fault.footprint.add(Aspect::Indexes { length }, suspect.indexes.iter().copied());
        }
        match subject {
            _ if !is_certain => {}
            Subject::Stray(..) | Subject::Operands(..) => {}
            Subject::Race(space)
                if kernel.trust.may_lock && kernel.spaces[space].class == Class::Workgroup =>
            {
                fault.is_certain = false;
            }
            Subject::Race(space) => match self
                .hold(suspect.workgroups(), |setting| trials::try_race(setting, space))
            {
                Outcome::Harmless => return None,
                // A race is seldom harmless, so one that cannot be tried is taken to do harm.
                Outcome::Untold => {}
                Outcome::Harmful(harm) => {
                    let evidence =
                        Evidence { detail: Detail::Race(harm.race), ..suspect.evidence.clone() };
                    fault = self.with_race(Fault::seen(shader, variable, &evidence), space, harm);
                }
            },
            Subject::Unwritten(space) => {
                let outcome = self
                    .hold(suspect.workgroups(), |setting| trials::try_unwritten(setting, space));
                // Only the number of scalars is compared, since a build may lay them out otherwise.
                let count = |takers: &BTreeSet<(usize, u64)>| {
                    let offsets: BTreeSet<_> = takers.iter().map(|&(_, offset)| offset).collect();
                    (0..offsets.len() as u64).collect()
                };
                return self.with_takers(fault, outcome, count);
            }
            Subject::Derivative => {
                let outcome = self.hold(suspect.workgroups(), trials::try_derivatives);
                let fragments = |takers: &BTreeSet<(usize, u64)>| {
                    takers.iter().map(|&(invocation, _)| invocation as u64).collect()
                };
                return self.with_takers(fault, outcome, fragments);
            }
        }
        Some(fault)
    }

    fn with_race(&self, mut fault: Fault, space: SpaceId, harm: HarmfulRace) -> Fault {
        fault.changes_output = harm.shows_in_another_order;
        fault.spot = self.spot(harm.race.parties.map(|party| party.workgroup));
        // Where data decide who collides in a buffer, that changes with who gets which data.
        let kernel = &self.shader.kernel;
        let is_storage = |space: SpaceId| kernel.spaces[space].class == Class::Storage;
        let follows_data = is_storage(space)
            && (0..kernel.spaces.len()).any(|other| kernel.steers[other] && is_storage(other));
        for (workgroups, pairs) in harm.pairs {
            if follows_data {
                let writers = |pair: &[(u32, Act); 2]| {
                    pair.iter().filter(|(_, act)| *act == Act::Writes).count() as u64
                };
                fault.footprint.add(Aspect::Writers, pairs.iter().map(writers));
                continue;
            }
            let number = |pair: [(u32, Act); 2]| {
                let [first, second] =
                    pair.map(|(invocation, act)| u64::from(invocation) << 1 | act as u64);
                first << 32 | second
            };
            fault.footprint.add(self.parties(workgroups), pairs.into_iter().map(number));
        }
        fault
    }

    fn with_takers(
        &self,
        mut fault: Fault,
        outcome: Outcome<Takers>,
        numbers: impl Fn(&BTreeSet<(usize, u64)>) -> Vec<u64>,
    ) -> Option<Fault> {
        match outcome {
            Outcome::Harmless => return None,
            Outcome::Untold => fault.is_certain = false,
            Outcome::Harmful(takers) => {
                for (workgroup, takers) in takers {
                    fault.footprint.add(self.parties([workgroup; 2]), numbers(&takers));
                }
            }
        }
        Some(fault)
    }

    fn unset_variables(&mut self, effort: u64) -> Vec<Fault> {
        let shader = self.shader;
        let Some(busy) = self.findings.busy.filter(|_| !shader.kernel.unset_variables.is_empty())
        else {
            return Vec::new();
        };
        let fault = |name| Fault {
            is_certain: self.is_exact,
            spot: self.spot(busy),
            ..Fault::unset(shader, name)
        };
        let nameless = fault(None);
        match self.hold(busy.into_iter(), |setting| trials::try_unset(setting, effort)) {
            Outcome::Harmless => Vec::new(),
            Outcome::Untold => vec![Fault { is_certain: false, ..nameless }],
            Outcome::Harmful(variables) if variables.is_empty() => vec![nameless],
            Outcome::Harmful(variables) => {
                let named = |variable: usize| {
                    let own =
                        Fault::unset(shader, shader.graph.unset_variables[variable].as_deref());
                    Fault { is_certain: nameless.is_certain, spot: nameless.spot, ..own }
                };
                variables.into_iter().map(named).collect()
            }
        }
    }

    /// `is_output` says whether the check reads a binding's buffer as this step leaves it.
    pub fn subgroup_faults(
        &mut self,
        dispatch: &Dispatch,
        is_output: impl Fn(&Binding) -> bool,
    ) -> Vec<Fault> {
        let shader = self.shader;
        let trust = &shader.kernel.trust;
        // Where atomics hand out places, another size gives another order, which is as right.
        let is_comparable = trust.uses_subgroups && !trust.writes_depend_on_order;
        let kernel = is_comparable.then(|| shader.for_any_subgroup()).flatten();
        let Some((kernel, busy)) = kernel.zip(self.findings.busy) else { return Vec::new() };
        let is_buffer = |&space: &SpaceId| {
            kernel.is_written[space] && kernel.spaces[space].class == Class::Storage
        };
        let buffers: Vec<_> = (0..kernel.spaces.len()).filter(is_buffer).collect();
        let is_checked = |&space: &SpaceId| {
            binding_of(&kernel.spaces[space], self.bindings).is_some_and(&is_output)
        };
        let outputs: Vec<_> = buffers.iter().copied().filter(is_checked).collect();

        let sides = self.grid.workgroups();
        let count = sides.iter().product::<u64>();
        let all = 0..if count <= MAX_WORKGROUPS { count } else { 0 };
        let workgroups: Vec<_> =
            busy.into_iter().chain(all.map(|index| sample::place(index, sides))).collect();
        let memories = &self.memories(kernel);
        let setting = Setting { kernel, grid: dispatch, memories, workgroups: &workgroups };
        let fault = |space, sizes: &[usize]| {
            Fault::subgroup_size(shader, self.variable(kernel, space), sizes)
        };
        match trials::try_subgroup_sizes(setting, dispatch, &buffers, &outputs) {
            Outcome::Harmless => Vec::new(),
            Outcome::Untold => buffers
                .iter()
                .map(|&space| Fault { is_certain: false, ..fault(space, &[]) })
                .collect(),
            Outcome::Harmful(dependence) => {
                let of_buffer = |(space, sizes): (SpaceId, Vec<usize>)| {
                    let mut fault = fault(space, &sizes);
                    fault
                        .footprint
                        .add(Aspect::SubgroupSizes, sizes.into_iter().map(|size| size as u64));
                    fault
                };
                dependence.into_iter().map(of_buffer).collect()
            }
        }
    }
}
