//! Which cases run. Every one of them is resolved here, so that bad input is found before measuring.

use std::collections::{BTreeSet, HashSet};

use shader_bench_record::{Profile, Selection, Shard};
use shader_bench_shader::sha256;
use shader_bench_workload::Case;

use crate::error::Error;
use crate::inputs::Inputs;
use crate::options::Options;
use crate::progress::Cancellation;

/// The selection for the record, and the cases that fall to this run.
pub fn select(
    inputs: &Inputs,
    options: &Options,
    profile: &Profile,
    cancellation: &Cancellation,
) -> Result<(Selection, Vec<Case>), Error> {
    let builds = inputs.pair();
    let mut matching = Case::all(&inputs.workloads, profile)?;
    let resumed = options.resumed.as_ref().map(|record| &record.selection);
    if let Some(selection) = resumed {
        let recorded: HashSet<_> = selection.cases.iter().collect();
        matching.retain(|case| recorded.contains(&case.id));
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

    let (mut cases, mut left_out) =
        (Vec::new(), resumed.map(|it| it.left_out.clone()).unwrap_or_default());
    for case in matching {
        cancellation.check()?;
        let plans = case.resolve(&builds)?;
        if options.only_changed && resumed.is_none() && !case.is_changed(&builds, &plans) {
            left_out.push(case.id);
            continue;
        }
        if case.workload.source.folder.is_some() {
            case.check_data(plans)?;
        }
        cases.push(case);
    }

    let workloads: BTreeSet<_> = cases
        .iter()
        .map(|case| format!("{} {}\n", case.workload.sha256, case.workload.name()))
        .collect();
    let names: BTreeSet<_> = cases.iter().map(|case| case.workload.name()).collect();
    let scripts: Vec<_> =
        names.into_iter().flat_map(|name| &inputs.scripts[name]).map(|(_, hash)| hash).collect();
    let mut selection = Selection {
        builtin_workloads: inputs.workloads.iter().all(|it| it.source.folder.is_none()),
        guessed_workloads: inputs.is_guessed,
        workloads_sha256: sha256(workloads),
        references_sha256: (!scripts.is_empty()).then(|| sha256(scripts)),
        cases: ids(&cases),
        left_out,
        shard: None,
    };
    let shard = resumed.map_or(options.shard.map(|it| (it.index, it.count)), |it| {
        it.shard.as_ref().map(|shard| (shard.index, shard.count))
    });
    if let Some((index, count)) = shard {
        // Alternatives stay together, since they are sampled against each other.
        let groups =
            shader_bench_runner::groups(&cases).into_iter().skip(index.saturating_sub(1) as usize);
        let own: HashSet<_> =
            groups.step_by(count.max(1) as usize).flatten().map(|case| case.id.clone()).collect();
        cases.retain(|case| own.contains(&case.id));
        selection.shard = Some(Shard { index, count, cases: ids(&cases) });
    }
    Ok((selection, cases))
}

fn ids(cases: &[Case]) -> Vec<String> {
    cases.iter().map(|case| case.id.clone()).collect()
}
