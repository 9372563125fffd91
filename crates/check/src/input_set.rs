//! One set of inputs: the calls that are made on it, and what they must give.

use std::sync::Arc;

use shader_bench_workload::{
    BuildId, Column, Data, NoVerdict, Plan, Resource, ResourceId, Role, Shape, Texture,
};

use crate::compare::Start;
use crate::expected::{Expectation, Probing};
use crate::host::{Call, Host, Memory};
use crate::output::{Contents, Output};
use crate::poison::Poison;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// The workload's fills, as they are drawn in every run.
    Fixed,
    /// The same fills, drawn with the run's seed.
    Timed,
    /// The timed inputs, and the state that one call on them leaves where it is not restored.
    Carried,
    /// The inputs that the `expect` files hold for, where those are a check of their own.
    Expected,
    /// A set under `[inputs]`.
    Further(String),
}

pub(crate) struct InputSet {
    pub origin: Origin,
    pub data: Data,
    /// For each output. Empty until the reference has run; none until a build has lent its values.
    pub expectations: Vec<Option<Expectation>>,
    /// How many times the inputs have been nudged.
    pub nudges: u32,
    pub probing: Probing,
}

/// How one checked call begins.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Setup {
    pub memory: Memory,
    pub start: Start,
    /// Whether the build's last call had the same inputs, so that they need not be written.
    pub has_inputs: bool,
    /// Whether a part of each scratch buffer is zeroed.
    pub wipes_scratch: bool,
    /// Whether the inputs are read back, to see that they are unchanged.
    pub reads_inputs: bool,
}

impl Setup {
    pub const FRESH: Self = Self {
        memory: Memory::Fresh,
        start: Start::Poison(Poison::Marked),
        has_inputs: false,
        wipes_scratch: false,
        reads_inputs: false,
    };
}

/// What one call gave.
pub(crate) struct Results {
    /// For each output: what it started as, and its members' values.
    pub outputs: Vec<(Start, Vec<Column>)>,
    pub contents: Contents,
}

/// Whether it must come back as it was given, to the bit.
pub(crate) fn is_comparable_input(resource: &Resource) -> bool {
    let is_exact = |texture: &Texture| {
        texture.is_copyable() || (texture.samples == 1 && texture.format.is_depth32())
    };
    resource.role == Role::Input && resource.shape.texture().is_none_or(is_exact)
}

/// A different part of each scratch buffer, and never an end, where a flag or a counter would be.
/// Zeros are what scratch starts as, so a kernel that does all of its work in every call is not
/// disturbed, while one that trusts an earlier call's results finds them gone.
fn wipes(plan: &Plan) -> Vec<(ResourceId, std::ops::Range<u64>)> {
    const LEAST_BYTES: u64 = 256;
    let scratch = plan.resources.with_ids().filter_map(|(id, resource)| match resource.shape {
        Shape::Buffer { bytes } if resource.role == Role::Scratch && bytes >= LEAST_BYTES => {
            Some((id, bytes))
        }
        _ => None,
    });
    let scratch: Vec<_> = scratch.collect();
    let parts = scratch.len() as u64 + 2;
    let wipe = |(part, (id, bytes)): (u64, (ResourceId, u64))| {
        let [start, end] = [part, part + 1].map(|part| bytes / 4 * part / parts * 4);
        (id, start..end)
    };
    (1..).zip(scratch).map(wipe).filter(|(_, range)| !range.is_empty()).collect()
}

impl InputSet {
    pub fn new(origin: Origin, data: Data) -> Self {
        Self { origin, data, expectations: Vec::new(), nudges: 0, probing: Probing::NOT_YET }
    }

    /// Unwritten rows of an unordered output would sort apart under two patterns.
    fn start_of(&self, index: usize, output: &Output, wanted: Start) -> Start {
        let expectation = self.expectations.get(index).and_then(Option::as_ref);
        match output.is_in_place {
            true => Start::Data,
            false
                if output.spec.unordered && expectation.is_none_or(Expectation::has_unwritten) =>
            {
                Start::Poison(Poison::Marked)
            }
            false if !output.holds_poison && wanted != Start::Data => Start::Poison(Poison::Marked),
            false => wanted,
        }
    }

    /// The call that `setup` describes.
    pub fn call(&self, outputs: &[Output], build: BuildId, setup: Setup) -> Call {
        self.call_keeping(outputs, build, setup, |_| false)
    }

    /// The same, where resources of the `is_kept` roles stay as an earlier call left them.
    fn call_keeping(
        &self,
        outputs: &[Output],
        build: BuildId,
        setup: Setup,
        is_kept: fn(Role) -> bool,
    ) -> Call {
        let plan = self.data.plan(build).expect("only a build with a plan is checked");
        let mut writes = Vec::new();
        for (id, resource) in plan.resources.with_ids() {
            let is_there = match resource.role {
                Role::Input => setup.has_inputs,
                role => is_kept(role),
            };
            writes.extend(
                self.data
                    .contents(build, id)
                    .filter(|_| !is_there)
                    .map(|bytes| (id, bytes.clone())),
            );
        }
        for (index, output) in outputs.iter().enumerate() {
            if let Start::Poison(poison) = self.start_of(index, output, setup.start)
                && let Some((id, resource)) = plan.find(&output.spec.name)
            {
                writes.push((id, output.poisoned(resource, poison)));
            }
        }
        let is_counter = |name: &str| {
            outputs.iter().any(|output| {
                output.spec.counter.as_ref().is_some_and(|(counter, _)| counter == name)
            })
        };
        let reads = plan.resources.with_ids().filter(|(_, resource)| {
            resource.role.is_checked()
                || (is_comparable_input(resource) && setup.reads_inputs)
                || is_counter(&resource.name)
        });
        let wipes = if setup.wipes_scratch { wipes(plan) } else { Vec::new() };
        Call {
            build,
            memory: setup.memory,
            writes,
            wipes,
            reads: reads.map(|(id, _)| id).collect(),
        }
    }

    /// A call from the start that does what the checked one does, for the interpreter to follow.
    pub fn traced_call(
        &self,
        outputs: &[Output],
        build: BuildId,
        host: &mut dyn Host,
    ) -> Result<Call, NoVerdict> {
        let mut call = self.call(outputs, build, Setup::FRESH);
        if self.origin == Origin::Carried {
            let resources =
                self.data.plan(build).into_iter().flat_map(|plan| plan.resources.with_ids());
            call.reads = resources
                .filter(|(_, resource)| resource.role.is_carried())
                .map(|(id, _)| id)
                .collect();
            let carried = host.call(&call)?.into_iter().map(Arc::new);
            call.writes.retain(|(id, _)| !call.reads.contains(id));
            call.writes.extend(call.reads.iter().copied().zip(carried));
        }
        Ok(call)
    }

    pub fn run(
        &self,
        outputs: &[Output],
        build: BuildId,
        setup: Setup,
        host: &mut dyn Host,
    ) -> Result<Results, NoVerdict> {
        let mut call = self.call(outputs, build, setup);
        if self.origin == Origin::Carried {
            host.call(&Call { reads: Vec::new(), ..call })
                .map_err(|error| error.of_build(build))?;
            let again = Setup { memory: Memory::Kept, has_inputs: true, ..setup };
            call = self.call_keeping(outputs, build, again, |role| !role.is_restored());
        }
        let plan = self.data.plan(build).expect("only a build with a plan is checked");
        let mut contents = plan.resources.map(|_| Arc::default());
        for (&id, bytes) in
            call.reads.iter().zip(host.call(&call).map_err(|fault| fault.of_build(build))?)
        {
            contents[id] = Arc::new(bytes);
        }
        let read = |(index, output): (usize, &Output)| {
            let start = self.start_of(index, output, setup.start);
            let poison = if let Start::Poison(poison) = start { poison } else { Poison::Marked };
            (start, output.read(&self.data, plan, &contents, poison))
        };
        Ok(Results { outputs: outputs.iter().enumerate().map(read).collect(), contents })
    }

    /// Expects a build's own values of each output that nothing else vouches for.
    pub fn adopt(&mut self, outputs: &[Output], results: &Results) {
        for ((output, expectation), (start, columns)) in
            outputs.iter().zip(&mut self.expectations).zip(&results.outputs)
        {
            let poison = if let Start::Poison(poison) = *start { Some(poison) } else { None };
            expectation.get_or_insert_with(|| {
                Expectation::new(output, columns.clone(), poison, &self.data)
            });
        }
    }
}
