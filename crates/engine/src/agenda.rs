//! What is left to do, worked out from the plans and the record so far.

use std::collections::{HashMap, HashSet};

use shader_bench_record::{Case, Record, Status};
use shader_bench_runner::{Family, Job, RacePlan, Settings, Witness};
use shader_bench_workload::CasePlan;

/// The cases in their families, in the order of each family's first case.
pub fn families<T>(
    cases: impl IntoIterator<Item = T>,
    family_of: impl Fn(&T) -> Option<String>,
) -> Vec<Vec<T>> {
    let mut families = Vec::<Vec<_>>::new();
    let mut positions = HashMap::new();
    for case in cases {
        let position =
            family_of(&case).map(|name| *positions.entry(name).or_insert(families.len()));
        match position.and_then(|position| families.get_mut(position)) {
            Some(family) => family.push(case),
            None => families.push(vec![case]),
        }
    }
    families
}

#[derive(Default)]
pub struct Agenda {
    /// All that fall to this run, finished or not.
    pub cases: Vec<CasePlan>,
    /// The points of sweeps at their shaders' own defaults.
    pub defaults: Vec<CasePlan>,
    /// The ids of witnesses that ended a worker.
    pub barred_witnesses: HashSet<String>,
    /// The first entrant of each race that could not be run.
    pub barred_races: HashSet<String>,
}

impl Agenda {
    /// The cases that lack an entry, or else the sweeps that have not raced.
    pub fn jobs(&self, record: &Record, settings: &Settings) -> Vec<Job> {
        let entries: HashMap<_, _> =
            record.cases.iter().map(|entry| (entry.shared_id(), entry)).collect();
        let pending = families(&self.cases, |case| case.family.clone())
            .into_iter()
            .filter_map(|family| self.family(&family, &entries));
        let jobs: Vec<_> = pending.map(Job::Family).collect();
        if jobs.is_empty() { self.races(record, settings) } else { jobs }
    }

    fn family(&self, all: &[&CasePlan], entries: &HashMap<&str, &Case>) -> Option<Family> {
        let cases: Vec<_> = all
            .iter()
            .filter(|case| !entries.contains_key(&*case.id))
            .map(|&case| case.clone())
            .collect();
        let first = cases.first()?;
        let is_vouched_for = all.iter().all(|case| case.checks.is_independent());
        let is_cross_checked =
            all.len() > 1 && (!is_vouched_for || all.iter().any(|case| case.is_sweep()));
        let mut witnesses = Vec::new();
        if is_cross_checked && !is_vouched_for {
            let defaults = self.defaults.iter().filter(|case| case.family == first.family);
            let vouched = all.iter().copied().filter(|case| case.checks.is_independent()).take(1);
            // A resumed run has lost the outputs that the finished cases were held against.
            let is_first_of_its_kind = |case: &&CasePlan| {
                let agreement = entries
                    .get(&*case.id)
                    .filter(|entry| entry.status == Status::Ok)
                    .and_then(|entry| entry.agreement.as_ref());
                agreement.is_some_and(|agreed| {
                    agreed.same_as.as_ref() == Some(&case.id) && !agreed.is_trusted
                })
            };
            let earlier =
                all.iter().copied().filter(is_first_of_its_kind).map(|case| (case, false));
            let all = defaults.chain(vouched).map(|case| (case, true)).chain(earlier);
            let allowed = all.filter(|(case, _)| !self.barred_witnesses.contains(&case.id));
            witnesses.extend(
                allowed.map(|(case, is_trusted)| Witness { case: case.clone(), is_trusted }),
            );
        }
        let workloads: HashSet<_> = all.iter().map(|case| &case.workload).collect();
        Some(Family {
            cases,
            is_cross_checked,
            compares_input_shapes: workloads.len() == 1,
            witnesses,
        })
    }

    fn races(&self, record: &Record, settings: &Settings) -> Vec<Job> {
        let plans: HashMap<_, _> = self.cases.iter().map(|case| (&*case.id, case)).collect();
        let race = |(family, entries): (&str, Vec<&Case>)| {
            let name = entries[0].candidate_name.as_deref();
            let build =
                settings.subjects().find(|&build| settings.candidate_name(build) == name)?;
            let cases =
                entries.iter().map(|entry| plans.get(entry.shared_id()).map(|&plan| plan.clone()));
            let plan =
                RacePlan { family: family.to_owned(), build, cases: cases.collect::<Option<_>>()? };
            (!self.barred_races.contains(&plan.first_entrant(settings))).then_some(Job::Race(plan))
        };
        record.open_races().into_iter().filter_map(race).collect()
    }
}
