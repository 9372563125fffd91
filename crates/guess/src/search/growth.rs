//! Makes a problem that the search found into one that can be timed at any size.
//!
//! One extent is tried at twice and at three times its value. If all that follows from it then
//! rises in equal steps, it becomes a multiple of `n`.

use std::rc::Rc;

use shader_bench_inspect::rehearsal::Cover;
use shader_bench_workload::WorkloadFile;
use shader_bench_workload::format::Amount;
use toml::Value;

use super::explorer::{Explorer, MAX_EFFORT};
use super::problem::Problem;
use super::roles::Role;
use super::trial::Trial;
use crate::items::Source;
use crate::poly::Sum;
use crate::probe::Extent;

/// What may grow with `n`.
#[derive(Clone, Copy)]
enum Lever {
    Value(Source),
    /// The workgroups of a step along an axis.
    Groups(usize, usize),
}

impl Lever {
    fn pulled(self, problem: &Problem, factor: u64) -> Problem {
        let mut grown = problem.clone();
        match (self, &mut grown.shape) {
            (Self::Value(source), _) => {
                _ = grown.values.entry(source).and_modify(|value| *value *= factor as f64)
            }
            (Self::Groups(step, axis), Some(shape)) => shape.groups[step][axis] *= factor,
            _ => {}
        }
        grown
    }
}

/// `first` at an `n` of 1, and `step` more for each further one.
fn line(first: f64, step: f64) -> Sum {
    Sum::named("n", 1.0).scaled(step).shifted(first - step)
}

/// Puts a number in place of `n` in arithmetic.
fn freeze_text(text: &mut String, size: u64) {
    let is_in_a_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    let words = text.split_inclusive(|letter| !is_in_a_name(letter));
    let frozen = words.map(|word| match word.strip_prefix('n') {
        Some(rest) if !rest.starts_with(is_in_a_name) => format!("{size}{rest}"),
        _ => word.to_owned(),
    });
    *text = frozen.collect();
}

fn freeze(value: &mut Value, size: u64) {
    match value {
        Value::String(text) => freeze_text(text, size),
        Value::Array(parts) => parts.iter_mut().for_each(|part| freeze(part, size)),
        Value::Table(parts) => parts.iter_mut().for_each(|(_, part)| freeze(part, size)),
        _ => {}
    }
}

/// Frees `n` for another use. The reading's parameters and fills keep the values that they had.
fn freeze_file(file: &mut WorkloadFile, size: u64) {
    for amount in file.params.values_mut() {
        if let Amount::Text(text) = amount {
            freeze_text(text, size);
        }
    }
    let specs = file.buffers.values_mut().chain(file.textures.values_mut());
    let own = specs.flat_map(|spec| spec.fill.iter_mut().chain(&mut spec.value));
    own.chain(file.inputs.values_mut().flat_map(|set| set.values_mut()))
        .for_each(|value| freeze(value, size));
}

impl Explorer<'_> {
    /// The problem at twice and at three times its size, if it grows evenly and stays sound.
    fn grown(&mut self, trial: &Trial, lever: Lever) -> Option<[Rc<Trial>; 2]> {
        let invocations = |trial: &Trial| Extent::of(&trial.staged.plan).invocations;
        let mut at = |factor: u64| {
            let grown = self.trial_again(lever.pulled(&trial.problem, factor), MAX_EFFORT)?;
            (grown.is_usable && grown.blemishes.is_subset(&trial.blemishes)).then_some(grown)
        };
        let third = at(3).filter(|third| invocations(third) >= 2.0 * invocations(trial))?;
        // Where two axes grow, the workgroups that are written would grow with the square of `n`.
        let mut steps = trial.staged.groups().into_iter().zip(third.staged.groups());
        let has_one_axis =
            steps.all(|(own, grown)| (0..3).filter(|&axis| grown[axis] > own[axis]).count() <= 1);
        let is_linear = has_one_axis
            && invocations(&third) <= 3.0 * invocations(trial)
            && third.rehearsal.effort <= 4 * trial.rehearsal.effort;
        let second = is_linear.then(|| at(2))??;
        let is_even = trial.problem.values.iter().all(|(source, first)| {
            let [second, third] = [&second, &third].map(|own| own.problem.values[source]);
            second >= *first && third - second == second - first
        });
        is_even.then_some([second, third])
    }

    /// The workload of a problem, which has that problem at an `n` of 1.
    pub fn growing(&mut self, trial: &Trial) -> WorkloadFile {
        let template = self.trials.template;
        let mut file = self.trials.file(trial);
        let sets = self.trials.fitting_sets(trial, &file);
        file.inputs.retain(|name, _| sets.contains(name));
        file.risky_inputs.clear();
        freeze_file(&mut file, trial.problem.size);

        let mut levers = Vec::new();
        for (stage, run) in trial.staged.stages.iter().zip(&trial.rehearsal.runs) {
            let axes = stage.flow.axes().into_iter().rev();
            let open =
                axes.filter(|&axis| run.covers.is_some_and(|covers| covers[axis] == Cover::Open));
            levers.extend(open.map(|axis| Lever::Groups(run.step, axis)));
        }
        let extents = trial.staged.integers().into_iter().rev().filter(|&source| {
            trial.problem.values.contains_key(&source) && trial.staged.role(source) == Role::Extent
        });
        levers.extend(extents.map(Lever::Value));
        let found = levers
            .into_iter()
            .find_map(|lever| self.has_budget().then(|| self.grown(trial, lever))?);
        let Some([second, third]) = found else { return file };

        for (&source, &first) in &trial.problem.values {
            let value = line(first, second.problem.values[&source] - first);
            match source {
                _ if value.constant().is_some() => {}
                Source::Length(item) => template.put_length(&mut file, item, &value.amount()),
                _ => template.put(&mut file, source, &value.to_value()),
            }
        }
        let [first, second_fit, third_fit] =
            [trial, &second, &third].map(|own| self.trials.fitting(own));
        for (item, &length) in &first.lengths {
            let [middle, last] = [&second_fit, &third_fit].map(|fitting| fitting.lengths[item]);
            let step = middle.saturating_sub(length).max(last.saturating_sub(middle));
            template.put_length(&mut file, *item, &line(length as f64, step as f64).amount());
        }
        for (item, sides) in &first.sides {
            let grown = [0, 1].map(|axis| {
                let [middle, last] =
                    [&second_fit, &third_fit].map(|fitting| fitting.sides[item][axis]);
                let step = middle.saturating_sub(sides[axis]).max(last.saturating_sub(middle));
                line(sides[axis] as f64, step as f64).amount()
            });
            template.put_sides(&mut file, *item, &grown);
        }
        for (step, (own, last)) in
            trial.staged.groups().into_iter().zip(third.staged.groups()).enumerate()
        {
            let groups = [0, 1, 2].map(|axis| {
                let count = own[axis] as f64;
                line(count, if last[axis] > own[axis] { count } else { 0.0 })
            });
            template.put_groups(&mut file, step, groups, first.workgroups[step]);
        }
        file
    }
}
