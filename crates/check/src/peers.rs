//! Holds one case's outputs against another's: the points of a sweep, or the members of a group.

use shader_bench_workload::{Column, Role};

use crate::checker::Checker;
use crate::compare::Start;
use crate::host::Host;
use crate::input_set::InputSet;
use crate::poison::Poison;

/// The members of each output. Outputs go by the order of their names.
type Outputs = Vec<Vec<Column>>;

/// The outputs of a case on its fixed draw, and then on its timed one if that is another.
#[derive(Clone)]
pub struct Answer(Vec<Outputs>);

impl Checker {
    fn outputs_by_name(&self) -> Vec<usize> {
        let mut order: Vec<_> = (0..self.judge.outputs.len()).collect();
        order.sort_by_key(|&index| &self.judge.outputs[index].spec.name);
        order
    }

    /// The types and lengths of the outputs, and with `has_inputs` those of the inputs too. Cases
    /// that differ in this solve different problems.
    pub fn problem_shape(&self, has_inputs: bool) -> String {
        let members = |index: usize| {
            let members = self.judge.outputs[index].members.iter();
            members
                .map(|member| format!("{} {}", member.length(), member.number))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let mut parts: Vec<_> = self.outputs_by_name().into_iter().map(members).collect();
        let resources =
            self.data().plans().take(usize::from(has_inputs)).flat_map(|(_, plan)| &plan.resources);
        let inputs = resources
            .filter(|resource| resource.role == Role::Input && resource.item() == resource.name);
        parts.extend(inputs.map(|input| format!("{} {}", input.name, input.layout.rows.count)));
        parts.join("; ")
    }

    /// None until a build has passed.
    pub fn answer(&self) -> Option<Answer> {
        let outputs = |set: &InputSet| {
            let columns = |index: usize| {
                let expectation = set.expectations.get(index)?.as_ref()?;
                Some(expectation.members.iter().map(|member| member.values.clone()).collect())
            };
            self.outputs_by_name().into_iter().map(columns).collect::<Option<Outputs>>()
        };
        self.sets[..=self.timed_set()].iter().map(outputs).collect::<Option<_>>().map(Answer)
    }

    /// Where the answer of a case with the same [`Self::problem_shape`] differs from this one's.
    pub fn difference_from(&mut self, answer: &Answer, host: &mut dyn Host) -> Option<String> {
        (0..=self.timed_set()).zip(&answer.0).find_map(|(set, outputs)| {
            let mut actual = vec![(Start::Poison(Poison::Marked), Vec::new()); outputs.len()];
            for (index, columns) in self.outputs_by_name().into_iter().zip(outputs) {
                actual[index].1.clone_from(columns);
            }
            Some(self.judge.difference(&mut self.sets[set], None, &mut actual, host)?.contrast)
        })
    }
}
