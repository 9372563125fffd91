//! The calls that make up the check of one build, and what a difference in each of them means.

use std::time::{Duration, Instant};

use rayon::prelude::*;
use shader_bench_record::{Case, Check, FIXED_SEED, Finding, Reference};
use shader_bench_workload::{BuildId, Cause, CheckSpec, Data, NoVerdict, PerBuild};

use crate::compare::{Start, count_unwritten};
use crate::dispute::{Blamed, Dispute};
use crate::draws::Draws;
use crate::explain;
use crate::host::{Call, Host, Memory};
use crate::input_set::{InputSet, Origin, Results, Setup, is_comparable_input};
use crate::judge::{Difference, Judge};
use crate::origin::WrongValue;
use crate::output::Output;
use crate::poison::Poison;
use crate::strength;

/// Before a difference is blamed on a build, the baseline is run again this often, or this long.
const REPEATS: usize = 8;
const REPEATS_TIME: Duration = Duration::from_secs(2);

const DEPENDS_ON_LEFTOVERS: &str = "its first call passed, so it has a race or uses what an earlier call left: \
    scratch that must be zero for each call needs `check = false`, and an output that is read needs a `fill`";

/// Checks the builds of one case.
pub struct Checker {
    pub(crate) judge: Judge,
    /// The fixed draw comes first, and then the timed one.
    pub(crate) sets: Vec<InputSet>,
    /// For each build that has been checked.
    checks: PerBuild<Option<Check>>,
    notes: Vec<String>,
    /// How an unedited capture differs from its application's own result, if it does.
    mismatch: Option<String>,
    /// Why the check of a captured pass proves nothing, if it does not.
    vacuity: Option<String>,
    run_seed: u64,
    /// The last wrong value, if the interpreter could tell whether the adapter is at fault for it.
    blamed: Option<Blamed>,
}

impl Checker {
    /// `timeout` is that of each run of a reference command.
    pub fn new(spec: &CheckSpec, draws: Draws, timeout: Duration) -> Result<Self, NoVerdict> {
        let Draws { plans, fixed, timed, run_seed } = draws;
        let runnable: Vec<_> = plans.iter().flatten().map(|plan| &**plan).collect();
        let mut resources = runnable.iter().flat_map(|plan| &plan.resources);
        let carries = resources.any(|resource| resource.role.is_carried());
        let carried = carries.then(|| timed.as_ref().unwrap_or(&fixed).clone());
        let fixed_data =
            |set| Data::new(&plans, &spec.folder, FIXED_SEED, Some(set)).map_err(NoVerdict::failed);

        let mut sets = vec![InputSet::new(Origin::Fixed, fixed)];
        sets.extend(timed.map(|data| InputSet::new(Origin::Timed, data)));
        sets.extend(carried.map(|data| InputSet::new(Origin::Carried, data)));
        if spec.expects_apart() {
            let data = match spec.expect_inputs.as_deref() {
                None => sets[0].data.clone(),
                Some(set) => fixed_data(set)?,
            };
            sets.push(InputSet::new(Origin::Expected, data));
        }
        for name in &spec.input_sets {
            sets.push(InputSet::new(Origin::Further(name.clone()), fixed_data(name)?));
        }
        let outputs = spec.outputs.iter().map(|output| Output::new(output, &runnable)).collect();
        let judge =
            Judge { spec: spec.clone(), outputs, standard: None, timeout, excused: Vec::new() };
        Ok(Self {
            judge,
            sets,
            checks: plans.iter().map(|_| None).collect(),
            notes: Vec::new(),
            mismatch: None,
            vacuity: None,
            run_seed,
            blamed: None,
        })
    }

    /// The inputs that are timed.
    pub fn data(&self) -> &Data {
        &self.sets[self.timed_set()].data
    }

    /// A call of one build on the fixed draw, from the start.
    pub fn first_call(&self, build: BuildId) -> Call {
        self.sets[0].call(&self.judge.outputs, build, Setup::FRESH)
    }

    /// The further sets of inputs that run only where they are seen to end.
    pub fn risky_sets(&self) -> &[String] {
        &self.judge.spec.risky_sets
    }

    /// The same on the timed draw.
    pub fn timed_call(&self, build: BuildId) -> Call {
        self.sets[self.timed_set()].call(&self.judge.outputs, build, Setup::FRESH)
    }

    /// Whether any fill is random, so that no kernel can know the timed inputs.
    pub fn has_random_fills(&self) -> bool {
        self.timed_set() > 0
    }

    /// Whether every output has a reference other than the baseline.
    pub fn is_independent(&self) -> bool {
        self.judge.spec.is_independent()
    }

    /// How a build's check went, for the record.
    pub fn check_of(&self, build: BuildId) -> Option<&Check> {
        self.checks[build].as_ref()
    }

    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Says in the entry of a build that has passed whether it did so only because of rounding.
    /// Where that leaves a change unchecked it is a finding, and otherwise a note.
    pub fn write_rounding_into(&self, build: BuildId, entry: &mut Case) {
        if !self.check_of(build).is_some_and(|check| check.passed) {
            return;
        }
        let mut own = self.judge.excused.iter().filter(|excused| excused.build == build);
        match own.clone().find_map(|excused| excused.excuse.finding(&excused.origin)) {
            Some(finding) if entry.is_changed() => entry.findings.push(finding),
            Some(finding) => entry.notes.push(finding.message),
            None => entry.notes.extend(own.next().map(|first| first.excuse.note(&first.origin))),
        }
    }

    /// Says in the entry of a build that has passed what the check of a capture leaves open.
    pub fn write_replay_into(&self, build: BuildId, entry: &mut Case) {
        if !self.check_of(build).is_some_and(|check| check.passed) {
            return;
        }
        entry.findings.extend(self.mismatch.iter().map(|mismatch| {
            Finding::unchecked(
                format!("the application's own shaders give another result here: {mismatch}"),
                "capture it on this adapter; its result may depend on the device",
            )
        }));
        match self.vacuity.clone() {
            Some(vacuity) if entry.is_changed() => {
                entry
                    .findings
                    .push(Finding::unchecked(vacuity, "capture a frame where it does more"));
            }
            vacuity => entry.notes.extend(vacuity),
        }
    }

    /// The index of the set that is timed. Without a random fill, that is the fixed one.
    pub(crate) fn timed_set(&self) -> usize {
        self.sets.iter().position(|set| set.origin == Origin::Timed).unwrap_or(0)
    }

    /// Does now what the first check would otherwise begin with. It needs no device.
    pub fn run_builtin_reference(&mut self) -> Result<(), NoVerdict> {
        self.judge.consult_builtin_reference(&mut self.sets)
    }

    /// Checks a build on every set of inputs and under every poison. Where nothing else says what
    /// is right, the first build that passes does, so the baseline must go first.
    pub fn check(&mut self, build: BuildId, host: &mut dyn Host) -> Result<(), NoVerdict> {
        let sources = self.judge.sources(&self.judge.origin_of_files());
        let reference = if self.is_independent() { sources[0] } else { Reference::Baseline };
        let mut check =
            Check { passed: false, reference, values: 0, unwritten: 0, corruption_detected: false };
        let standard = *self.judge.standard.get_or_insert(build);
        let result = self.run_all(build, &mut check, host);
        if result.is_err() && standard == build {
            self.judge.standard = None;
            self.judge.excused.clear();
            self.sets.iter_mut().for_each(|set| self.judge.forget_adopted(set));
        }
        (check.passed, check.corruption_detected) = (result.is_ok(), result.is_ok());
        self.checks[build] = Some(check).filter(|check| check.values > 0 || result.is_ok());
        result
    }

    /// Holds one call of a build against the `expect` files, and checks nothing else.
    pub fn check_files(&mut self, build: BuildId, host: &mut dyn Host) -> Result<(), NoVerdict> {
        let origin = self.judge.origin_of_files();
        let set = self.sets.iter().position(|set| set.origin == origin).unwrap_or(0);
        self.judge.standard = Some(build);
        self.step(set, build, Setup::FRESH, host).map(drop)
    }

    fn run_all(
        &mut self,
        build: BuildId,
        check: &mut Check,
        host: &mut dyn Host,
    ) -> Result<(), NoVerdict> {
        if self.judge.awaits_builtin_reference(&self.sets) {
            host.before_reference();
        }
        self.run_builtin_reference()?;
        let first = Setup { reads_inputs: true, ..Setup::FRESH };
        let mut results = self.run(0, build, first, host)?;
        check.values = results
            .outputs
            .iter()
            .flat_map(|(_, columns)| columns)
            .map(|column| column.len() as u64)
            .sum();
        self.verify(0, build, first, &mut results, host)?;
        self.judge.rejects_corruption(&self.sets[0], results)?;

        let kept =
            |poison| Setup { memory: Memory::Kept, start: Start::Poison(poison), ..Setup::FRESH };
        let again = Setup {
            has_inputs: self.sets[0].nudges == 0,
            wipes_scratch: true,
            ..kept(Poison::Low)
        };
        let results = self.step(0, build, again, host)?;
        for ((start, columns), expectation) in
            results.outputs.iter().zip(self.sets[0].expectations.iter().flatten())
        {
            let Start::Poison(poison) = *start else { continue };
            let members = expectation.members.iter().zip(columns);
            check.unwritten += members
                .map(|(expectation, actual)| count_unwritten(expectation, actual, poison))
                .sum::<u64>();
        }
        if self.has_random_fills() {
            self.step(self.timed_set(), build, Setup::FRESH, host)?;
        }
        // A build that cannot read what a call leaves needs no fourth call.
        let reads_leftovers =
            self.data().plan(build).is_some_and(|plan| !plan.leftovers().is_empty());
        if reads_leftovers || !self.has_random_fills() {
            self.step(0, build, kept(Poison::High), host)?;
        }

        let mut set = self.timed_set() + 1;
        while set < self.sets.len() {
            if let Origin::Further(name) = &self.sets[set].origin
                && !host.admits(name, &self.sets[set].call(&self.judge.outputs, build, first))
            {
                // No other build can be held against what the standard one has not run.
                match self.judge.standard == Some(build) {
                    true => drop(self.sets.remove(set)),
                    false => set += 1,
                }
                continue;
            }
            // A captured shader that met its `expect` files speaks for them. Their tolerance has no
            // room for a candidate that rounds otherwise, and another set has the same inputs.
            let has_proxy = self.judge.spec.is_baseline_unedited
                && self.judge.standard == Some(BuildId::BASELINE)
                && build != BuildId::BASELINE;
            if has_proxy && self.sets[set].origin == Origin::Expected {
                set += 1;
                continue;
            }
            match self.step(set, build, first, host) {
                // Unchecked state may differ between runs, and so may all that follows from it.
                Err(error)
                    if error.cause == Cause::NotDeterministic
                        && self.sets[set].origin == Origin::Carried =>
                {
                    self.sets.remove(set);
                    self.notes.push("only calls on restored state are checked, since later ones are not deterministic".to_owned());
                }
                // The very shaders that made the `expect` files are not wrong for missing them.
                Err(error)
                    if error.cause == Cause::WrongOutput
                        && self.sets[set].origin == Origin::Expected
                        && build == BuildId::BASELINE
                        && self.judge.spec.is_baseline_unedited =>
                {
                    self.sets.remove(set);
                    self.judge.spec.forget_expect_files();
                    self.judge
                        .outputs
                        .iter_mut()
                        .for_each(|output| output.spec.forget_expect_file());
                    self.mismatch = error.message.lines().next().map(str::to_owned);
                    self.blamed = None;
                    check.reference = Reference::Baseline;
                }
                other => set += other.map(|_| 1)?,
            }
        }
        Ok(())
    }

    /// Checks a call as a program makes it: after others, on whatever those left in the scratch and
    /// the outputs. The inputs have changed meanwhile, so no leftover is the right answer.
    /// `memory` is [`Memory::Timed`], or [`Memory::Fresh`] for a build that is not timed.
    pub fn check_in_sequence(
        &mut self,
        build: BuildId,
        memory: Memory,
        host: &mut dyn Host,
    ) -> Result<(), NoVerdict> {
        let before = Call { memory, reads: Vec::new(), ..self.timed_call(build) };
        let is_same_data = !self.has_random_fills();
        let setup = Setup {
            memory: Memory::Kept,
            start: if is_same_data { Start::Poison(Poison::Marked) } else { Start::Data },
            has_inputs: is_same_data,
            wipes_scratch: is_same_data,
            reads_inputs: true,
        };
        let result = host
            .call(&before)
            .map_err(|error| error.of_build(build))
            .and_then(|_| self.step(0, build, setup, host));
        if let Some(check) = self.checks[build].as_mut().filter(|_| result.is_err()) {
            (check.passed, check.corruption_detected) = (false, false);
        }
        result.map(drop).map_err(|mut error| {
            if memory == Memory::Timed && error.cause == Cause::WrongOutput {
                error.message.insert_str(0, "after timing, ");
            }
            error
        })
    }

    /// For a build whose [`Self::check`] has just found a wrong output.
    pub fn dispute(&mut self, build: BuildId, host: &mut dyn Host) -> Option<Dispute> {
        let blamed = self.blamed.take().filter(|blamed| blamed.build == build)?;
        blamed.dispute(&mut self.judge, &mut self.sets[blamed.set], host)
    }

    /// Fails if a kernel that computes nothing would have passed on the fixed draw.
    pub fn reject_vacuous(&mut self) -> Result<(), NoVerdict> {
        let examine = |set: &InputSet| {
            let expectations: Vec<_> = set.expectations.iter().flatten().collect();
            let design = strength::Design::of(&set.data, &expectations);
            strength::reject_vacuous(&self.judge.outputs, &expectations, &design)
        };
        // A captured frame may find its own results in place, and is then checked without them too.
        let further = self.sets.iter().filter(|set| {
            self.judge.spec.is_captured
                && matches!(set.origin, Origin::Further(_))
                && !set.expectations.is_empty()
        });
        let results = std::iter::once(&self.sets[0]).chain(further).map(examine);
        let weakness = |result: &Result<Vec<_>, _>| result.as_ref().map_or(usize::MAX, Vec::len);
        let examined = results.min_by_key(weakness).expect("there is a first set");
        match examined {
            Ok(notes) => self.notes.extend(notes),
            // Nobody chose the inputs of a capture, so there is no mistake to mend.
            Err(error) if self.judge.spec.is_captured => {
                self.vacuity = error.message.lines().next().map(str::to_owned);
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// Lets go of all but what [`Self::check_in_sequence`] needs.
    pub fn shrink(&mut self) {
        self.sets.truncate(self.timed_set() + 1);
        self.sets[1..].iter_mut().for_each(|timed| timed.expectations.clear());
    }

    fn run(
        &mut self,
        set: usize,
        build: BuildId,
        setup: Setup,
        host: &mut dyn Host,
    ) -> Result<Results, NoVerdict> {
        let set = &mut self.sets[set];
        self.judge.consult_reference(set, host)?;
        let results = set.run(&self.judge.outputs, build, setup, host)?;
        set.adopt(&self.judge.outputs, &results);
        Ok(results)
    }

    fn step(
        &mut self,
        set: usize,
        build: BuildId,
        setup: Setup,
        host: &mut dyn Host,
    ) -> Result<Results, NoVerdict> {
        let mut results = self.run(set, build, setup, host)?;
        self.verify(set, build, setup, &mut results, host).map(|()| results)
    }

    fn verify(
        &mut self,
        set: usize,
        build: BuildId,
        setup: Setup,
        results: &mut Results,
        host: &mut dyn Host,
    ) -> Result<(), NoVerdict> {
        if let Some(difference) =
            self.judge.difference(&mut self.sets[set], Some(build), &mut results.outputs, host)
        {
            return Err(self.blame(set, build, setup, difference, host));
        }
        let data = &self.sets[set].data;
        let resources = data.plan(build).into_iter().flat_map(|plan| plan.resources.with_ids());
        for (id, input) in
            resources.filter(|(_, resource)| is_comparable_input(resource) && setup.reads_inputs)
        {
            const PART: usize = 1 << 18;
            let given = data.contents(build, id).map_or(&[][..], |bytes| bytes);
            let found = &results.contents[id];
            if given.par_chunks(PART).zip(found.par_chunks(PART)).any(|(a, b)| a != b)
                && let Some(message) = explain::changed_input(data, build, (id, input), found)
            {
                return Err(NoVerdict::new(Cause::WrongOutput, message).of_build(build));
            }
        }
        Ok(())
    }

    /// How the standard build differs from itself on a set, if it does.
    fn instability(&mut self, set: usize, host: &mut dyn Host) -> Option<Difference> {
        let start = Instant::now();
        let standard = self.judge.standard?;
        let set = &mut self.sets[set];
        (0..REPEATS).take_while(|&turn| turn == 0 || start.elapsed() < REPEATS_TIME).find_map(
            |_| {
                let mut results =
                    set.run(&self.judge.outputs, standard, Setup::FRESH, host).ok()?;
                self.judge.difference(set, Some(standard), &mut results.outputs, host)
            },
        )
    }

    fn blame(
        &mut self,
        set: usize,
        build: BuildId,
        setup: Setup,
        difference: Difference,
        host: &mut dyn Host,
    ) -> NoVerdict {
        let origin = self.sets[set].origin.clone();
        let standard = self.judge.standard.unwrap_or(build);
        let is_adopted = self.judge.sources(&origin)[difference.output] == Reference::Baseline;
        let is_first_call = setup.memory == Memory::Fresh;
        let has_passed_before = build == standard && origin == Origin::Fixed && !is_first_call;
        if (is_adopted || has_passed_before)
            && let Some(own) = self.instability(set, host)
        {
            let on = if let Origin::Further(name) = &origin {
                format!("the inputs `{name}`")
            } else {
                "the same inputs".to_owned()
            };
            let message = format!(
                "it is not deterministic: of two calls on {on}, {}\n  \
                 look for a race; if the order of threads may show, set `unordered`, `tolerance` or `unchecked`",
                own.contrast
            );
            return NoVerdict::new(Cause::NotDeterministic, message).of_build(standard);
        }

        let Difference { output, value, message, pattern, suggestion, images, .. } = difference;
        // A small error may be that of a lower precision, which the interpreter does not model.
        let is_disputable = is_first_call && origin != Origin::Carried && suggestion.is_none();
        self.blamed =
            value.filter(|_| is_disputable).map(|value| Blamed { build, set, output, value });
        let suggestion = suggestion.filter(|_| origin != Origin::Expected);
        let message = suggestion.map_or(message.clone(), |advice| format!("{message}; {advice}"));
        let stored = value.and_then(|value| {
            let wrong =
                WrongValue { set: &self.sets[set], outputs: &self.judge.outputs, output, value };
            wrong.describe(build, (standard != build).then_some(standard), host)
        });
        let lines = [Some(message), pattern, stored];
        let message = lines.into_iter().flatten().collect::<Vec<_>>().join("\n  ");
        let message = match &origin {
            Origin::Fixed if is_first_call => message,
            Origin::Fixed => format!("in a later call, {message}\n  {DEPENDS_ON_LEFTOVERS}"),
            Origin::Timed => format!(
                "on a second draw of the inputs, {message}\n  `--seed {}` repeats that draw",
                self.run_seed
            ),
            Origin::Expected if is_adopted => message,
            Origin::Expected => format!("against its `expect` file, {message}"),
            Origin::Carried => format!("in a second call on state that is not restored, {message}"),
            Origin::Further(name) => format!(
                "only on the inputs `{name}`, {message}\n  if the kernel is not meant for such values, \
                 narrow or delete [inputs.{name}] in the workload; `bench init` writes a guessed one out"
            ),
        };
        NoVerdict { images, ..NoVerdict::new(Cause::WrongOutput, message).of_build(build) }
    }
}
