//! The baseline's own copies of the named workloads.
//!
//! A named workload usually lies in the candidate's tree, where a change can loosen it. A build has
//! no say in its own check, so where the baseline has another copy, that one runs too.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use shader_bench_builds::shell::Deadline;
use shader_bench_builds::{BuildError, BuildSpec, Reader};
use shader_bench_record::Standing;
use shader_bench_workload::Workload;

use crate::scripts;

pub struct BaselineCopy {
    pub workload: Arc<Workload>,
    pub standing: Standing,
}

fn script_hashes(workload: &Workload) -> Vec<String> {
    scripts::of(workload).into_iter().map(|(_, hash)| hash).collect()
}

/// The copies that differ from `named`, which were loaded from `path`.
pub fn find(
    named: &[Arc<Workload>],
    path: &Path,
    builds: &[BuildSpec],
    reader: &mut Reader,
    deadline: Deadline<'_>,
) -> Result<Vec<BaselineCopy>, BuildError> {
    let scripts = named.iter().flat_map(|workload| scripts::of(workload)).map(|(file, _)| file);
    let data = named.iter().flat_map(|workload| workload.data_files.clone());
    let used: Vec<PathBuf> = scripts.chain(data).collect();
    let Some(earlier) = reader.baseline_copy(builds, path, &used, deadline)? else {
        return Ok(Vec::new());
    };
    // Workloads that do not load in the baseline set no rules.
    let copies = Workload::load(&earlier).unwrap_or_default().into_iter().filter_map(|workload| {
        let current = named.iter().find(|current| current.name() == workload.name());
        let standing =
            match current.filter(|current| script_hashes(current) == script_hashes(&workload)) {
                Some(current) if current.sha256 == workload.sha256 => return None,
                Some(current) if current.is_same_problem(&workload) => Standing::BaselinesRules,
                _ => Standing::Superseded,
            };
        Some(BaselineCopy { workload, standing })
    });
    Ok(copies.collect())
}
