//! The calls that make up the check of one build, and what a difference in each of them means.

use std::time::{Duration, Instant};

use rayon::prelude::*;
use shader_bench_record::{Check, Reference};
use shader_bench_workload::{Cause, CheckSpec, Data, NoVerdict, Role};

use crate::compare::{Start, count_unwritten};
use crate::draws::Draws;
use crate::explain;
use crate::host::{Call, Host, Memory};
use crate::input_set::{InputSet, Origin, Results, Setup, is_comparable_input};
use crate::judge::{Difference, Judge};
use crate::output::Output;
use crate::poison::Poison;
use crate::strength;

/// Before a difference is blamed on a build, the baseline is run again this often, or this long.
const REPEATS: usize = 8;
const REPEATS_TIME: Duration = Duration::from_secs(2);

const DEPENDS_ON_LEFTOVERS: &str = "its first call passed, so it has a race or uses what an earlier call left: \
    scratch that must be zero for each call needs `check = false`, and an output that is read needs a `fill`";

/// Checks the builds of one case. Builds are told by their index.
pub struct Checker {
    pub(crate) judge: Judge,
    /// The timed set comes first.
    pub(crate) sets: Vec<InputSet>,
    /// For each build that has been checked.
    checks: Vec<Option<Check>>,
    notes: Vec<String>,
}

impl Checker {
    /// `timeout` is that of each run of a reference command.
    pub fn new(
        spec: &CheckSpec,
        draws: Draws,
        seed: u64,
        timeout: Duration,
    ) -> Result<Self, NoVerdict> {
        let Draws { plans, timed, redrawn } = draws;
        let runnable: Vec<_> = plans.iter().flatten().map(|plan| &**plan).collect();
        let is_carried =
            |role: Role| role.is_filled() && role != Role::Input && !role.is_restored();
        let carries =
            runnable.iter().flat_map(|plan| &plan.resources).any(|it| is_carried(it.role));

        let mut sets = vec![InputSet::new(Origin::Timed, timed.clone())];
        sets.extend(redrawn.map(|data| InputSet::new(Origin::Redrawn, data)));
        sets.extend(carries.then(|| InputSet::new(Origin::Carried, timed)));
        if spec.expects_apart() {
            let data = match spec.expect_inputs.as_deref() {
                None => sets[0].data.clone(),
                set => Data::new(&plans, &spec.folder, seed, set).map_err(NoVerdict::failed)?,
            };
            sets.push(InputSet::new(Origin::Expected, data));
        }
        for name in &spec.input_sets {
            sets.push(InputSet::new(
                Origin::Further(name.clone()),
                Data::new(&plans, &spec.folder, seed, Some(name)).map_err(NoVerdict::failed)?,
            ));
        }
        let outputs = spec.outputs.iter().map(|output| Output::new(output, &runnable)).collect();
        let judge = Judge { spec: spec.clone(), outputs, standard: None, seed, timeout };
        Ok(Self { judge, sets, checks: vec![None; plans.len()], notes: Vec::new() })
    }

    /// The inputs that are timed.
    pub fn data(&self) -> &Data {
        &self.sets[0].data
    }

    /// A call of one build on the timed inputs, from the start.
    pub fn first_call(&self, build: usize) -> Call {
        self.sets[0].call(&self.judge.outputs, build, Setup::FRESH, false)
    }

    /// The further sets of inputs that run only where they are seen to end.
    pub fn risky_sets(&self) -> &[String] {
        &self.judge.spec.risky_sets
    }

    /// Whether every output has a reference other than the baseline.
    pub fn is_independent(&self) -> bool {
        self.judge.spec.is_independent()
    }

    /// How a build's check went, for the record.
    pub fn check_of(&self, build: usize) -> Option<&Check> {
        self.checks[build].as_ref()
    }

    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The index of the set that follows the timed one. Without a random fill, that is itself.
    fn second_set(&self) -> usize {
        self.sets.iter().position(|set| set.origin == Origin::Redrawn).unwrap_or(0)
    }

    /// Checks a build on every set of inputs and under every poison. Where nothing else says what
    /// is right, the first build that passes does, so the baseline must go first.
    pub fn check(&mut self, build: usize, host: &mut dyn Host) -> Result<(), NoVerdict> {
        let sources = self.judge.sources(&self.judge.origin_of_files());
        let reference = if self.is_independent() { sources[0] } else { Reference::Baseline };
        let mut check =
            Check { passed: false, reference, values: 0, unwritten: 0, corruption_detected: false };
        let standard = *self.judge.standard.get_or_insert(build);
        let result = self.run_all(build, &mut check, host);
        if result.is_err() && standard == build {
            self.judge.standard = None;
            self.sets.iter_mut().for_each(|set| self.judge.forget_adopted(set));
        }
        (check.passed, check.corruption_detected) = (result.is_ok(), result.is_ok());
        self.checks[build] = Some(check).filter(|check| check.values > 0 || result.is_ok());
        result
    }

    fn run_all(
        &mut self,
        build: usize,
        check: &mut Check,
        host: &mut dyn Host,
    ) -> Result<(), NoVerdict> {
        self.judge.consult_builtin_reference(&mut self.sets, host)?;
        let first = Setup { reads_inputs: true, ..Setup::FRESH };
        let mut results = self.run(0, build, first, host)?;
        check.values = results.outputs.iter().flat_map(|it| &it.1).map(|it| it.len() as u64).sum();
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
            check.unwritten +=
                members.map(|(it, actual)| count_unwritten(it, actual, poison)).sum::<u64>();
        }
        self.step(self.second_set(), build, kept(Poison::High), host)?;

        let mut set = self.second_set() + 1;
        while set < self.sets.len() {
            if let Origin::Further(name) = &self.sets[set].origin
                && !host
                    .admits(name, &self.sets[set].call(&self.judge.outputs, build, first, false))
            {
                // No other build can be held against what the standard one has not run.
                match self.judge.standard == Some(build) {
                    true => drop(self.sets.remove(set)),
                    false => set += 1,
                }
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
                other => set += other.map(|_| 1)?,
            }
        }
        Ok(())
    }

    /// Checks a call as the timed ones are: after others, on whatever those left in the scratch and
    /// the outputs. The inputs have changed meanwhile, so no leftover is the right answer.
    /// `memory` is [`Memory::Timed`], or [`Memory::Fresh`] for a build that is not timed.
    pub fn check_in_sequence(
        &mut self,
        build: usize,
        memory: Memory,
        host: &mut dyn Host,
    ) -> Result<(), NoVerdict> {
        let before =
            self.sets[0].call(&self.judge.outputs, build, Setup { memory, ..Setup::FRESH }, false);
        let set = self.second_set();
        let start = if set == 0 { Start::Poison(Poison::Marked) } else { Start::Data };
        let setup = Setup {
            memory: Memory::Kept,
            start,
            has_inputs: set == 0,
            wipes_scratch: set == 0,
            reads_inputs: true,
        };
        let result = host
            .call(&Call { reads: Vec::new(), ..before })
            .map_err(|error| error.of_build(build))
            .and_then(|_| self.step(set, build, setup, host));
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

    /// Fails if a kernel that computes nothing would have passed on the timed inputs.
    pub fn reject_vacuous(&mut self) -> Result<(), NoVerdict> {
        let expectations: Vec<_> = self.sets[0].expectations.iter().flatten().collect();
        let design = strength::Design::of(self.data(), &expectations);
        let notes = strength::reject_vacuous(&self.judge.outputs, &expectations, &design)?;
        self.notes.extend(notes);
        Ok(())
    }

    /// Lets go of all but the sets that [`Self::check_in_sequence`] needs.
    pub fn shrink(&mut self) {
        self.sets.truncate(self.second_set() + 1);
    }

    fn run(
        &mut self,
        set: usize,
        build: usize,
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
        build: usize,
        setup: Setup,
        host: &mut dyn Host,
    ) -> Result<Results, NoVerdict> {
        let mut results = self.run(set, build, setup, host)?;
        self.verify(set, build, setup, &mut results, host).map(|()| results)
    }

    fn verify(
        &mut self,
        set: usize,
        build: usize,
        setup: Setup,
        results: &mut Results,
        host: &mut dyn Host,
    ) -> Result<(), NoVerdict> {
        if let Some(difference) =
            self.judge.difference(&mut self.sets[set], &mut results.outputs, host)
        {
            return Err(self.blame(set, build, setup, difference, host));
        }
        let data = &self.sets[set].data;
        let resources =
            data.plan(build).into_iter().flat_map(|plan| plan.resources.iter().enumerate());
        for (id, input) in resources.filter(|(_, it)| is_comparable_input(it) && setup.reads_inputs)
        {
            const PART: usize = 1 << 18;
            let (given, found) =
                (data.contents(build, id).map_or(&[][..], |it| it), &results.contents[id]);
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
        let (start, standard, set) = (Instant::now(), self.judge.standard?, &mut self.sets[set]);
        (0..REPEATS).take_while(|&turn| turn == 0 || start.elapsed() < REPEATS_TIME).find_map(
            |_| {
                let mut results =
                    set.run(&self.judge.outputs, standard, Setup::FRESH, host).ok()?;
                self.judge.difference(set, &mut results.outputs, host)
            },
        )
    }

    fn blame(
        &mut self,
        set: usize,
        build: usize,
        setup: Setup,
        difference: Difference,
        host: &mut dyn Host,
    ) -> NoVerdict {
        let origin = self.sets[set].origin.clone();
        let standard = self.judge.standard.unwrap_or(build);
        let is_adopted = self.judge.sources(&origin)[difference.output] == Reference::Baseline;
        let is_first_call = setup.memory == Memory::Fresh;
        let has_passed_before = build == standard && origin == Origin::Timed && !is_first_call;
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

        let Difference { message, suggestion, images, .. } = difference;
        let suggestion = suggestion.filter(|_| origin != Origin::Expected);
        let message = suggestion.map_or(message.clone(), |it| format!("{message}; {it}"));
        let message = match &origin {
            Origin::Timed if is_first_call => message,
            Origin::Redrawn if self.fails_afresh(set, build, host) => {
                format!("on a second draw of the inputs, {message}")
            }
            Origin::Timed | Origin::Redrawn => {
                format!("in a later call, {message}\n  {DEPENDS_ON_LEFTOVERS}")
            }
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

    fn fails_afresh(&mut self, set: usize, build: usize, host: &mut dyn Host) -> bool {
        let set = &mut self.sets[set];
        let results = set.run(&self.judge.outputs, build, Setup::FRESH, host);
        results.is_ok_and(|mut it| self.judge.difference(set, &mut it.outputs, host).is_some())
    }
}
