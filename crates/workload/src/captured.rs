//! What a workload says of the application that it was captured from.

use std::collections::BTreeSet;

use shader_bench_record::Finding;
use shader_bench_shader::{Program, sha256};

use crate::format::WorkloadFile;

/// The value of `captured_with` for a workload that runs these programs.
pub fn fingerprint<'a>(programs: impl IntoIterator<Item = &'a Program>) -> String {
    let hashes = BTreeSet::from_iter(programs.into_iter().map(|program| &program.artifact.sha256));
    sha256(hashes)[..20].to_owned()
}

/// The finding on every build of a workload that lacks some of its application's passes.
pub(crate) fn left_out(file: &WorkloadFile) -> Option<Finding> {
    let first = file.left_out.first()?;
    let others = match file.left_out.len() - 1 {
        0 => String::new(),
        count => format!(", and {count} more"),
    };
    Some(Finding::unchecked(
        format!("it lacks a part of the frame, which cannot be replayed ({first}{others})"),
        "capture the other passes alone, with --pass",
    ))
}
