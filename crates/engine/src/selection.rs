//! Which cases run. Every one of them is resolved here, so that bad input is found before measuring.

use std::collections::{BTreeSet, HashSet};

use shader_bench_builds::Build;
use shader_bench_record::{Case, Profile, Selection, Shard};
use shader_bench_runner::further_intervals;
use shader_bench_shader::sha256;
use shader_bench_workload::{CasePlan, CaseSpec, Planner};

use crate::agenda::{Agenda, families};
use crate::error::Error;
use crate::inputs::Inputs;
use crate::options::Options;
use crate::progress::Cancellation;

/// The ids of a case's entries, one for each candidate.
pub fn entry_ids(builds: &[Build], case: &str) -> Vec<String> {
    match &builds[1..] {
        several @ [_, _, ..] => {
            several.iter().map(|it| Case::qualified(case, Some(&it.label))).collect()
        }
        _ => vec![case.to_owned()],
    }
}

/// The witness of a point's sweep: the same case at the shader's own defaults.
pub fn defaults(planner: &Planner<'_>, spec: &CaseSpec, point: &CasePlan) -> Option<CasePlan> {
    let mut defaults = planner.at_defaults(spec)?;
    defaults.id += "/defaults";
    defaults.family.clone_from(&point.family);
    Some(defaults)
}

/// The index, from 1, and the count.
pub fn shard_of(options: &Options) -> Option<(u32, u32)> {
    match &options.resumed {
        Some(record) => record.selection.shard.as_ref().map(|shard| (shard.index, shard.count)),
        None => options.shard.map(|it| (it.index, it.count)),
    }
}

/// The selection for the record, and the cases that fall to this run.
pub fn select(
    inputs: &Inputs,
    options: &Options,
    profile: &Profile,
    cancellation: &Cancellation,
) -> Result<(Selection, Agenda), Error> {
    let ids_of = |case: &str| entry_ids(&inputs.builds, case);
    let ids = |cases: &[CasePlan]| cases.iter().flat_map(|case| ids_of(&case.id)).collect();
    let mut matching = CaseSpec::all(&inputs.workloads, profile)?;
    let resumed = options.resumed.as_ref().map(|record| &record.selection);
    if let Some(selection) = resumed {
        let recorded: HashSet<_> = selection.cases.iter().collect();
        matching.retain(|case| recorded.contains(&ids_of(&case.id)[0]));
    } else if let Some(filter) = options.pattern()? {
        let examples: Vec<_> = matching.iter().take(3).map(|case| case.id.clone()).collect();
        matching.retain(|case| filter.is_match(&case.id));
        if matching.is_empty() {
            return Err(Error::Options(format!(
                "--filter {filter} selects no case\n  ids look like {}; `bench list` prints them all",
                examples.join(", ")
            )));
        }
    }

    let mut left_out = resumed.map(|it| it.left_out.clone()).unwrap_or_default();
    let (planner, mut agenda) = (Planner::new(&inputs.builds), Agenda::default());
    let mut sweeps = HashSet::new();
    for spec in matching {
        cancellation.check()?;
        let case = planner.resolve(&spec)?;
        if options.only_changed && resumed.is_none() && !case.is_changed() {
            left_out.extend(ids_of(&case.id));
            continue;
        }
        if spec.workload.source.folder.is_some() {
            spec.validate_data(&case)?;
        }
        if case.is_sweep() && sweeps.insert((case.workload.clone(), case.size)) {
            agenda.defaults.extend(defaults(&planner, &spec, &case));
        }
        agenda.cases.push(case);
    }

    let cases = &mut agenda.cases;
    let workloads: BTreeSet<_> =
        cases.iter().map(|case| format!("{} {}\n", case.workload_sha256, case.workload)).collect();
    let used: BTreeSet<_> = cases.iter().map(|case| &case.workload).collect();
    let scripts: Vec<_> =
        used.into_iter().flat_map(|name| &inputs.scripts[name]).map(|(_, hash)| hash).collect();
    let mut selection = Selection {
        builtin_workloads: inputs.workloads.iter().all(|it| it.source.folder.is_none())
            && options.sizes.is_empty()
            && options.settings.is_empty(),
        sizes: options.sizes.clone(),
        settings: options.settings.iter().map(ToString::to_string).collect(),
        guessed_workloads: inputs.is_guessed,
        workloads_sha256: sha256(workloads),
        references_sha256: (!scripts.is_empty()).then(|| sha256(scripts)),
        cases: ids(cases),
        further_intervals: further_intervals(&*cases) as u32,
        left_out,
        shard: None,
        corpus: None,
    };
    if let Some((index, count)) = shard_of(options) {
        // Alternatives stay together, since they are sampled against each other.
        let groups = families(cases).into_iter().skip(index.saturating_sub(1) as usize);
        let own: HashSet<_> =
            groups.step_by(count.max(1) as usize).flatten().map(|case| case.id.clone()).collect();
        cases.retain(|case| own.contains(&case.id));
        selection.shard = Some(Shard { index, count, cases: ids(cases) });
    }
    Ok((selection, agenda))
}
