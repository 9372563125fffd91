//! Runs as much of a call as some values of one resource need.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use shader_bench_spirv::alu::Alu;
use shader_bench_spirv::graph::{Across, Kind, Update};
use shader_bench_workload::{Bytes, Plan, ResourceId};

use super::exact::is_exact;
use super::locator::Locator;
use super::noise::{Operations, Rounding, is_rounded};
use super::origin::Origin;
use super::pass::{Contents, Pass};
use super::recorder::Watch;
use super::run::{Interpreter, MAX_WHOLE_EFFORT, Run, Stage, contents_of};
use super::stores::{Part, Stores};
use crate::obstacle::{Obstacle, Result};
use crate::passes::written;
use crate::raster::TILE;
use crate::resources::Device;

/// The most that one run may take, in steps of the interpreter.
const MAX_RUN_EFFORT: u64 = 1 << 22;
/// The part of a call that stores at an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    In(Part),
    /// No part does.
    Nowhere,
    /// The pass is too large to search.
    Unknown,
}

enum Extent {
    /// Every step that leads to the resource is run, as one part.
    Whole(Vec<Stage>),
    /// Workgroups of the last pass that writes it are run, on what the device gave before it.
    LastPass(Box<Pass>),
}

/// Traces one resource through one call of one build.
pub struct Tracer<'a> {
    interpreter: Interpreter<'a>,
    resource: ResourceId,
    /// What the resources hold where a run begins.
    contents: Contents,
    extent: Extent,
    locator: OnceLock<Option<Locator>>,
    /// The stores of all workgroups of the last pass, if those are few enough.
    survey: OnceLock<Option<Stores>>,
}

/// The last of the steps. Brings `contents` up to it, with the help of the device.
fn last_pass(
    interpreter: &Interpreter<'_>,
    steps: &[usize],
    contents: &mut Contents,
    device: &mut dyn Device,
) -> Result<Extent> {
    let lack = || Obstacle::Unknown("an output that no step writes".to_owned());
    let (&last, earlier) = steps.split_last().ok_or_else(lack)?;
    let used = interpreter.plan.steps[last].resources();
    let changed = earlier
        .iter()
        .flat_map(|&step| written(&interpreter.plan.steps[step], &interpreter.shaders));
    let stale: BTreeSet<_> = changed.filter(|id| used.contains(id)).collect();
    let stale = Vec::from_iter(stale);
    if !stale.is_empty() {
        let read = device.run(0..last, &stale).map_err(Obstacle::Device)?;
        stale.iter().zip(read).for_each(|(&id, bytes)| contents[id] = Arc::new(bytes));
    }
    interpreter.pass(last, contents).map(Extent::LastPass)
}

impl<'a> Tracer<'a> {
    /// For a call that begins with `writes`. All passes that lead to the resource are traced if
    /// they are short enough, and otherwise the last one. None if none of them ever rounds.
    pub fn of_rounding(
        plan: &'a Plan,
        writes: &[(ResourceId, Bytes)],
        resource: ResourceId,
        device: &mut dyn Device,
    ) -> Result<Option<Self>> {
        let interpreter = Interpreter::new(plan)?;
        let rounds = |kind| match kind {
            Kind::Compute(operation) | Kind::Across(Across::Fold(operation, _)) => {
                is_rounded(operation) || operation.alu == Alu::Nearest
            }
            Kind::Atomic(_, update) => update == Update::With(Alu::FAdd),
            _ => false,
        };
        if !interpreter.codes.iter().any(|code| code.has(rounds)) {
            return Ok(None);
        }
        let mut contents = contents_of(plan, writes);
        let steps = interpreter.steps_to(resource);
        let whole = match steps[..] {
            [] => None,
            [only] if interpreter.is_divisible(only) => None,
            _ => interpreter.whole(&steps, &mut contents.clone()).ok(),
        };
        let extent = match whole {
            Some(stages) => Extent::Whole(stages),
            None => last_pass(&interpreter, &steps, &mut contents, device)?,
        };
        Ok(Some(Self::new(interpreter, resource, contents, extent)))
    }

    /// How the last pass that writes a resource comes to store at an address. None if it does not
    /// store there, or if that cannot be told.
    pub fn origin(
        plan: &'a Plan,
        writes: &[(ResourceId, Bytes)],
        (resource, address): (ResourceId, u64),
        device: &mut dyn Device,
    ) -> Option<Origin> {
        let interpreter = Interpreter::new(plan).ok()?;
        let mut contents = contents_of(plan, writes);
        let steps = interpreter.steps_to(resource);
        let extent = last_pass(&interpreter, &steps, &mut contents, device).ok()?;
        let tracer = Self::new(interpreter, resource, contents, extent);
        let (Extent::LastPass(pass), Location::In(Part(workgroup))) =
            (&tracer.extent, tracer.locate(&[address])[0])
        else {
            return None;
        };
        let mut run = Run::new(&tracer.interpreter, Rounding::Nearest, MAX_RUN_EFFORT);
        run.watch = Some(Watch { resource, address, store: None, values: Some(Vec::new()) });
        run.workgroups(pass, &tracer.contents, [workgroup].into_iter()).ok()?;
        let bits = Stores::of(resource, run.stores).at(address)?.bits;
        Origin::new(run.watch?, bits, &tracer.interpreter.shaders[pass.program], &*pass.grid)
    }

    fn new(
        interpreter: Interpreter<'a>,
        resource: ResourceId,
        contents: Contents,
        extent: Extent,
    ) -> Self {
        let (locator, survey) = Default::default();
        Self { interpreter, resource, contents, extent, locator, survey }
    }

    /// The steps of the interpreter that all runs so far have taken.
    pub fn effort(&self) -> u64 {
        self.interpreter.effort()
    }

    /// Whether a GPU differs from the runs so far in nothing but rounding.
    pub fn is_exact(&self) -> bool {
        is_exact(&self.interpreter)
    }

    /// How many parts may add to one value. A run of one part shows only its own share of that.
    pub fn contributors(&self) -> u64 {
        match &self.extent {
            Extent::LastPass(pass)
                if self.interpreter.codes[pass.program].has_storage_atomics() =>
            {
                pass.workgroup_count()
            }
            _ => 1,
        }
    }

    /// How far one part's share of an integer sum can move, even if no run has shown that. Rounding
    /// may tip each invocation's term by 1.
    pub fn least_step(&self) -> f64 {
        match &self.extent {
            Extent::LastPass(pass) if self.interpreter.codes[pass.program].stores_fixed_point() => {
                let seats = pass.grid.seats([0; 3]);
                f64::from(seats.iter().map(|seat| seat.mask.count_ones()).sum::<u32>()).sqrt()
            }
            _ => 0.0,
        }
    }

    /// What some parts store in the resource.
    pub fn run(&self, parts: &BTreeSet<Part>, rounding: Rounding<'_>) -> Result<Stores> {
        self.finish(&mut Run::new(&self.interpreter, rounding, MAX_RUN_EFFORT), parts)
    }

    /// The same with plain rounding, and the operations that they make.
    pub fn operations(&self, parts: &BTreeSet<Part>) -> Result<(Stores, Operations)> {
        let mut run = Run::new(&self.interpreter, Rounding::Nearest, MAX_WHOLE_EFFORT);
        run.operations = Some(Operations::default());
        Ok((self.finish(&mut run, parts)?, run.operations.unwrap_or_default()))
    }

    fn finish(&self, run: &mut Run<'_>, parts: &BTreeSet<Part>) -> Result<Stores> {
        match &self.extent {
            Extent::Whole(stages) => {
                let mut contents = self.contents.clone();
                stages.iter().try_for_each(|stage| run.stage(stage, &mut contents))?;
            }
            Extent::LastPass(pass) => {
                run.workgroups(pass, &self.contents, parts.iter().map(|part| part.0))?;
            }
        }
        Ok(Stores::of(self.resource, std::mem::take(&mut run.stores)))
    }

    /// The part that stores at each of the addresses.
    pub fn locate(&self, addresses: &[u64]) -> Vec<Location> {
        let Extent::LastPass(pass) = &self.extent else {
            return vec![Location::In(Part(0)); addresses.len()];
        };
        let sides = pass.grid.workgroups();
        let target = pass.targets.iter().flatten().find(|target| target.resource == self.resource);
        let predicted = LazyCell::new(|| self.predicted(pass, addresses));
        let location = |&address: &u64| {
            if let Some([x, y]) = target.and_then(|target| target.pixel(address)) {
                return Location::In(Part(y / TILE * sides[0] + x / TILE));
            }
            let store = predicted.as_ref().and_then(|stores| stores.at(address));
            match store.map(Some).or_else(|| Some(self.survey(pass)?.at(address))) {
                Some(Some(store)) => Location::In(store.part),
                Some(None) => Location::Nowhere,
                None => Location::Unknown,
            }
        };
        addresses.iter().map(location).collect()
    }

    /// The stores of the workgroups that are likely to store at the addresses.
    fn predicted(&self, pass: &Pass, addresses: &[u64]) -> Option<Stores> {
        if pass.workgroup_count() == 0 {
            return None;
        }
        let sides = pass.grid.workgroups();
        // Any workgroup may add to a sum.
        if self.contributors() > 1 {
            return self
                .run(&BTreeSet::from_iter(Locator::examples(sides)), Rounding::Nearest)
                .ok();
        }
        let locator = self.locator.get_or_init(|| {
            let examples = BTreeSet::from_iter(Locator::examples(sides));
            Some(Locator::new(sides, &self.run(&examples, Rounding::Nearest).ok()?))
        });
        let locator = locator.as_ref()?;
        let parts = addresses.iter().flat_map(|&address| locator.predict(address)).collect();
        self.run(&parts, Rounding::Nearest).ok()
    }

    fn survey(&self, pass: &Pass) -> Option<&Stores> {
        let survey = || {
            let mut run = Run::new(&self.interpreter, Rounding::Nearest, MAX_WHOLE_EFFORT);
            run.workgroups(pass, &self.contents, 0..pass.workgroup_count()).ok()?;
            Some(Stores::of(self.resource, run.stores))
        };
        self.survey.get_or_init(survey).as_ref()
    }
}
