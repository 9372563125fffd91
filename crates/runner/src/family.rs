//! Checks a family's cases, and samples them in rounds, each until it has had enough.

use std::time::Instant;

use shader_bench_check::Memory;
use shader_bench_workload::{CasePlan, NoVerdict};

use crate::case_sampler::{CaseSampler, Entered, Traits};
use crate::gpu::arena::Arena;
use crate::gpu::check_host::CheckHost;
use crate::gpu::devices::Context;
use crate::gpu::executor::GpuExecutor;
use crate::gpu::limits::free_host_bytes;
use crate::job::{Family, Phase};
use crate::peers::Peers;
use crate::prepare::Prepared;
use crate::race::MOST_IN_A_HEAT;
use crate::reset::Reset;
use crate::{fallback, schedule};

/// About how much host memory a case takes while it is sampled.
pub(crate) fn host_bytes(case: &CasePlan, context: &Context<'_>) -> u64 {
    case.builds.iter().flatten().map(|plan| context.gpus()[0].host_bytes(plan)).max().unwrap_or(0)
}

pub(crate) fn run(family: &Family, context: &mut Context<'_>) {
    let mut peers = family.is_cross_checked.then(|| Peers::new(family.compares_input_shapes));
    for witness in &family.witnesses {
        peers
            .iter_mut()
            .for_each(|peers| Prepared::witness(&witness.case, witness.is_trusted, peers, context));
    }
    // All members' data is alive at once, so a group that would crowd the host is sampled in parts.
    // The points of a sweep are ranked by a race, so each is sampled by itself.
    let room = free_host_bytes() / 2;
    let reset = Reset::of_cases(&family.cases);
    let (mut members, mut held) = (Vec::new(), 0u64);
    for case in &family.cases {
        let needed = host_bytes(case, context);
        held = held.saturating_add(needed);
        if held > room || members.len() == MOST_IN_A_HEAT || case.is_sweep() {
            sample(std::mem::take(&mut members), context);
            held = needed;
        }
        let prepared = fallback::prepare(case, &reset, peers.as_mut(), context);
        if prepared.is_timed(context.settings) {
            members.push(prepared);
        } else {
            let entries = prepared.entries(None, context);
            context.observer.finished(entries);
        }
    }
    context.last_draws = None;
    sample(members, context);
}

struct Member<'a> {
    prepared: Prepared<'a>,
    sampler: Option<CaseSampler>,
}

fn sample(members: Vec<Prepared<'_>>, context: &mut Context<'_>) {
    let (Some(first), count) = (members.first(), members.len()) else { return };
    let sampled_with = (count > 1).then(|| format!("{} and {} more", first.case.id, count - 1));
    // A worker that shares the GPU waits here for its turn, which must count as no case's time.
    context.announce(&first.case.id, None, Phase::Timing);
    let start = Instant::now();
    let plans: Vec<_> =
        members.iter().flat_map(Prepared::running).map(|it| it.plan().clone()).collect();
    let mut arenas = context.arenas(&plans, members.iter().all(Prepared::is_light));
    let share = start.elapsed() / count as u32;
    let mut members: Vec<_> =
        members.into_iter().map(|prepared| Some(Member { prepared, sampler: None })).collect();

    for round in 0.. {
        for index in schedule::rotation(round, count) {
            let Some(member) = &mut members[index] else { continue };
            let start = Instant::now();
            let is_finished = member.advance(&mut arenas, context);
            member.prepared.elapsed += start.elapsed();
            if let Some(Member { mut prepared, sampler }) = members[index].take_if(|_| is_finished)
            {
                prepared.elapsed += share;
                let entries = prepared
                    .entries(sampler.as_ref().map(|it| (it, sampled_with.as_deref())), context);
                context.observer.finished(entries);
            }
        }
        if members.iter().all(Option::is_none) {
            break;
        }
    }
}

impl Member<'_> {
    /// One round of one case. Returns whether the case is finished. If a build fails, the others
    /// begin anew without it.
    fn advance(&mut self, arenas: &mut [Arena; 2], context: &mut Context<'_>) -> bool {
        match self.block(arenas, context) {
            Ok(false) => false,
            Ok(true) => {
                self.conclude(arenas, context);
                true
            }
            Err(fault) => {
                self.prepared.fail(fault);
                self.sampler = None;
                !self.prepared.is_timed(context.settings)
            }
        }
    }

    fn block(
        &mut self,
        arenas: &mut [Arena; 2],
        context: &mut Context<'_>,
    ) -> Result<bool, NoVerdict> {
        let (case, settings, mut rng) = (&self.prepared.case, context.settings, context.fork_rng());
        let contestants = self.prepared.contestants.iter().map(Option::as_ref).collect();
        let mut executor = GpuExecutor { context, arenas, contestants, phase: Phase::Timing };
        let sampler = match &mut self.sampler {
            Some(sampler) => sampler,
            None => {
                let traits = Traits {
                    kind: case.kind,
                    is_sweep: case.is_sweep(),
                    has_family: case.family.is_some(),
                    resets: !self.prepared.reset.is_empty(),
                };
                let running = self.prepared.running();
                let entered = running.map(|it| Entered {
                    build: it.build,
                    contestant: it.build,
                    plan: it.plan().clone(),
                });
                let sampler = CaseSampler::new(&mut executor, traits, entered.collect(), settings)?;
                let gpu = &executor.context.gpus()[executor.arenas[0].device];
                let launch_ns = self.prepared.running().next().and_then(|it| gpu.launch_ns(it));
                self.prepared.launch_ns = launch_ns;
                self.sampler.insert(sampler)
            }
        };
        sampler.block(&mut executor, settings, &mut rng)
    }

    /// Checks each build again, on the device that it was not first checked on, and takes the probes.
    fn conclude(&mut self, arenas: &mut [Arena; 2], context: &mut Context<'_>) {
        let (prepared, calls) =
            (&mut self.prepared, self.sampler.as_ref().map_or(1, CaseSampler::calls));
        let builds: Vec<_> = prepared.running().map(|contestant| contestant.build).collect();
        for build in builds {
            let Some(checker) = prepared.checker.as_mut().filter(|_| prepared.faults[0].is_none())
            else {
                return;
            };
            let host = CheckHost::new(
                context,
                &prepared.contestants,
                &mut prepared.measured,
                Phase::LastCheck,
            );
            let mut host = host.in_arenas(arenas, calls);
            let checked = checker
                .check_in_sequence(build, Memory::Timed, &mut host)
                .and_then(|()| host.probe(build));
            checked.unwrap_or_else(|fault| prepared.fail(fault));
        }
    }
}
