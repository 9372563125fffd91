//! Checks each build together with what is seen inside it, and holds that against the baseline.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Instant;

use shader_bench_check::{Call, Checker};
use shader_bench_inspect::{Budget, Inspection, Inspector, Judgement, Loads};
use shader_bench_record as record;
use shader_bench_workload::{BuildId, CasePlan, Cause, NoVerdict, PerBuild, Plan};

use super::ahead::Ahead;
use super::seen::{Guard, Seen};
use crate::backend::Capabilities;
use crate::check_host::CheckHost;
use crate::job::Settings;

/// A build that is being interpreted before its turn to be checked.
struct Early {
    seen: Seen,
    fixed: Option<Ahead>,
    timed: Option<Ahead>,
}

/// What was seen in each build of a case.
pub(crate) struct Inside {
    pub(super) builds: PerBuild<Option<Seen>>,
    early: PerBuild<Option<Early>>,
    /// How many builds may be, with cores left for the checker.
    most_early: usize,
    /// Whether the user accepts undefined behaviour that leaves the output right.
    accepts_undefined: PerBuild<bool>,
    counting: Budget,
    has_wide_subgroups: bool,
    guards_loops: bool,
    pub(super) is_guessed: bool,
    pub(super) most_loop_turns: Option<u32>,
}

impl Inside {
    pub fn new(case: &CasePlan, settings: &Settings, capabilities: Capabilities) -> Self {
        let accepts_undefined = settings.accepts_undefined(case);
        Self {
            counting: settings.fail_if_more_work.map_or(Budget::COUNTING, |_| Budget::GATING),
            builds: accepts_undefined.map(|_| None),
            early: accepts_undefined.map(|_| None),
            most_early: capabilities.spare_cores,
            accepts_undefined,
            has_wide_subgroups: capabilities.has_wide_subgroups,
            is_guessed: settings.is_guessed || case.shader.is_some(),
            guards_loops: !capabilities.is_remote,
            most_loop_turns: capabilities.most_loop_turns,
        }
    }

    fn as_it_runs(&self, plan: &Arc<Plan>) -> Arc<Plan> {
        let mut plan = plan.clone();
        if !self.guards_loops {
            Arc::make_mut(&mut plan).runtime_checks.loop_bounds = false;
        }
        plan
    }

    /// Begins to interpret the builds that can run, on the cores that are to spare.
    pub fn look_ahead(&mut self, plans: &[Option<Arc<Plan>>], checker: &Checker) {
        for (build, plan) in self.builds.ids().zip(plans).take(self.most_early) {
            let is_new = |plan: &&Arc<Plan>| {
                let plan = self.as_it_runs(plan);
                !self.early.iter().flatten().any(|early| early.seen.inspector.serves(&plan))
            };
            let Some(plan) = plan.as_ref().filter(is_new) else { continue };
            let seen = self.start(plan, checker);
            let fixed = checker.first_call(build);
            let timed = self
                .timed_draw(build, &seen, &fixed, plan, checker)
                .and_then(|call| seen.ahead(&call));
            self.early[build] = Some(Early { fixed: seen.ahead(&fixed), timed, seen });
        }
    }

    /// Waits for the threads of builds that were never checked, so that none runs beside the samples.
    pub fn stop_looking_ahead(&mut self) {
        for Early { fixed, timed, .. } in self.early.iter_mut().filter_map(Option::take) {
            fixed.into_iter().chain(timed).for_each(|ahead| drop(ahead.finish()));
        }
    }

    /// A build's call on the timed draw, if that has to be counted too.
    fn timed_draw(
        &self,
        build: BuildId,
        seen: &Seen,
        fixed: &Call,
        plan: &Plan,
        checker: &Checker,
    ) -> Option<Call> {
        let is_wanted = !seen.is_done && self.builds.has_candidates() && checker.has_random_fills();
        is_wanted
            .then(|| checker.timed_call(build))
            .filter(|timed| seen.follows_the_draw(fixed, timed, plan))
    }

    pub(super) fn start(&self, plan: &Arc<Plan>, checker: &Checker) -> Seen {
        let is_wgsl = |artifact: &record::Artifact| artifact.language == record::Language::Wgsl;
        let has_bounds = plan.runtime_checks.bounds
            && plan.programs.iter().all(|program| is_wgsl(&program.artifact));
        let loads = if has_bounds { Loads::Checked } else { Loads::Unchecked };
        let start = Instant::now();
        let plan = &self.as_it_runs(plan);
        match self.builds.iter().flatten().find(|seen| seen.is_done && seen.inspector.serves(plan))
        {
            Some(twin) => Seen { loads, elapsed: Cell::default(), ..twin.clone() },
            None => Seen {
                inspector: Arc::new(match self.has_wide_subgroups {
                    true => Inspector::new(plan).for_wide_subgroups(),
                    false => Inspector::new(plan),
                }),
                inspection: Inspection::default(),
                on_timed_draw: None,
                calls: Vec::new(),
                risky_sets: checker.risky_sets().to_vec(),
                left_out: Vec::new(),
                is_done: false,
                is_thorough: false,
                counting: self.counting,
                loads,
                most_turns: self.most_loop_turns.unwrap_or(u32::MAX),
                elapsed: Cell::new(start.elapsed()),
            },
        }
    }

    /// Checks a build's output, and then that it has no fault that the baseline lacks.
    pub fn check(
        &mut self,
        build: BuildId,
        plan: &Arc<Plan>,
        checker: &mut Checker,
        host: &mut CheckHost<'_, '_>,
    ) -> Result<(), NoVerdict> {
        let (mut seen, ahead) = match &mut self.early[build] {
            Some(early) => (early.seen.clone(), early.fixed.take()),
            None => (self.start(plan, checker), None),
        };
        let fixed = checker.first_call(build);
        let mut guard = Guard::new(host, &mut seen, &fixed, ahead);
        let checked = checker.check(build, &mut guard);
        guard.wait();
        if let Err(fault) = &checked
            && !matches!(fault.cause, Cause::WrongOutput | Cause::NotDeterministic)
        {
            return checked;
        }
        seen.inspect_fixed(&fixed, host);
        if checked.is_ok()
            && let Some(timed) = self.timed_draw(build, &seen, &fixed, plan, checker)
        {
            let ahead = self.early[build].as_mut().and_then(|early| early.timed.take());
            seen.count_timed_draw(&timed, ahead, host);
        }
        seen.is_done = checked.is_ok();
        self.builds[build] = Some(seen);
        if !self.judge(build).failures.is_empty() {
            self.search_baseline(build, host);
        }
        checked.map_err(|fault| self.with_second_opinion(fault, build, checker, host))?;
        self.search_for_changed_lines(build, host);
        let judgement = self.judge(build);
        match judgement.failures.first().filter(|_| !self.is_accepted(build, &judgement)) {
            Some(failure) => Err(NoVerdict::new(Cause::WrongOutput, failure).of_build(build)),
            None => Ok(()),
        }
    }

    pub(super) fn is_accepted(&self, build: BuildId, judgement: &Judgement) -> bool {
        self.accepts_undefined[build] && !judgement.changes_output
    }

    /// A rare fault may lie in the candidate's sample and outside the baseline's, or in a workgroup
    /// of the baseline whose buffers were not watched.
    fn search_baseline(&mut self, build: BuildId, host: &mut CheckHost<'_, '_>) {
        let spots =
            self.builds[build].as_ref().map(|seen| seen.inspection.spots()).unwrap_or_default();
        let Some(seen) = self.builds[BuildId::BASELINE].as_mut() else {
            return;
        };
        // What was run whole must not become a sample, which would excuse more.
        let is_whole = seen.inspection.is_whole();
        let budget = if is_whole { Budget::THOROUGH } else { Budget::FAULTS };
        let near = spots.into_iter().map(|spot| Budget { spot: Some(spot), ..budget });
        let is_searched = is_whole || std::mem::replace(&mut seen.is_thorough, true);
        let all = (!is_searched).then_some(Budget::THOROUGH);
        for budget in near.chain(all) {
            for (set, call) in &seen.calls {
                seen.inspection.merge(seen.inspect(call, budget, host), set.as_deref());
            }
        }
    }

    /// A changed line that few invocations reach may lie outside the sample.
    fn search_for_changed_lines(&mut self, build: BuildId, host: &mut CheckHost<'_, '_>) {
        for (own, other) in [(build, BuildId::BASELINE), (BuildId::BASELINE, build)] {
            let is_missed =
                self.changed_lines(own, other).iter().any(|lines| !lines.missed.is_empty());
            let Some(seen) = self.builds[own].as_mut().filter(|_| is_missed) else { continue };
            if seen.inspection.is_whole() || std::mem::replace(&mut seen.is_thorough, true) {
                continue;
            }
            for (_, call) in &seen.calls {
                seen.inspection.merge_lines(seen.inspect(call, Budget::THOROUGH, host));
            }
        }
    }

    pub(super) fn changed_lines(&self, own: BuildId, other: BuildId) -> Vec<record::ChangedLines> {
        let both = self.builds[own].as_ref().zip(self.builds[other].as_ref());
        let both = both.filter(|_| own != other);
        both.map(|(own, other)| own.inspection.changed_lines(&other.inspection)).unwrap_or_default()
    }

    /// Lets go of the inputs, once every build has been checked.
    pub fn shrink(&mut self) {
        self.builds.iter_mut().flatten().for_each(|seen| seen.calls.clear());
    }

    /// Whether the interpreter ran the build to its end, and saw it do nothing that it must not.
    pub fn is_faultless(&self, build: BuildId) -> bool {
        let inspection = self.builds[build].as_ref().map(|seen| &seen.inspection);
        inspection.is_some_and(|own| {
            own.obstacle.is_none() && own.judge(None, Loads::Unchecked) == Judgement::default()
        })
    }

    pub fn work(&self, build: BuildId) -> Option<record::Work> {
        self.builds[build].as_ref()?.inspection.work(None)
    }

    pub(super) fn baseline_of(&self, build: BuildId) -> Option<&Inspection> {
        self.builds[BuildId::BASELINE]
            .as_ref()
            .filter(|_| build != BuildId::BASELINE)
            .map(|seen| &seen.inspection)
    }

    pub(super) fn judge(&self, build: BuildId) -> Judgement {
        let seen = self.builds[build].as_ref();
        seen.map(|seen| seen.inspection.judge(self.baseline_of(build), seen.loads))
            .unwrap_or_default()
    }
}
