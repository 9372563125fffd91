//! Many workloads in one run, each with a bug planted in its candidate.

use shader_bench_record::Status;

use crate::support::{Outcome, Project};

const PRELUDE: &str = "import sys, numpy as np
load = lambda name: np.load(f'{sys.argv[1]}/{name}.npy')
save = lambda name, array: np.save(f'{sys.argv[1]}/expected/{name}.npy', array)
";

pub struct Planted {
    pub project: Project,
    /// Each workload, with what the message about its candidate must hold.
    expected: Vec<(String, String)>,
}

impl Planted {
    pub fn new() -> Self {
        Self { project: Project::empty(), expected: Vec::new() }
    }

    /// The workload's shader is `k`. The baseline is held against `reference`, which is Python,
    /// unless that is empty. The candidate has `wrong` for `right`, and must fail in `output`.
    #[track_caller]
    pub fn add(
        &mut self,
        name: &str,
        workload: &str,
        source: &str,
        reference: &str,
        [right, wrong, output]: [&str; 3],
    ) {
        assert!(source.contains(right), "{name} lacks `{right}`");
        self.project.write(&format!("a/{name}.wgsl"), source);
        self.project.write(&format!("b/{name}.wgsl"), source.replace(right, wrong));
        self.workload(name, workload, reference, output);
    }

    /// For shaders that are written apart.
    pub fn workload(&mut self, name: &str, workload: &str, reference: &str, output: &str) {
        let mut text = format!("sizes = [1]\n{}", workload.replace("'k'", &format!("'{name}'")));
        if !reference.is_empty() {
            text.insert_str(0, &format!("reference = 'python3 {name}.py'\n"));
            self.project.write(&format!("{name}.py"), format!("{PRELUDE}{reference}\n"));
        }
        self.project.write(&format!("{name}.toml"), text);
        self.expected.push((name.to_owned(), format!("`{output}")));
    }

    /// Every baseline is right, and every candidate is caught.
    #[track_caller]
    pub fn run(&self) -> Outcome {
        let outcome = self.project.compare().exits(3);
        assert_eq!(outcome.cases().len(), self.expected.len());
        let missed = self.expected.iter().filter_map(|(name, output)| {
            let case = outcome.cases().iter().find(|case| case.workload == *name).unwrap();
            let message = case.message.clone().unwrap_or_default();
            let is_caught = case.status == Status::WrongOutput
                && case.baseline.check.as_ref().is_some_and(|check| check.passed)
                && message.starts_with("candidate: ")
                && message.contains(output);
            (!is_caught).then(|| format!("{name}: {:?}: {message}", case.status))
        });
        let missed: Vec<_> = missed.collect();
        assert!(missed.is_empty(), "{}", missed.join("\n"));
        outcome
    }
}
