//! A case that the simulation can run, and a run of such cases.

use std::rc::Rc;
use std::sync::Arc;

use shader_bench_builds::Build;
use shader_bench_record::{Case, Language, Profile, Race};
use shader_bench_runner::{Activity, Finished, Job, Observer, Settings};
use shader_bench_workload::{CasePlan, CaseSpec, Document, Plan, Source, Step, Transfer, Workload};

use crate::backend::Simulated;

const WORKLOAD: &str = "buffers.src = { length = 'n', fill = 'bits' }
buffers.dst = { length = 'n', output = true }
passes = [{ shader = 'k', groups = [1] }]";
/// It only gives the buffers their types. Copies take its place.
const SHADER: &str = "@group(0) @binding(0) var<storage, read> src: array<u32>;
@group(0) @binding(1) var<storage, read_write> dst: array<u32>;
@compute @workgroup_size(1) fn main() { dst[0] = src[0]; }";

/// A case whose builds each copy its input to its output as often as `copies` says.
pub fn copying_case(copies: &[usize], profile: &Profile) -> CasePlan {
    copying_case_of_size(8, copies, profile)
}

pub fn copying_case_of_size(size: u64, copies: &[usize], profile: &Profile) -> CasePlan {
    let text = format!("sizes = [{size}]\n{WORKLOAD}");
    let document = Document { label: "k.toml".to_owned(), text };
    let workload = Workload::new(Source { name: "k".to_owned(), document, folder: None });
    let workload = Arc::new(workload.expect("the workload is well formed"));
    let mut build = Build::empty("build");
    build.add("k", "k.wgsl".to_owned(), Language::Wgsl, SHADER.into());
    let specs = CaseSpec::all(&[workload], profile).expect("the workload has a size");
    let mut case = specs[0].resolve(&vec![build; copies.len()]).expect("the shader fits");

    for (plan, &copies) in case.builds.iter_mut().flatten().zip(copies) {
        let [from, to] = ["src", "dst"].map(|name| plan.find(name).expect("it is declared").0);
        let copy = Step::Copy(Transfer::between_starts(from, to, plan.resources[to].shape.bytes()));
        let copying = Plan { programs: Vec::new(), steps: vec![copy; copies], ..(**plan).clone() };
        *plan = Arc::new(copying);
    }
    case
}

/// All that a run reported.
#[derive(Debug, Default)]
pub struct Outcome {
    pub cases: Vec<Case>,
    pub races: Vec<Result<Race, String>>,
}

impl Observer for Outcome {
    fn activity(&mut self, _: Activity) {}

    fn finished(&mut self, entries: Vec<Finished>) {
        self.cases.extend(entries.into_iter().map(|entry| entry.case));
    }

    fn raced(&mut self, race: Result<Race, String>) {
        self.races.push(race);
    }
}

/// Runs jobs as a worker does.
pub fn run(backend: &Rc<Simulated>, jobs: &[Job], settings: &Settings) -> Outcome {
    let mut outcome = Outcome::default();
    shader_bench_runner::run(backend.clone(), jobs, settings, &mut outcome);
    outcome
}
