//! The runner's requests.

use std::cell::RefCell;
use std::collections::HashMap;
use std::time::Duration;

use shader_bench_record::Counts;
use shader_bench_runner::{
    Backend, Capabilities, CheckedCall, ContestantId, ContestantSpec, Returned, Venue, Visit,
    VisitFault, Visited,
};
use shader_bench_workload::{Cause, Extent, NoVerdict, PerResource, Plan, Step, Transfer};

use crate::clock::Clock;

struct Contestant {
    spec: ContestantSpec,
    /// For each resource, as the last checked call left it.
    memory: PerResource<Vec<u8>>,
}

pub struct Simulated {
    /// The true time of the passes of a plan.
    time_ns: Box<dyn Fn(&Plan) -> f64>,
    clock: RefCell<Clock>,
    contestants: RefCell<HashMap<ContestantId, Contestant>>,
    in_arena: RefCell<Vec<ContestantId>>,
}

impl Simulated {
    pub fn new(clock: Clock, time_ns: impl Fn(&Plan) -> f64 + 'static) -> Self {
        Self {
            time_ns: Box::new(time_ns),
            clock: RefCell::new(clock),
            contestants: RefCell::default(),
            in_arena: RefCell::default(),
        }
    }

    /// Of all visits so far.
    pub fn elapsed(&self) -> Duration {
        self.clock.borrow().elapsed
    }
}

impl Backend for Simulated {
    fn capabilities(&self) -> Capabilities {
        Capabilities { timer_step_ns: Some(32.0), spare_cores: 2, ..Capabilities::default() }
    }

    fn admit(&self, plan: &Plan) -> Result<Option<String>, NoVerdict> {
        match plan.programs.first() {
            Some(program) => {
                let lack = format!("{} is a shader, and only copies run here", program.label);
                Err(NoVerdict::new(Cause::NotOnRuntime, lack))
            }
            None => Ok(None),
        }
    }

    fn compile(&self, id: ContestantId, spec: ContestantSpec) -> Result<(), NoVerdict> {
        self.contestants
            .borrow_mut()
            .insert(id, Contestant { spec, memory: PerResource::default() });
        Ok(())
    }

    fn call(&self, id: ContestantId, call: &CheckedCall<'_>) -> Result<Returned, NoVerdict> {
        let mut contestants = self.contestants.borrow_mut();
        let Contestant { spec, memory } = contestants.get_mut(&id).expect("it was compiled");
        if call.venue != Venue::Kept {
            let sizes = spec.plan.resources.iter().map(|resource| resource.shape.bytes());
            *memory = sizes.map(|bytes| vec![0; bytes as usize]).collect();
        }
        for (id, bytes) in call.writes {
            memory[*id].copy_from_slice(bytes);
        }
        for (id, range) in call.wipes {
            memory[*id][range.start as usize..range.end as usize].fill(0);
        }
        let calls = if let Venue::Arena { calls, .. } = call.venue { calls } else { 1 };
        for step in (0..calls).flat_map(|_| &spec.plan.steps[call.steps.clone()]) {
            if let Step::Copy(Transfer { from: Some(from), to, extent: Extent::Bytes(bytes) }) =
                *step
            {
                let copied =
                    memory[from.resource][from.offset as usize..][..bytes as usize].to_vec();
                memory[to.resource][to.offset as usize..][..bytes as usize]
                    .copy_from_slice(&copied);
            }
        }
        let contents = call.reads.iter().map(|&id| memory[id].clone()).collect();
        Ok(Returned { contents, first_call: None })
    }

    fn end_check(&self, id: ContestantId) {
        self.contestants.borrow_mut().get_mut(&id).expect("it was compiled").memory =
            PerResource::default();
    }

    fn release(&self, id: ContestantId) {
        self.contestants.borrow_mut().remove(&id);
    }

    fn open_arena(&self, contestants: &[(ContestantId, Option<Counts>)]) {
        self.in_arena.replace(contestants.iter().map(|(id, _)| *id).collect());
    }

    fn close_arena(&self) {
        self.in_arena.take();
    }

    fn most_calls(&self, _: ContestantId, _: usize) -> u32 {
        1000
    }

    fn visit(
        &self,
        visit: &Visit,
        announce: &mut dyn FnMut(Option<ContestantId>),
    ) -> Result<Visited, VisitFault> {
        announce(None);
        let contestants = self.contestants.borrow();
        let in_arena = self.in_arena.borrow();
        let time_ns = |id: &ContestantId| (*id, (self.time_ns)(&contestants[id].spec.plan));
        Ok(self.clock.borrow_mut().visit(visit, &in_arena.iter().map(time_ns).collect()))
    }

    fn free_host_bytes(&self) -> u64 {
        u64::MAX
    }
}
