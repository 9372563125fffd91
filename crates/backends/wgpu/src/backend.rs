//! The runner's requests, and what is kept between them.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use rayon::prelude::*;
use shader_bench_record::{Counts, Metric, Series, Span};
use shader_bench_runner::{
    Backend, Capabilities, CheckedCall, ContestantId, ContestantSpec, DeviceId, Machine, PerDevice,
    Returned, Visit, VisitFault, Visited,
};
use shader_bench_workload::{Cause, NoVerdict, Plan};

use crate::adapter::{self, OpenError};
use crate::arena::Arena;
use crate::call::Caller;
use crate::checked_call::Checks;
use crate::clock_boost::ClockBoost;
use crate::contestant::Contestant;
use crate::devices::{DevicePair, Devices, GpuId};
use crate::remote::Remote;
use crate::trace;
use crate::unthreaded::{self, ThreadSetting};
use crate::visit::{self, Visitor};

/// llvmpipe ends all loops of an invocation after this many turns.
const LLVMPIPE_TURNS: u32 = 65_535;

struct Entry {
    contestant: Contestant,
    checks: Checks,
}

#[derive(Default)]
struct State {
    entries: HashMap<ContestantId, Entry>,
    arenas: Option<PerDevice<Arena>>,
}

/// A lost device or a driver's crash ends the process, and an endless kernel blocks it. So this
/// belongs in a worker process that something else supervises.
pub struct WgpuBackend {
    state: RefCell<State>,
    devices: Devices,
    capabilities: Capabilities,
    boost: ClockBoost,
}

impl WgpuBackend {
    /// Opens the best adapter whose name contains `name`. Without `threads`, lavapipe keeps its
    /// threads for every case.
    pub fn open(
        name: Option<&str>,
        threads: Option<&ThreadSetting>,
    ) -> Result<(Self, Machine), OpenError> {
        Ok(Self::on(Devices::open(name, threads)?))
    }

    /// The same on an adapter whose devices are `remote`'s.
    pub fn open_remote(
        adapter: &wgpu::Adapter,
        remote: Arc<dyn Remote>,
    ) -> Result<(Self, Machine), OpenError> {
        Ok(Self::on(Devices::open_remote(adapter, &remote)?))
    }

    fn on(devices: Devices) -> (Self, Machine) {
        let boost = ClockBoost::new(devices.first().adapter.clone());
        let machine = devices.probe();
        let info = devices.first().device.adapter_info();
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let capabilities = Capabilities {
            spare_cores: if machine.software_renderer { 0 } else { cores / 2 },
            is_software: machine.software_renderer,
            timer_step_ns: machine.timer.as_ref().ok().map(|timer| timer.step_ns),
            has_wide_subgroups: info.subgroup_max_size > 32,
            is_remote: devices.first().remote.is_some(),
            most_loop_turns: adapter::is_llvmpipe(&info).then_some(LLVMPIPE_TURNS),
        };
        (Self { state: RefCell::default(), devices, capabilities, boost }, machine)
    }

    /// Says how long ago any process last raised the GPU's clocks, so that not each of them does.
    pub fn clocks_were_raised(&self, age: Duration) {
        self.boost.count_from(age);
    }
}

const IS_COMPILED: &str = "the runner names only contestants that it had compiled";

impl Backend for WgpuBackend {
    fn capabilities(&self) -> Capabilities {
        self.capabilities
    }

    fn admit(&self, plan: &Plan) -> Result<Option<String>, NoVerdict> {
        let gpu = self.devices.first();
        gpu.admit_to_runtime(plan)?;
        gpu.admit(plan).map_err(|lack| NoVerdict::new(Cause::PastLimit, lack))?;
        Ok(gpu.subgroup_note(plan))
    }

    fn compile(&self, id: ContestantId, spec: ContestantSpec) -> Result<(), NoVerdict> {
        let contestant = Contestant::new(&self.devices, spec)?;
        self.state.borrow_mut().entries.insert(id, Entry { contestant, checks: Checks::default() });
        Ok(())
    }

    fn make_pipelines(&self, contestants: &[(ContestantId, DeviceId)]) {
        if self.capabilities.is_remote {
            return;
        }
        let entries = &mut self.state.borrow_mut().entries;
        let job = |&(id, device): &(ContestantId, DeviceId)| {
            let gpu = GpuId::usual(device);
            (&entries[&id].contestant.compiled[&gpu], &self.devices[gpu].device)
        };
        let jobs = Vec::from_iter(contestants.iter().map(job));
        let times: Vec<_> =
            jobs.par_iter().map(|(compiled, device)| compiled.make_pipelines(device)).collect();
        // A device does not say whose pipeline it refused, so each is then made again in its turn.
        if self.devices.iter().filter(|(_, gpu)| gpu.validated().is_err()).count() > 0 {
            return jobs.iter().for_each(|(compiled, _)| compiled.forget_pipelines());
        }
        for ((id, _), time) in contestants.iter().zip(times) {
            entries.get_mut(id).expect(IS_COMPILED).contestant.compile_time += time;
        }
    }

    fn call(&self, id: ContestantId, call: &CheckedCall<'_>) -> Result<Returned, NoVerdict> {
        let State { entries, arenas } = &mut *self.state.borrow_mut();
        let Entry { contestant, checks } = entries.get_mut(&id).expect(IS_COMPILED);
        checks.call(&self.devices, arenas.as_mut(), contestant, call)
    }

    fn end_check(&self, id: ContestantId) {
        self.state.borrow_mut().entries.get_mut(&id).expect(IS_COMPILED).checks.free();
    }

    fn release(&self, id: ContestantId) {
        self.state.borrow_mut().entries.remove(&id);
    }

    fn open_arena(&self, contestants: &[(ContestantId, Option<Counts>)]) {
        self.close_arena();
        let state = &mut *self.state.borrow_mut();
        let plan = |(id, _): &(ContestantId, _)| state.entries[id].contestant.spec.plan.clone();
        let plans: Vec<_> = contestants.iter().map(plan).collect();
        let are_light =
            contestants.iter().all(|(_, counts)| counts.as_ref().is_some_and(unthreaded::is_light));
        let pair = match are_light && self.devices.has(DevicePair::Unthreaded) {
            true => DevicePair::Unthreaded,
            false => DevicePair::Usual,
        };
        let arena = |device| {
            let id = GpuId { pair, device };
            Arena::new(&self.devices[id], id, &plans)
        };
        state.arenas = Some(PerDevice::from_fn(arena));
    }

    fn close_arena(&self) {
        self.state.borrow_mut().arenas = None;
    }

    fn most_calls(&self, id: ContestantId, batches: usize) -> u32 {
        let state = self.state.borrow();
        visit::most_calls(
            &state.entries[&id].contestant.spec,
            batches,
            self.devices.first().platform,
        )
    }

    fn visit(
        &self,
        visit: &Visit,
        announce: &mut dyn FnMut(Option<ContestantId>),
    ) -> Result<Visited, VisitFault> {
        self.boost.renew();
        let State { entries, arenas } = &mut *self.state.borrow_mut();
        let arena = &mut arenas.as_mut().expect("a visit needs an open arena")[visit.device];
        let contestant = |id: ContestantId| &entries[&id].contestant;
        Visitor { gpu: &self.devices[arena.gpu], arena, contestant: &contestant, announce }
            .run(visit)
    }

    fn launch_ns(&self, id: ContestantId) -> Option<f64> {
        let state = self.state.borrow();
        let gpu = &self.devices[state.arenas.as_ref()?[DeviceId::First].gpu];
        gpu.launch_ns(&state.entries[&id].contestant.spec)
    }

    fn trace(&self, id: ContestantId, device: DeviceId) -> Result<Vec<Span>, NoVerdict> {
        let State { entries, arenas } = &mut *self.state.borrow_mut();
        let Contestant { spec, compiled, .. } = &entries[&id].contestant;
        let is_one_timed_step = spec.plan.steps.len() == 1
            && spec.mode.kind.metric() == Metric::GpuNs
            && self.capabilities.timer_step_ns.is_some();
        if is_one_timed_step {
            return Ok(Vec::new());
        }
        let arena = &mut arenas.as_mut().expect("a trace needs an open arena")[device];
        let gpu = &self.devices[arena.gpu];
        let bound = compiled[&arena.gpu].bind(gpu, arena.places(&spec.plan))?;
        trace::warm_call(&mut Caller { gpu, arena, spec, bound: &bound })
    }

    fn time_steps(
        &self,
        id: ContestantId,
        device: DeviceId,
        ranges: &[Range<usize>],
    ) -> Result<Vec<Option<f64>>, NoVerdict> {
        let State { entries, arenas } = &mut *self.state.borrow_mut();
        let Contestant { spec, compiled, .. } = &entries[&id].contestant;
        let arena = &mut arenas.as_mut().expect("timing needs an open arena")[device];
        let gpu = &self.devices[arena.gpu];
        let bound = compiled[&arena.gpu].bind(gpu, arena.places(&spec.plan))?;
        trace::step_times(&mut Caller { gpu, arena, spec, bound: &bound }, ranges)
    }

    fn probes(&self, id: ContestantId) -> Result<Vec<(String, Series)>, NoVerdict> {
        let State { entries, arenas } = &mut *self.state.borrow_mut();
        let Entry { contestant, checks } = &entries[&id];
        match arenas {
            Some(arenas) => checks.probes(&self.devices, arenas, &contestant.spec),
            None => Ok(Vec::new()),
        }
    }
}
