//! Looks inside each build of a case as it is checked.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use shader_bench_check::{Call, Checker, Host};
use shader_bench_inspect::{Budget, Device, Inspection, Inspector, Judgement, Obstacle};
use shader_bench_record::{self as record, Finding, FindingKind};
use shader_bench_workload::{Cause, NoVerdict, Plan, ResourceId, Role};

use crate::backend::Capabilities;
use crate::check_host::CheckHost;
use crate::ids::{BuildId, PerBuild};
use crate::timed_work::is_flattering;

/// A candidate on another plan may loop this often, or 16 times as often as the baseline does.
const FALLBACK_TURNS: u32 = 65_535;
/// A further set may make an invocation loop this often, or four times as often as the fixed draw does.
const FURTHER_TURNS: u32 = 20_000;

#[derive(Clone)]
struct Seen {
    inspector: Rc<Inspector>,
    inspection: Inspection,
    /// For its counts alone. None where the timed draw cannot give other counts than the fixed one.
    on_timed_draw: Option<Inspection>,
    /// Each call that was inspected, with the name of its further set.
    calls: Vec<(Option<String>, Call)>,
    risky_sets: Vec<String>,
    /// The further sets that would loop too long, with the reason.
    left_out: Vec<(String, Obstacle)>,
    /// Whether every call has been inspected, and whether that was as thoroughly as can be.
    is_done: bool,
    is_thorough: bool,
    has_bounds: bool,
    /// The turns after which the adapter ends an invocation's loops.
    most_turns: u32,
    elapsed: Cell<Duration>,
}

/// What was seen in each build of a case.
pub(crate) struct Inside {
    builds: PerBuild<Option<Seen>>,
    /// Whether the user accepts undefined behaviour that leaves the output right.
    accepts_undefined: PerBuild<bool>,
    has_wide_subgroups: bool,
    most_loop_turns: Option<u32>,
}

struct Replay<'a, 'host, 'run>(&'a mut CheckHost<'host, 'run>, &'a Call);

impl Device for Replay<'_, '_, '_> {
    fn run(&mut self, steps: Range<usize>, reads: &[ResourceId]) -> Result<Vec<Vec<u8>>, String> {
        self.0.run_steps(self.1, steps, reads).map_err(|fault| fault.message)
    }
}

impl Seen {
    /// The most turns of loops that an invocation takes, on either draw.
    fn turns(&self) -> u32 {
        self.inspection.turns.max(self.on_timed_draw.as_ref().map_or(0, |timed| timed.turns))
    }

    fn is_too_long(&self) -> bool {
        matches!(self.inspection.obstacle, Some((_, Obstacle::TooLong)))
    }

    fn inspect(&self, call: &Call, budget: Budget, host: &mut CheckHost<'_, '_>) -> Inspection {
        let start = Instant::now();
        let found = self.inspector.inspect(&call.writes, &mut Replay(host, call), budget);
        self.elapsed.update(|sum| sum + start.elapsed());
        found
    }

    /// Not before the build's first call on the device, which is timed.
    fn inspect_fixed(&mut self, call: &Call, host: &mut CheckHost<'_, '_>) {
        if self.calls.is_empty() {
            self.inspection = self.inspect(call, Budget::COUNTING, host);
            self.calls.push((None, call.clone()));
        }
    }

    fn count_timed_draw(
        &mut self,
        fixed: &Call,
        timed: &Call,
        host: &mut CheckHost<'_, '_>,
        plan: &Plan,
    ) {
        let is_redrawn = |id: ResourceId| {
            let [fixed, timed] =
                [fixed, timed].map(|call| call.writes.iter().find(|(written, _)| *written == id));
            plan.resources[id].role != Role::Input || fixed != timed
        };
        if self.inspection.obstacle.is_none() && self.inspector.is_steered_by(is_redrawn) {
            self.on_timed_draw = Some(self.inspect(timed, Budget::COUNTING, host));
        }
    }

    fn inspect_further(&mut self, set: &str, call: &Call, host: &mut CheckHost<'_, '_>) {
        let is_risky = self.risky_sets.iter().any(|risky| risky == set);
        if let Some((_, why)) = &self.inspection.obstacle {
            self.left_out.extend(is_risky.then(|| (set.to_owned(), why.clone())));
            return;
        }
        if !self.inspector.is_steered() {
            return;
        }
        let turns = FURTHER_TURNS.max(self.inspection.turns.saturating_mul(4)).min(self.most_turns);
        let mut found = self.inspect(call, Budget { turns, ..Budget::FAULTS }, host);
        // Where the values decide how long a loop runs, a rare one may make it endless.
        if found.turns != self.inspection.turns && found.obstacle.is_none() && !found.is_whole() {
            found = self.inspect(call, Budget { turns, ..Budget::THOROUGH }, host);
        }
        match found.obstacle {
            Some((_, why @ (Obstacle::TooManyTurns(_) | Obstacle::TooLong))) => {
                self.left_out.push((set.to_owned(), why));
            }
            Some((_, why)) if is_risky => self.left_out.push((set.to_owned(), why)),
            _ => {
                self.inspection.merge(found, Some(set));
                self.calls.push((Some(set.to_owned()), call.clone()));
            }
        }
    }
}

/// Inspects each further set before it reaches the device.
struct Guard<'a, 'host, 'run> {
    host: &'a mut CheckHost<'host, 'run>,
    seen: &'a mut Seen,
    fixed: &'a Call,
}

impl Host for Guard<'_, '_, '_> {
    fn call(&mut self, call: &Call) -> Result<Vec<Vec<u8>>, NoVerdict> {
        self.host.call(call)
    }

    fn before_reference(&mut self) {
        self.host.before_reference();
    }

    fn admits(&mut self, set: &str, call: &Call) -> bool {
        if !self.seen.is_done {
            self.seen.inspect_fixed(self.fixed, self.host);
            self.seen.inspect_further(set, call, self.host);
        }
        self.seen.left_out.iter().all(|(name, _)| name != set)
    }
}

impl Inside {
    pub fn new(accepts_undefined: PerBuild<bool>, capabilities: Capabilities) -> Self {
        Self {
            builds: PerBuild::from_fn(accepts_undefined.ids().count(), |_| None),
            accepts_undefined,
            has_wide_subgroups: capabilities.has_wide_subgroups,
            most_loop_turns: capabilities.most_loop_turns,
        }
    }

    fn start(&self, plan: &Arc<Plan>, checker: &Checker) -> Seen {
        let is_wgsl = |artifact: &record::Artifact| artifact.language == record::Language::Wgsl;
        let has_bounds =
            plan.runtime_checks.bounds && plan.programs.iter().all(|it| is_wgsl(&it.artifact));
        let start = Instant::now();
        match self
            .builds
            .values()
            .flatten()
            .find(|seen| seen.is_done && seen.inspector.serves(plan))
        {
            Some(twin) => Seen { has_bounds, elapsed: Cell::default(), ..twin.clone() },
            None => Seen {
                inspector: Rc::new(Inspector::new(plan, self.has_wide_subgroups)),
                inspection: Inspection::default(),
                on_timed_draw: None,
                calls: Vec::new(),
                risky_sets: checker.risky_sets().to_vec(),
                left_out: Vec::new(),
                is_done: false,
                is_thorough: false,
                has_bounds,
                most_turns: self.most_loop_turns.unwrap_or(u32::MAX),
                elapsed: Cell::new(start.elapsed()),
            },
        }
    }

    /// Fails if a candidate would loop far longer than the baseline. On bytes that it takes for
    /// other members, it might otherwise hang the device.
    pub fn ends(
        &self,
        build: BuildId,
        plan: &Arc<Plan>,
        checker: &Checker,
        host: &mut CheckHost<'_, '_>,
    ) -> Result<(), NoVerdict> {
        let Some(baseline) = self.baseline_of(build).filter(|seen| seen.obstacle.is_none()) else {
            return Ok(());
        };
        let turns = FALLBACK_TURNS.max(baseline.turns.saturating_mul(16));
        let budget = Budget { turns, ..Budget::FAULTS };
        match self
            .start(plan, checker)
            .inspect(&checker.first_call(build.index()), budget, host)
            .obstacle
        {
            Some((_, why @ (Obstacle::TooManyTurns(_) | Obstacle::TooLong))) => {
                Err(NoVerdict::new(Cause::WrongOutput, why).of_build(build.index()))
            }
            _ => Ok(()),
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
        let mut seen = self.start(plan, checker);
        let fixed = checker.first_call(build.index());
        let checked =
            checker.check(build.index(), &mut Guard { host, seen: &mut seen, fixed: &fixed });
        if let Err(fault) = &checked
            && !matches!(fault.cause, Cause::WrongOutput | Cause::NotDeterministic)
        {
            return checked;
        }
        seen.inspect_fixed(&fixed, host);
        if checked.is_ok()
            && !seen.is_done
            && self.builds.has_candidates()
            && checker.has_random_fills()
        {
            seen.count_timed_draw(&fixed, &checker.timed_call(build.index()), host, plan);
        }
        seen.is_done = checked.is_ok();
        self.builds[build] = Some(seen);
        if !self.judge(build).failures.is_empty() {
            self.search_baseline(build, host);
        }
        checked?;
        self.search_for_changed_lines(build, host);
        let judgement = self.judge(build);
        match judgement.failures.first().filter(|_| !self.is_accepted(build, &judgement)) {
            Some(failure) => {
                Err(NoVerdict::new(Cause::WrongOutput, failure).of_build(build.index()))
            }
            None => Ok(()),
        }
    }

    fn is_accepted(&self, build: BuildId, judgement: &Judgement) -> bool {
        self.accepts_undefined[build] && !judgement.changes_output
    }

    /// A rare fault may lie in the candidate's sample and outside the baseline's, or in a workgroup
    /// of the baseline whose buffers were not watched.
    fn search_baseline(&mut self, build: BuildId, host: &mut CheckHost<'_, '_>) {
        let spots = self.builds[build].as_ref().map(|it| it.inspection.spots()).unwrap_or_default();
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

    fn changed_lines(&self, own: BuildId, other: BuildId) -> Vec<record::ChangedLines> {
        let both = self.builds[own].as_ref().zip(self.builds[other].as_ref());
        let both = both.filter(|_| own != other);
        both.map(|(own, other)| own.inspection.changed_lines(&other.inspection)).unwrap_or_default()
    }

    /// Why the adapter's output may not be the shader's, in the baseline or in this build.
    pub fn cut_loop(&self, build: BuildId) -> Option<Finding> {
        let mut both =
            [BuildId::BASELINE, build].into_iter().filter_map(|build| self.builds[build].as_ref());
        let message = if both.clone().any(|seen| seen.turns() > seen.most_turns) {
            "an invocation loops more than 65,535 times, and this renderer ends its loops there"
        } else if self.most_loop_turns.is_some() && both.any(|seen| seen.is_too_long()) {
            "it runs too long to tell whether this renderer ends its loops, as it does after 65,535 turns"
        } else {
            return None;
        };
        Some(Finding::unchecked(message, "run it on a GPU, or on inputs that make it loop less"))
    }

    /// What the candidate's own code kept from being checked.
    fn findings(&self, build: BuildId) -> Vec<Finding> {
        let mut findings = Vec::from_iter(self.cut_loop(build));
        let (Some(baseline), Some(candidate)) =
            (&self.builds[BuildId::BASELINE], &self.builds[build])
        else {
            return findings;
        };
        let ran_in_baseline = |set: &String| baseline.left_out.iter().all(|(name, _)| name != set);
        for (set, why) in candidate.left_out.iter().filter(|(set, _)| ran_in_baseline(set)) {
            findings.push(Finding::unchecked(
                format!("the baseline ran on the inputs `{set}`, and it did not: on them {why}"),
                "bound that loop, or write a workload without such inputs",
            ));
        }
        let obstacle = candidate.inspection.obstacle.as_ref().filter(|_| !candidate.is_too_long());
        if let Some((file, why)) = obstacle.filter(|_| baseline.inspection.obstacle.is_none()) {
            findings.push(Finding::unchecked(
                format!("stray accesses and unreached lines cannot be looked for in {file}, as they can in the baseline: {why}"),
                "read the change for those; its outputs are right",
            ));
        }
        findings
    }

    /// Lets go of the inputs, once every build has been checked.
    pub fn shrink(&mut self) {
        self.builds.values_mut().flatten().for_each(|seen| seen.calls.clear());
    }

    pub fn work(&self, build: BuildId) -> Option<record::Work> {
        self.builds[build].as_ref()?.inspection.work(None)
    }

    fn baseline_of(&self, build: BuildId) -> Option<&Inspection> {
        self.builds[BuildId::BASELINE]
            .as_ref()
            .filter(|_| build != BuildId::BASELINE)
            .map(|seen| &seen.inspection)
    }

    fn judge(&self, build: BuildId) -> Judgement {
        let seen = self.builds[build].as_ref();
        seen.map(|it| it.inspection.judge(self.baseline_of(build), it.has_bounds))
            .unwrap_or_default()
    }

    /// What a build's reader must know, but for its faults.
    fn remarks(&self, build: BuildId) -> Vec<String> {
        let Some(Seen { inspection, left_out, .. }) = &self.builds[build] else {
            return Vec::new();
        };
        let uncounted = inspection.obstacle.iter().map(|(file, why)| {
            format!("its work is not counted, and faults inside it may go unseen: {file}: {why}")
        });
        let left_out = left_out
            .iter()
            .map(|(set, why)| format!("the inputs `{set}` were left out, since on them {why}"));
        uncounted.chain(left_out).collect()
    }

    /// Gives an entry the counts of the timed draw, if those of the fixed one flatter its candidate.
    fn correct_work(&self, build: BuildId, entry: &mut record::Case) {
        let on_timed_draw = |build: BuildId| {
            let seen = self.builds[build].as_ref()?;
            seen.on_timed_draw.as_ref().unwrap_or(&seen.inspection).work(None)
        };
        let (Some(old), Some(new)) = (&mut entry.baseline.work, &mut entry.candidate.work) else {
            return;
        };
        let Some(timed_new) = on_timed_draw(build) else {
            entry.candidate.work = None;
            entry.notes.push("the candidate's work on the timed draw cannot be counted".to_owned());
            return;
        };
        let timed_old = on_timed_draw(BuildId::BASELINE).unwrap_or_else(|| old.clone());
        let fixed = record::Pair { baseline: old.cost, candidate: new.cost };
        let timed = record::Pair { baseline: timed_old.cost, candidate: timed_new.cost };
        if is_flattering(fixed, timed) {
            for (work, timed) in [(old, timed_old), (new, timed_new)] {
                *work = record::Work { unreached: std::mem::take(&mut work.unreached), ..timed };
            }
            let note = "the candidate does far less work on the fixed draw of the inputs than on \
                        the timed one, so the counts are those of the timed one";
            entry.notes.push(note.to_owned());
        }
    }

    /// `fault` is why the candidate has no verdict, which no note repeats.
    pub fn write_into(
        &self,
        build: BuildId,
        entry: &mut record::Case,
        fault: Option<&NoVerdict>,
        labels: &[String],
    ) {
        let (baseline, candidate) =
            (self.baseline_of(build), self.builds[build].as_ref().map(|it| &it.inspection));
        entry.baseline.work = baseline.and_then(|it| it.work(candidate));
        entry.candidate.work = candidate.and_then(|it| it.work(baseline));
        self.correct_work(build, entry);
        let own = self.builds.ids().filter(|id| [BuildId::BASELINE, build].contains(id));
        let times =
            own.filter_map(|id| Some(self.builds[id].as_ref()?.elapsed.get().as_nanos() as u64));
        entry.inside_ns = times.reduce(|a, b| a + b);
        let both = entry.baseline.work.as_ref().zip(entry.candidate.work.as_ref());
        entry.work_change =
            both.and_then(|(old, new)| old.change_to(new)).filter(|_| fault.is_none());

        entry.baseline.changed_lines = self.changed_lines(BuildId::BASELINE, build);
        entry.candidate.changed_lines = self.changed_lines(build, BuildId::BASELINE);

        let judgement = self.judge(build);
        let is_accepted = fault.is_none() && self.is_accepted(build, &judgement);
        let Judgement {
            mut failures,
            unexcused,
            subgroup_needs,
            mut own,
            mut shared,
            mut mended,
            ..
        } = judgement;
        let undefined = |remedy| move |fault| Finding::new(FindingKind::Undefined, fault, remedy);
        if is_accepted {
            entry.findings.extend(failures.drain(..).map(undefined("mend it")));
        }
        if entry.is_changed() {
            entry.findings.extend(self.findings(build));
            let remedy = "mend it; no baseline shows that it is old";
            entry.findings.extend(unexcused.into_iter().map(undefined(remedy)));
            let remedy = "make it right for every size from 4 to 128";
            entry.findings.extend(subgroup_needs.into_iter().map(undefined(remedy)));
        } else {
            own.extend(unexcused.into_iter().chain(subgroup_needs));
            entry.notes.extend(self.cut_loop(build).map(|finding| finding.message));
        }
        failures.retain(|failure| fault.is_none_or(|fault| fault.message != *failure));
        let (old, new) = (
            baseline.map(|_| self.remarks(BuildId::BASELINE)).unwrap_or_default(),
            self.remarks(build),
        );
        mended.extend(old.iter().filter(|remark| !new.contains(remark)).cloned());
        for remark in new {
            if old.contains(&remark) { shared.push(remark) } else { own.push(remark) }
        }
        for (whose, notes) in [
            (&*labels[build.index()], failures),
            (&labels[build.index()], own),
            ("both builds", shared),
            (&labels[0], mended),
        ] {
            entry.notes.extend(notes.into_iter().map(|note| format!("{whose}: {note}")));
        }
    }
}
