//! Checks a family's cases, and samples them in rounds, each until it has had enough.

use std::time::Instant;

use shader_bench_check::Memory;
use shader_bench_workload::{BuildId, NoVerdict};

use crate::case_sampler::{CaseSampler, Traits};
use crate::check_host::CheckHost;
use crate::context::Context;
use crate::executor::Executor;
use crate::job::{Family, Phase};
use crate::peers::Peers;
use crate::prepare::Prepared;
use crate::race::MOST_IN_A_HEAT;
use crate::reset::Reset;
use crate::{fallback, next_case, schedule, without_checks};

const MOST_BYTES_IN_A_BATCH: u64 = 512 << 20;

/// All are checked before any is sampled, as far as their data allows. `next` is the next job's.
pub(crate) fn run(families: &[Family], next: Option<&Family>, context: &mut Context<'_>) {
    let mut checked = Vec::new();
    let mut held = 0;
    for (position, family) in families.iter().enumerate() {
        checked.push(check(family, families.get(position + 1).or(next), context));
        held +=
            context.host_bytes(family.cases.iter().flat_map(|case| case.builds.iter().flatten()));
        if held > MOST_BYTES_IN_A_BATCH || position + 1 == families.len() {
            checked.drain(..).for_each(|members| sample(members, context));
            held = 0;
        }
    }
}

/// Gives the members that are still to be sampled.
fn check<'a>(
    family: &'a Family,
    next: Option<&Family>,
    context: &mut Context<'_>,
) -> Vec<Prepared<'a>> {
    let mut peers = family.is_cross_checked.then(|| Peers::new(family.compares_input_shapes));
    for witness in &family.witnesses {
        peers
            .iter_mut()
            .for_each(|peers| Prepared::witness(&witness.case, witness.is_trusted, peers, context));
    }
    // All members' data is alive at once, so a group that would crowd the host is sampled in parts.
    // The points of a sweep are ranked by a race, so each is sampled by itself.
    let room = context.backend.free_host_bytes() / 2;
    let reset = Reset::of_cases(&family.cases);
    let mut members = Vec::new();
    let mut held = 0u64;
    let mut later_cases =
        family.cases.iter().chain(next.and_then(|next| next.cases.first())).skip(1);
    for case in &family.cases {
        let needed = context.host_bytes(case.builds.iter().flatten());
        held = held.saturating_add(needed);
        if held > room || members.len() == MOST_IN_A_HEAT || case.is_sweep() {
            sample(std::mem::take(&mut members), context);
            held = needed;
        }
        let prepared = next_case::prepare_beside(later_cases.next(), context, |context| {
            fallback::prepare(case, &reset, peers.as_mut(), context)
        });
        if prepared.is_timed(context.settings) {
            members.push(prepared);
        } else {
            let entries = prepared.entries(None, context);
            context.observer.finished(entries);
        }
    }
    context.last_draws = None;
    members
}

struct Member<'a> {
    prepared: Prepared<'a>,
    sampler: Option<CaseSampler>,
    launch_ns: Option<f64>,
}

fn sample(members: Vec<Prepared<'_>>, context: &mut Context<'_>) {
    let (Some(first), count) = (members.first(), members.len()) else { return };
    let sampled_with = (count > 1).then(|| format!("{} and {} more", first.case.id, count - 1));
    // A worker that shares the GPU waits here for its turn, which must count as no case's time.
    context.announce(&first.case.id, None, Phase::Timing);
    let start = Instant::now();
    context.backend.open_arena(&Vec::from_iter(members.iter().flat_map(Prepared::counts)));
    let share = start.elapsed() / count as u32;
    let mut members: Vec<_> = members
        .into_iter()
        .map(|prepared| Some(Member { prepared, sampler: None, launch_ns: None }))
        .collect();

    let mut timed_again = Vec::new();
    for round in 0.. {
        for index in schedule::rotation(round, count) {
            let Some(member) = &mut members[index] else { continue };
            let start = Instant::now();
            let is_finished = member.advance(context);
            member.prepared.elapsed += start.elapsed();
            if let Some(Member { mut prepared, sampler, launch_ns }) =
                members[index].take_if(|_| is_finished)
            {
                prepared.elapsed += share;
                prepared.launch_ns = launch_ns;
                let entries = prepared.entries(
                    sampler.as_ref().map(|sampler| (sampler, sampled_with.as_deref())),
                    context,
                );
                match without_checks::is_wanted(&prepared, context.settings) {
                    true => timed_again.push((prepared, entries)),
                    false => context.observer.finished(entries),
                }
            }
        }
        if members.iter().all(Option::is_none) {
            break;
        }
    }
    context.backend.close_arena();
    for (prepared, mut entries) in timed_again {
        without_checks::add_to(&mut entries, prepared, context);
        context.observer.finished(entries);
    }
}

impl Member<'_> {
    /// One round of one case. Returns whether the case is finished. If a build fails, the others
    /// begin anew without it.
    fn advance(&mut self, context: &mut Context<'_>) -> bool {
        match self.block(context) {
            Ok(false) => false,
            Ok(true) => {
                self.conclude(context);
                true
            }
            Err(fault) => {
                self.prepared.fail(fault);
                self.sampler = None;
                !self.prepared.is_timed(context.settings)
            }
        }
    }

    fn block(&mut self, context: &mut Context<'_>) -> Result<bool, NoVerdict> {
        let case = &self.prepared.case;
        let mut rng = context.fork_rng();
        let contestants = self.prepared.running().collect();
        let mut executor = Executor { context, contestants, phase: Phase::Timing };
        let sampler = match &mut self.sampler {
            Some(sampler) => sampler,
            None => {
                let traits = Traits::of(
                    case,
                    &self.prepared.reset,
                    executor.context.settings.fail_if_slower,
                );
                let sampler = CaseSampler::new(&mut executor, traits)?;
                self.launch_ns = executor.context.backend.launch_ns(executor.contestants[0].id);
                self.sampler.insert(sampler)
            }
        };
        sampler.block(&mut executor, &mut rng)
    }

    /// Checks each build again, on the device that it was not first checked on, and takes its
    /// probes and its trace.
    fn conclude(&mut self, context: &mut Context<'_>) {
        let prepared = &mut self.prepared;
        let calls = self.sampler.as_ref().map_or(1, CaseSampler::calls);
        let builds: Vec<_> = prepared.running().map(|contestant| contestant.build).collect();
        for build in builds {
            let is_baseline_right = prepared.fault(BuildId::BASELINE).is_none();
            let Some(checker) = prepared.checker.as_mut().filter(|_| is_baseline_right) else {
                return;
            };
            let host = CheckHost::new(context, &mut prepared.builds, Phase::LastCheck);
            let mut host = host.after_batches_of(calls);
            let checked = checker
                .check_in_sequence(build, Memory::Timed, &mut host)
                .and_then(|()| host.probe(build))
                .and_then(|()| host.trace(build));
            checked.unwrap_or_else(|fault| prepared.fail(fault));
        }
    }
}
