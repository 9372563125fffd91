//! Takes a case as far as each build's checks before timing, and later to its entries.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use shader_bench_check::{Checker, Draws, Memory};
use shader_bench_record::{
    self as record, Agreement, Counts, FindingKind, Measured, Side, Status, Verdict,
};
use shader_bench_workload::{
    BuildId, CasePlan, Cause, Effort, Groups, NoVerdict, PerBuild, Plan, Step,
};

use crate::backend::CallMode;
use crate::build_state::BuildState;
use crate::carried;
use crate::case_sampler::CaseSampler;
use crate::check_host::CheckHost;
use crate::contestant::{Contestant, make_pipelines};
use crate::context::Context;
use crate::further_check::{Further, FurtherCheck, is_vacuous};
use crate::ids::ContestantId;
use crate::inside::Inside;
use crate::job::{Finished, Phase, Settings};
use crate::outcome::{excuse_cut_loop, excuse_varying_capture, without_verdict};
use crate::peers::Peers;
use crate::reset::Reset;

const MAX_LISTED_GROUPS: usize = 16;

/// What is known of a case and its builds.
pub(crate) struct Prepared<'a> {
    pub case: Cow<'a, CasePlan>,
    pub reset: Reset,
    /// None if the case failed before it had data.
    pub checker: Option<Checker>,
    pub builds: PerBuild<BuildState>,
    pub inside: Inside,
    agreement: Option<Agreement>,
    notes: Vec<String>,
    further: Vec<FurtherCheck>,
    pub launch_ns: Option<f64>,
    pub elapsed: Duration,
}

pub(crate) fn described(plan: &Plan, effort: Effort) -> Measured {
    let (Effort { compiler_ns, command_ns, module_bytes }, plan_sha256) =
        (effort, plan.plan_sha256.clone());
    let mut measured =
        Measured { plan_sha256, compiler_ns, command_ns, module_bytes, ..Measured::default() };
    for artifact in plan.programs.iter().map(|program| &program.artifact) {
        if !measured.artifacts.contains(artifact) {
            measured.artifacts.push(artifact.clone());
        }
    }
    for step in &plan.steps {
        if let Step::Dispatch { groups: Groups::Direct(groups), .. } = step
            && !measured.groups.contains(groups)
            && measured.groups.len() < MAX_LISTED_GROUPS
        {
            measured.groups.push(*groups);
        }
    }
    measured
}

impl<'a> Prepared<'a> {
    /// Holds each build's plan against the adapter.
    fn screened(case: Cow<'a, CasePlan>, reset: Reset, context: &Context<'_>) -> Self {
        let mut notes = Vec::new();
        let screen = |build: BuildId| {
            let plan = &case.builds[build];
            let admit = |plan: &Arc<Plan>| context.backend.admit(plan);
            let admitted = plan.as_ref().map_err(Clone::clone).and_then(admit);
            notes.extend(admitted.iter().flatten().cloned());
            let effort = case.efforts[build];
            BuildState {
                contestant: None,
                fault: admitted.err().map(|fault| fault.of_build(build)),
                measured: plan.as_ref().map(|plan| described(plan, effort)).unwrap_or_default(),
            }
        };
        let builds = case.builds.ids().map(screen).collect();
        // The builds' notes would say the same of different files.
        notes.truncate(1);
        Self {
            reset,
            checker: None,
            builds,
            inside: Inside::new(&case, context.settings, context.capabilities),
            agreement: None,
            notes,
            further: Vec::new(),
            launch_ns: None,
            elapsed: Duration::ZERO,
            case,
        }
    }

    pub fn fault(&self, build: BuildId) -> Option<&NoVerdict> {
        self.builds[build].fault.as_ref()
    }

    fn has_a_right_subject(&self, settings: &Settings) -> bool {
        settings.subjects().any(|build| self.fault(build).is_none())
    }

    /// Checks each build that can run. `peers` are the family's, if it is cross-checked.
    pub fn new(
        case: Cow<'a, CasePlan>,
        reset: &Reset,
        peers: Option<&mut Peers>,
        context: &mut Context<'_>,
    ) -> Self {
        context.announce(&case.id, None, Phase::Data);
        let mut prepared = Self::screened(case, reset.clone(), context);
        if prepared.has_a_right_subject(context.settings) {
            let mut checked = prepared.check(peers, context);
            for further in Further::all(&prepared.case) {
                if checked.as_ref().is_err_and(|fault| !is_vacuous(fault)) {
                    break;
                }
                let further = further.without_faulty(&prepared.builds);
                let case = Cow::Borrowed(&further.case);
                let other = Prepared::new(case, &Reset::default(), None, context);
                let seen =
                    context.settings.subjects().map(|build| other.seen(build, context.settings));
                let mut check = further.checked(&other.builds, seen.collect());
                checked = check.weigh(&other.builds, &mut prepared.builds, checked);
                prepared.further.push(check);
            }
            checked.unwrap_or_else(|fault| prepared.fail(fault));
        }
        prepared
    }

    /// Runs the baseline of a case, just so that its output is known to `peers`.
    pub fn witness(
        case: &'a CasePlan,
        is_trusted: bool,
        peers: &mut Peers,
        context: &mut Context<'_>,
    ) {
        context.announce(&case.id, None, Phase::Witness);
        let mut prepared = Self::screened(Cow::Borrowed(case), Reset::default(), context);
        let Some(mut checker) =
            prepared.checker(context).ok().filter(|_| prepared.fault(BuildId::BASELINE).is_none())
        else {
            return;
        };
        let Ok(contestant) = prepared.contestant(BuildId::BASELINE, &checker, context) else {
            return;
        };
        let plan = contestant.plan.clone();
        prepared.builds[BuildId::BASELINE].contestant = Some(contestant);
        let mut host = CheckHost::new(context, &mut prepared.builds, Phase::Witness);
        if prepared.inside.check(BuildId::BASELINE, &plan, &mut checker, &mut host).is_ok() {
            peers.meet(&case.id, is_trusted, &mut checker, &mut host);
        }
    }

    /// A fault of no build, or of a baseline that all others are held against, stops them all.
    pub fn fail(&mut self, fault: NoVerdict) {
        match fault.build {
            Some(build) => self.builds[build].fault = Some(fault),
            None => {
                for state in self.builds.iter_mut() {
                    state.fault.get_or_insert_with(|| fault.clone());
                }
            }
        }
    }

    fn plans(&self) -> Vec<Option<Arc<Plan>>> {
        let plan = |build: BuildId| {
            self.case.builds[build].clone().ok().filter(|_| self.fault(build).is_none())
        };
        self.builds.ids().map(plan).collect()
    }

    fn checker(&self, context: &mut Context<'_>) -> Result<Checker, NoVerdict> {
        let (plans, settings) = (self.plans(), context.settings);
        let ahead = context.checker_ahead.take();
        if let Some(checker) = ahead.and_then(|ahead| ahead.take_for(&self.case, &plans)) {
            return Ok(checker);
        }
        let needed = context.host_bytes(plans.iter().flatten());
        let free = context.backend.free_host_bytes();
        if needed > free {
            let cause = format!(
                "it needs about {} MiB of host memory, and {} MiB are free; --resume tries it again",
                needed >> 20,
                free >> 20
            );
            return Err(NoVerdict::new(Cause::ShortOfMemory, cause));
        }
        // The points of a sweep mostly differ in code alone.
        let earlier =
            context.last_draws.take().filter(|(workload, _)| *workload == self.case.workload);
        let draws = match earlier.and_then(|(_, draws)| draws.for_plans(&plans)) {
            Some(draws) => draws,
            None => Draws::new(&self.case.checks, plans, settings.seed)?,
        };
        context.last_draws =
            self.case.is_sweep().then(|| (self.case.workload.clone(), draws.clone()));
        // A reference must give up before the supervisor does, or its output would be lost.
        Checker::new(&self.case.checks, draws, Duration::from_nanos(settings.profile.timeout_ns))
    }

    fn contestant(
        &self,
        build: BuildId,
        checker: &Checker,
        context: &mut Context<'_>,
    ) -> Result<Contestant, NoVerdict> {
        let reset = self.reset.clone();
        let mode = CallMode { kind: self.case.kind, cache: context.settings.cache, reset };
        Contestant::new(&self.case, build, checker.data(), mode, context)
            .map_err(|fault| fault.of_build(build))
    }

    fn check(
        &mut self,
        peers: Option<&mut Peers>,
        context: &mut Context<'_>,
    ) -> Result<(), NoVerdict> {
        let mut checker = self.checker(context)?;
        self.inside.look_ahead(&self.plans(), &checker);
        let result = self.check_builds(&mut checker, context);
        self.inside.stop_looking_ahead();
        if result.is_ok() && self.is_timed(context.settings) {
            let mut host = CheckHost::new(context, &mut self.builds, Phase::FirstCheck);
            self.agreement = peers.map(|peers| peers.judge(&self.case.id, &mut checker, &mut host));
        }
        checker.shrink();
        self.inside.shrink();
        self.checker = Some(checker);
        result
    }

    fn check_builds(
        &mut self,
        checker: &mut Checker,
        context: &mut Context<'_>,
    ) -> Result<(), NoVerdict> {
        let compile = |build: BuildId| {
            self.fault(build).is_none().then(|| {
                context.announce(&self.case.id, Some(build), Phase::FirstCheck);
                self.contestant(build, checker, context)
            })
        };
        let compiled = Vec::from_iter(self.builds.ids().map(compile));
        make_pipelines(compiled.iter().flatten().flatten(), context);
        for (build, contestant) in self.builds.ids().zip(compiled) {
            let baseline = self.fault(BuildId::BASELINE).map(|fault| fault.cause);
            if baseline.is_some_and(|cause| cause != Cause::Missing) && !checker.is_independent() {
                return Ok(());
            }
            let Some(contestant) = contestant else { continue };
            context.announce(&self.case.id, Some(build), Phase::FirstCheck);
            let checked = contestant.and_then(|contestant| {
                let plan = contestant.plan.clone();
                self.builds[build].contestant = Some(contestant);
                let mut host = CheckHost::new(context, &mut self.builds, Phase::FirstCheck);
                match self.case.fallback(build) {
                    Some(_) => self.inside.ends_on_this_plan(build, &plan, checker, &mut host)?,
                    None => self.inside.ends_if_guessed(build, &plan, checker)?,
                }
                self.inside.check(build, &plan, checker, &mut host)?;
                // Without a baseline nothing is timed, so the check after timing comes now.
                baseline
                    .map_or(Ok(()), |_| checker.check_in_sequence(build, Memory::Fresh, &mut host))
            });
            match checked {
                Err(fault) if fault.build.is_none() => return Err(fault),
                Err(fault) => self.fail(fault),
                Ok(()) => {}
            }
        }
        if self.builds.has_candidates()
            && self.fault(BuildId::BASELINE).is_some()
            && !checker.is_independent()
        {
            let note = "without a baseline or a reference, its values were checked only against themselves";
            self.notes.push(note.to_owned());
        }
        let has_passed = self.has_a_right_subject(context.settings);
        if has_passed { checker.reject_vacuous() } else { Ok(()) }
    }

    /// Whether the baseline and at least one other build are right, or the one build alone.
    pub fn is_timed(&self, settings: &Settings) -> bool {
        self.fault(BuildId::BASELINE).is_none() && self.has_a_right_subject(settings)
    }

    /// The contestants of the builds that are right so far.
    pub fn running(&self) -> impl Iterator<Item = &Contestant> {
        self.builds.iter().filter_map(BuildState::running)
    }

    /// The work of each running contestant, where it could be counted.
    pub fn counts(&self) -> impl Iterator<Item = (ContestantId, Option<Counts>)> {
        self.running().map(|contestant| {
            (contestant.id, self.inside.work(contestant.build).map(|work| work.counts))
        })
    }

    /// A note that both plans have stands once; any other names its build.
    fn plan_notes(&self, build: BuildId, labels: &PerBuild<String>) -> Vec<String> {
        let notes =
            |build: BuildId| self.case.builds[build].as_ref().map_or(&[][..], |plan| &plan.notes);
        let own = |build: BuildId, other: BuildId| {
            let own = notes(build).iter().filter(move |note| !notes(other).contains(note));
            own.map(move |note| format!("{}: {note}", labels[build]))
        };
        let shared =
            notes(BuildId::BASELINE).iter().filter(|note| notes(build).contains(note)).cloned();
        shared.chain(own(BuildId::BASELINE, build)).chain(own(build, BuildId::BASELINE)).collect()
    }

    /// A subject's entry, with all that its checks have shown.
    fn seen(&self, build: BuildId, settings: &Settings) -> record::Case {
        let measured = |build: BuildId| Measured {
            check: self.checker.as_ref().and_then(|checker| checker.check_of(build).cloned()),
            ..self.builds[build].measured.clone()
        };
        let mut entry = settings.entry(&self.case, build);
        entry.notes.extend(self.plan_notes(build, &settings.labels));
        entry
            .notes
            .extend(self.checker.iter().flat_map(Checker::notes).chain(&self.notes).cloned());
        entry.elapsed_ns =
            Some(self.elapsed.as_nanos() as u64 / settings.subjects().count() as u64);
        (entry.candidate, entry.launch_ns) = (measured(build), self.launch_ns);
        if build != BuildId::BASELINE {
            entry.baseline = measured(BuildId::BASELINE);
            let sides = [(BuildId::BASELINE, Side::Baseline), (build, Side::Candidate)];
            let first =
                sides.into_iter().find(|&(build, _)| self.builds[build].contestant.is_some());
            entry.first_built = first.map(|(_, side)| side);
        }
        if let Some(checker) = &self.checker {
            checker.write_rounding_into(build, &mut entry);
            checker.write_replay_into(build, &mut entry);
        }
        self.inside.write_into(build, &mut entry, self.fault(build), &settings.labels);
        self.further.iter().for_each(|check| check.write_into(&mut entry));
        entry
    }

    /// One entry for each subject. `sampler` is there if the case was timed.
    pub fn entries(
        &self,
        sampler: Option<(&CaseSampler, Option<&str>)>,
        context: &Context<'_>,
    ) -> Vec<Finished> {
        let settings = context.settings;
        let entry = |build: BuildId| {
            let mut entry = self.seen(build, settings);
            match (self.fault(BuildId::BASELINE), self.fault(build), sampler) {
                (None, None, Some((sampler, sampled_with))) => {
                    sampler.write_into(build, &mut entry, settings);
                    (entry.agreement, entry.sampled_with) =
                        (self.agreement.clone(), sampled_with.map(str::to_owned));
                    let mut finished = judged(entry, settings);
                    self.add_caveats(build, &mut finished.case);
                    finished
                }
                _ => self.faulted(entry, build, sampler.is_some(), context),
            }
        };
        settings.subjects().map(entry).collect()
    }

    /// What a gain may rest on, where the workload itself lets a kernel skip work.
    fn add_caveats(&self, build: BuildId, entry: &mut record::Case) {
        let plans = [BuildId::BASELINE, build].map(|build| &self.case.builds[build]);
        if let [Ok(baseline), Ok(candidate)] = plans {
            carried::write_into(baseline, candidate, entry);
        }
        let is_known = self.checker.as_ref().is_some_and(|checker| !checker.has_random_fills());
        if is_known && entry.verdict == Some(Verdict::Faster) {
            let note = "no fill is random, so a kernel could hold the answer for these inputs";
            entry.notes.push(note.to_owned());
        }
    }

    fn faulted(
        &self,
        entry: record::Case,
        build: BuildId,
        was_timed: bool,
        context: &Context<'_>,
    ) -> Finished {
        let passed = entry.candidate.check.as_ref().is_some_and(|check| check.passed);
        let is_vouched_for =
            passed && !was_timed && self.checker.as_ref().is_some_and(Checker::is_independent);
        let faults = [self.fault(BuildId::BASELINE), self.fault(build)];
        let mut finished = without_verdict(entry, faults, is_vouched_for, context.settings);
        let has_other_values = |build: BuildId| {
            let check = self.checker.as_ref().and_then(|checker| checker.check_of(build));
            check.is_some_and(|check| !check.passed)
        };
        if (has_other_values(BuildId::BASELINE) || has_other_values(build))
            && let Some(cut) = self.inside.cut_loop(build)
        {
            excuse_cut_loop(&mut finished.case, cut);
        }
        // What a check left open is of no interest once the output is known to be wrong.
        if finished.case.status == Status::WrongOutput {
            finished.case.findings.retain(|finding| finding.kind != FindingKind::Unchecked);
        }
        let varies = faults[0].is_some_and(|fault| fault.cause == Cause::NotDeterministic);
        if varies && self.case.checks.is_baseline_unedited {
            excuse_varying_capture(&mut finished.case);
        }
        finished
    }
}

pub(crate) fn judged(mut case: record::Case, settings: &Settings) -> Finished {
    case.status = Status::Ok;
    match case.analyse(&settings.profile, settings.intervals) {
        Ok(()) => Finished { case, details: Vec::new(), images: Vec::new() },
        Err(error) => {
            without_verdict(case, [None, Some(&NoVerdict::failed(error.cause))], false, settings)
        }
    }
}
