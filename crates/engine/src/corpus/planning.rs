//! What planning needs for every shader of a corpus, and the cases of a workload.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use shader_bench_builds::document::InputError;
use shader_bench_builds::shell::Deadline;
use shader_bench_builds::{Build, BuildError, Corpus};
use shader_bench_record::Profile;
use shader_bench_workload::{Adjustments, CaseSpec, Planner, Workload, variants};

use super::spool::Resolved;
use crate::options::Options;

pub struct Planning<'a> {
    pub corpus: &'a Corpus,
    /// With no shaders.
    pub builds: &'a [Build],
    pub options: &'a Options,
    pub profile: &'a Profile,
    pub is_software: bool,
    pub deadline: Deadline<'a>,
    /// For each `--set`, whether any workload has its name.
    pub is_set: Vec<AtomicBool>,
}

impl Planning<'_> {
    fn adjustments(&self) -> Adjustments {
        Adjustments { sizes: self.options.sizes.clone(), settings: self.options.settings.clone() }
    }

    /// Compiles the sources of one build for a workload, or else with no defines of a workload's.
    pub fn compile(
        &self,
        build: (usize, &mut Build),
        workload: Option<&Arc<Workload>>,
    ) -> Result<(), BuildError> {
        let variants = match workload {
            Some(workload) => variants(
                &self.adjustments().before_builds(std::slice::from_ref(workload)),
                &[self.profile],
            ),
            None => [(String::new(), [Default::default()].into())].into(),
        };
        self.corpus.compile(build, &variants, self.deadline)
    }

    pub fn cases(
        &self,
        workload: Arc<Workload>,
        builds: &[Build],
        planner: &Planner<'_>,
    ) -> Result<Vec<Resolved>, InputError> {
        let (mut adjustments, mut workloads) = (self.adjustments(), [workload]);
        // Most workloads lack a name that `--set` gives. It is misspelt only if all do.
        let mut flags = self.is_set.iter();
        adjustments.settings.retain(|setting| {
            let alone = Adjustments { sizes: Vec::new(), settings: vec![setting.clone()] };
            let is_known = alone.apply(&mut workloads.clone(), builds).is_ok();
            flags.next().into_iter().for_each(|it| _ = it.fetch_or(is_known, Ordering::Relaxed));
            is_known
        });
        adjustments.apply(&mut workloads, builds)?;
        workloads[0].fit_to(self.is_software);
        let (mut sweeps, mut cases) = (HashSet::new(), Vec::new());
        for spec in CaseSpec::all(&workloads, self.profile)? {
            let case = planner.resolve(&spec)?;
            spec.validate_data(&case)?;
            let is_first_point = case.is_sweep() && sweeps.insert(case.size);
            let defaults =
                is_first_point.then(|| crate::selection::defaults(planner, &spec, &case)).flatten();
            cases.push(Resolved::Planned(Box::new(case), defaults.map(Box::new)));
        }
        Ok(cases)
    }
}
