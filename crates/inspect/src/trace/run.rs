//! Runs workgroups, or all the steps of a call, within a limit on the effort.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use shader_bench_workload::{Bytes, Extent, Plan, ResourceId, Site, Step, Transfer};

use super::code::{Code, compile};
use super::noise::{Operations, Rounding};
use super::pass::{Contents, Pass, limits};
use super::recorder::{Recorder, Watch};
use super::stores::{Part, Store};
use crate::machine::Machine;
use crate::obstacle::{Obstacle, Result};
use crate::passes::written;
use crate::sample::place;
use crate::shader::Shader;

/// The most that all workgroups of a pass, or all passes of a call, may take together.
pub(super) const MAX_WHOLE_EFFORT: u64 = 1 << 20;
/// Copying this many bytes counts as one step.
const BYTES_IN_A_STEP: u64 = 256;

pub(super) enum Stage {
    Pass(Box<Pass>),
    /// Between buffers. One without a source writes zeros.
    Copy {
        from: Option<Site>,
        to: Site,
        bytes: u64,
    },
}

/// The programs of a plan, and the effort that has been spent on them.
pub(super) struct Interpreter<'a> {
    pub plan: &'a Plan,
    pub shaders: Vec<Shader>,
    pub codes: Vec<Code>,
    effort: AtomicU64,
    has_guessed: AtomicBool,
}

fn writable<'a>(plan: &Plan, contents: &'a mut Contents, resource: ResourceId) -> &'a mut [u8] {
    let bytes = Arc::make_mut(&mut contents[resource]);
    bytes.resize(plan.resources[resource].shape.bytes() as usize, 0);
    bytes
}

fn apply(stores: &[Store], plan: &Plan, contents: &mut Contents) {
    for run in stores.chunk_by(|a, b| a.resource == b.resource) {
        let bytes = writable(plan, contents, run[0].resource);
        for store in run {
            let length = usize::from(store.bytes);
            if let Some(place) =
                bytes.get_mut(store.address as usize..store.address as usize + length)
            {
                place.copy_from_slice(&store.bits.to_le_bytes()[..length]);
            }
        }
    }
}

/// One run, which ends once it has taken more than its `limit`.
pub(super) struct Run<'a> {
    interpreter: &'a Interpreter<'a>,
    rounding: Rounding<'a>,
    limit: u64,
    pub stores: Vec<Store>,
    pub watch: Option<Watch>,
    pub operations: Option<Operations>,
}

impl<'a> Run<'a> {
    pub fn new(interpreter: &'a Interpreter<'a>, rounding: Rounding<'a>, limit: u64) -> Self {
        Self { interpreter, rounding, limit, stores: Vec::new(), watch: None, operations: None }
    }

    fn spend(&mut self, effort: u64) -> Result<()> {
        self.interpreter.effort.fetch_add(effort.min(self.limit), Ordering::Relaxed);
        self.limit = self.limit.checked_sub(effort).ok_or(Obstacle::TooLong)?;
        Ok(())
    }

    pub fn workgroups(
        &mut self,
        pass: &Pass,
        contents: &Contents,
        mut indexes: impl Iterator<Item = u64>,
    ) -> Result<()> {
        let code = &self.interpreter.codes[pass.program];
        let (memories, copied) = pass.memories(self.interpreter.plan, code, contents);
        self.spend(copied / BYTES_IN_A_STEP)?;
        let rounding = self.rounding;
        let mut recorder = Recorder {
            pass,
            code,
            rounding,
            stores: &mut self.stores,
            watch: self.watch.as_mut(),
            operations: self.operations.as_mut(),
            has_met_irregular: false,
        };
        let mut machine = Machine::new(&code.kernel, &*pass.grid, &memories, limits(self.limit));
        machine.probe = Some(&mut recorder);
        let sides = pass.grid.workgroups();
        let count = indexes.size_hint().0 as u64;
        let mut done = 0;
        let ended = indexes.try_for_each(|index| {
            machine.run(place(index, sides))?;
            done += 1;
            let is_hopeless = machine.effort.saturating_mul(count) / done > 4 * self.limit;
            if is_hopeless || machine.effort > self.limit { Err(Obstacle::TooLong) } else { Ok(()) }
        });
        let effort = machine.effort;
        let has_guessed = machine.findings.has_guessed || recorder.has_met_irregular;
        self.interpreter.has_guessed.fetch_or(has_guessed, Ordering::Relaxed);
        self.spend(effort).and(ended)
    }

    /// Runs all of a stage, and leaves its stores in `contents`.
    pub fn stage(&mut self, stage: &Stage, contents: &mut Contents) -> Result<()> {
        let plan = self.interpreter.plan;
        let first = self.stores.len();
        match *stage {
            Stage::Pass(ref pass) => {
                for &(surface, colour) in &pass.clears {
                    self.spend(plan.resources[surface.resource].shape.bytes() / BYTES_IN_A_STEP)?;
                    surface.clear(colour, writable(plan, contents, surface.resource));
                }
                self.workgroups(pass, contents, 0..pass.workgroup_count())?;
            }
            Stage::Copy { from, to, bytes } => {
                self.spend(bytes / 2)?;
                let source =
                    from.and_then(|site| contents[site.resource].get(site.offset as usize..));
                let words = source.unwrap_or_default().as_chunks::<4>().0;
                self.stores.extend(
                    (0..bytes / 4).map(|index| Store {
                        resource: to.resource,
                        address: to.offset + 4 * index,
                        bytes: 4,
                        bits: words
                            .get(index as usize)
                            .map_or(0, |&word| u32::from_le_bytes(word).into()),
                        part: Part(0),
                    }),
                );
            }
        }
        let changed: BTreeSet<_> =
            self.stores[first..].iter().map(|store| store.resource).collect();
        let copied: u64 = changed.into_iter().map(|id| plan.resources[id].shape.bytes()).sum();
        self.spend(copied / BYTES_IN_A_STEP)?;
        self.stores[first..].iter_mut().for_each(|store| store.part = Part(0));
        apply(&self.stores[first..], plan, contents);
        Ok(())
    }
}

impl<'a> Interpreter<'a> {
    pub fn new(plan: &'a Plan) -> Result<Self> {
        let programs = plan.programs.iter().map(|program| &**program);
        let (shaders, codes) = compile(programs, plan.runtime_checks)?;
        Ok(Self {
            plan,
            shaders,
            codes,
            effort: AtomicU64::new(0),
            has_guessed: AtomicBool::new(false),
        })
    }

    /// The steps of the interpreter that all runs so far have taken.
    pub fn effort(&self) -> u64 {
        self.effort.load(Ordering::Relaxed)
    }

    /// Whether a run has read an input that is not modelled, such as the side that a triangle shows,
    /// or has computed with a float that GPUs treat in different ways.
    pub fn has_guessed(&self) -> bool {
        self.has_guessed.load(Ordering::Relaxed)
    }

    /// The steps whose results can reach a resource, in their order.
    pub fn steps_to(&self, resource: ResourceId) -> Vec<usize> {
        let mut needed = BTreeSet::from([resource]);
        let mut steps = Vec::new();
        for (index, step) in self.plan.steps.iter().enumerate().rev() {
            if written(step, &self.shaders).iter().any(|id| needed.contains(id)) {
                needed.extend(step.resources());
                steps.push(index);
            }
        }
        steps.reverse();
        steps
    }

    /// Whether a step's workgroups each decide their own values.
    pub fn is_divisible(&self, step: usize) -> bool {
        let program = self.plan.steps[step].programs().pop();
        program.is_some_and(|program| !self.codes[program].has_storage_atomics())
    }

    /// Runs the steps once, since each may decide the size of the next.
    pub fn whole(&self, steps: &[usize], contents: &mut Contents) -> Result<Vec<Stage>> {
        let mut run = Run::new(self, Rounding::Nearest, MAX_WHOLE_EFFORT);
        let stage = |&index: &usize| {
            let stage = match self.plan.steps[index] {
                Step::Copy(Transfer { from, to, extent: Extent::Bytes(bytes) }) => {
                    Stage::Copy { from, to, bytes }
                }
                _ => Stage::Pass(self.pass(index, contents)?),
            };
            run.stage(&stage, contents).map(|()| stage)
        };
        steps.iter().map(stage).collect()
    }

    pub fn pass(&self, step: usize, contents: &Contents) -> Result<Box<Pass>> {
        Pass::new(self.plan, step, &self.shaders, contents, MAX_WHOLE_EFFORT).map(Box::new)
    }
}

pub(super) fn contents_of(plan: &Plan, writes: &[(ResourceId, Bytes)]) -> Contents {
    let mut contents = plan.resources.map(|_| Bytes::default());
    writes.iter().for_each(|(id, bytes)| contents[*id] = bytes.clone());
    contents
}
