//! One version of an application, replayed and held against its own capture.

use std::sync::Arc;

use shader_bench_record::{self as record, Count, Finding, Measured};
use shader_bench_workload::{
    Application, BuildId, Captured, Cause, Effort, NoVerdict, Replay, ResourceId, TimedPart,
};

use super::groups::Group;
use super::passes::{self, Described};
use super::replay::{self, Counted, Player};
use super::results::Observed;
use crate::backend::CallMode;
use crate::check_host::note_first_call;
use crate::contestant::Contestant;
use crate::context::Context;
use crate::prepare::described;

/// A timed part that runs on this adapter.
pub(super) struct Part<'a> {
    pub timed: &'a TimedPart,
    pub contestant: Contestant,
    pub passes: Vec<Described>,
    pub counted: Counted,
    pub results: Vec<Observed>,
    /// What it reads and writes, where a program does not say what its results are.
    pub group: Option<Group>,
}

pub(super) struct Version<'a> {
    pub application: &'a Application,
    /// There is at least one.
    pub parts: Vec<Part<'a>>,
    /// Where the replay differs from the application itself, or cannot run at all.
    pub misses: Vec<String>,
    /// Where one replay differs from another.
    pub instability: Option<String>,
    first_call: Measured,
}

/// A message has this much of a fault's.
fn first_line(fault: &NoVerdict) -> &str {
    fault.message.lines().next().unwrap_or_default()
}

impl<'a> Version<'a> {
    /// Fails if none of its timed parts can run.
    pub fn replay(
        case: &str,
        build: BuildId,
        application: &'a Application,
        mode: &CallMode,
        context: &mut Context<'_>,
    ) -> Result<Self, NoVerdict> {
        refuse_short_memory(application, context)?;
        let mut version = Self {
            application,
            parts: Vec::new(),
            misses: Vec::new(),
            instability: None,
            first_call: Measured::default(),
        };
        let mut first_fault = None;
        for timed in &application.timed {
            let added = replay::contestant(case, build, &timed.replay, mode, context)
                .and_then(|contestant| version.add(timed, contestant, context));
            if let Err(fault) = added {
                version.miss(&timed.replay, &fault);
                first_fault.get_or_insert(fault);
            }
        }
        if let Some(fault) = first_fault.filter(|_| version.parts.is_empty()) {
            return Err(fault);
        }
        for pass in &application.single_passes {
            let checked = replay::contestant(case, build, pass, mode, context)
                .and_then(|contestant| Player::new(&contestant, context).check(pass));
            checked.unwrap_or_else(|fault| version.miss(pass, &fault));
        }
        Ok(version)
    }

    fn miss(&mut self, replay: &Replay, fault: &NoVerdict) {
        self.misses.push(format!("{}: {}", replay.workload, first_line(fault)));
    }

    fn add(
        &mut self,
        timed: &'a TimedPart,
        contestant: Contestant,
        context: &mut Context<'_>,
    ) -> Result<(), NoVerdict> {
        let application = self.application;
        let plan = &contestant.plan;
        let is_program = application.source == Captured::Program;
        let is_group = is_program && application.timed.iter().all(|part| part.results.is_empty());
        let outputs = plan.resources.ids().filter(|&id| plan.resources[id].role.is_checked());
        let reads: Vec<_> = match is_group {
            true => outputs.collect(),
            false => result_ids(timed, &contestant)?,
        };
        let mut player = Player::new(&contestant, context);
        let contents = player.play(&reads)?.into_iter().map(Arc::new);
        let contents: Vec<_> = reads.into_iter().zip(contents).collect();
        let mut results = Vec::new();
        for (outcome, (id, bytes)) in timed.results.iter().zip(&contents) {
            let observed = Observed::new(outcome, &timed.replay, plan, *id, bytes.clone())?;
            self.misses.extend(observed.miss());
            results.push(observed);
        }
        // A frame is checked by its results and pass by pass, since small errors grow along it.
        let miss = is_program.then(|| player.check(&timed.replay)).and_then(Result::err);
        miss.iter().for_each(|fault| self.miss(&timed.replay, fault));
        let counted = player.count();
        if let Some(first) = player.first_call.take().filter(|_| application.timed.len() == 1) {
            note_first_call(first, &mut self.first_call);
        }
        drop(player);
        let mut group = is_group.then(|| Group::new(timed, &contestant, contents));
        group.iter_mut().for_each(|own| own.has_replayed = miss.is_none());
        self.parts.push(Part {
            passes: passes::of(timed, &contestant, &counted),
            group,
            timed,
            contestant,
            counted,
            results,
        });
        Ok(())
    }

    /// Replays each part that has results once more, where it was timed.
    pub fn replay_as_timed(&mut self, context: &mut Context<'_>) -> Result<(), NoVerdict> {
        for part in self.parts.iter().filter(|part| !part.results.is_empty()) {
            let reads = result_ids(part.timed, &part.contestant)?;
            let contents = Player::new(&part.contestant, context).play_as_timed(&reads)?;
            let mut again = part.results.iter().zip(contents);
            let change = again.find_map(|(first, bytes)| first.change_to(Arc::new(bytes)));
            self.instability = self.instability.take().or(change);
        }
        Ok(())
    }

    pub fn results(&self) -> impl Iterator<Item = &Observed> {
        self.parts.iter().flat_map(|part| &part.results)
    }

    pub fn passes(&self) -> impl Iterator<Item = &Described> {
        self.parts.iter().flat_map(|part| &part.passes)
    }

    /// What keeps this version from being checked. `whose` names its build.
    pub fn findings(&self, whose: &str) -> Vec<Finding> {
        let mut findings = self.application.findings.clone();
        if let [first, others @ ..] = &self.misses[..] {
            let more = if others.is_empty() { "" } else { ", among others" };
            findings.push(Finding::unchecked(
                format!("it does not replay to the application's own results{more} in {first}"),
                "capture it on the adapter that compares it, and edit no shader within a capture",
            ));
        }
        findings.extend(self.instability.iter().map(|change| {
            let message = format!("two replays of it differ in {change}");
            Finding::unchecked(message, "remove the race, or capture a frame without it")
        }));
        for finding in &mut findings {
            finding.message.insert_str(0, &format!("{whose}: "));
        }
        findings
    }

    /// The file that first kept a step's work from being counted, and why.
    pub fn obstacle(&self) -> Option<String> {
        let mut steps = self.parts.iter().flat_map(|part| &part.counted);
        steps.find_map(|step| step.as_ref().err()).map(|(file, why)| format!("{file}: {why}"))
    }

    fn work(&self) -> Option<record::Work> {
        let mut work = record::Work { is_sampled: true, ..record::Work::default() };
        for part in &self.parts {
            for step in &part.counted {
                let step = step.as_ref().ok()?;
                work.cost += step.cost * part.timed.count as f64;
                for &count in Count::ALL {
                    let amount = step.counts[count].saturating_mul(part.timed.count);
                    work.counts[count] = work.counts[count].saturating_add(amount);
                }
            }
        }
        Some(record::Work { cost: work.cost.round(), ..work })
    }

    /// All that the record says of this build, but for its samples and its check.
    pub fn measured(&self) -> Measured {
        let mut measured = Measured {
            work: self.work(),
            plan_sha256: Some(self.application.timed_sha256.clone()),
            ..self.first_call.clone()
        };
        for part in &self.parts {
            let mut own = described(&part.contestant.plan, Effort::default()).artifacts;
            own.retain(|artifact| !measured.artifacts.contains(artifact));
            measured.artifacts.extend(own);
        }
        measured
    }
}

fn result_ids(timed: &TimedPart, contestant: &Contestant) -> Result<Vec<ResourceId>, NoVerdict> {
    let find = |item: &str| {
        let unused = || NoVerdict::failed(format!("no pass uses the result `{item}`"));
        contestant.plan.find(item).map(|(id, _)| id).ok_or_else(unused)
    };
    timed.results.iter().map(|outcome| find(&outcome.item)).collect()
}

/// All parts are in memory at once. None has the poisons and the second draw of an ordinary case,
/// which are half of what that takes.
fn refuse_short_memory(application: &Application, context: &Context<'_>) -> Result<(), NoVerdict> {
    let each = application.timed.iter().map(|part| context.host_bytes(part.replay.plan.iter()));
    let needed = each.fold(0, u64::saturating_add) / 2;
    let free = context.backend.free_host_bytes();
    if needed <= free {
        return Ok(());
    }
    let cause = format!(
        "it needs about {} MiB of host memory, and {} MiB are free; --resume tries it again",
        needed >> 20,
        free >> 20
    );
    Err(NoVerdict::new(Cause::ShortOfMemory, cause))
}
