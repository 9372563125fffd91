//! What a hunt adds to the workload.

use std::rc::Rc;

use shader_bench_record::Finding;

use super::pair::Pair;
use super::trial::Trial;

/// Each costs a compilation and a few calls.
const MAX_PROBLEMS: usize = 6;

#[derive(Default)]
pub(super) struct Catch {
    /// The pairs that the adapter will run, with those that it would have run anyway.
    pub run: Vec<Rc<Pair>>,
    /// The others, each with what it is for.
    pub problems: Vec<(Rc<Trial>, &'static str)>,
    pub findings: Vec<Finding>,
}

impl Catch {
    /// Says whether the pair's problem will be run.
    pub fn add(&mut self, pair: &Rc<Pair>, purpose: &'static str) -> bool {
        if self.run.iter().any(|own| Rc::ptr_eq(&own.trial, &pair.trial)) {
            return true;
        }
        let has_room = self.problems.len() < MAX_PROBLEMS;
        if has_room {
            self.problems.push((pair.trial.clone(), purpose));
            self.run.push(pair.clone());
        }
        has_room
    }
}
