//! A captured program's shaders, compared with edited ones on the captured workloads.

use std::path::Path;

use shader_bench_builds::{Build, Origin};
use shader_bench_record::{FileFinding, Finding};
use shader_bench_workload::{Captured, Manifest};

use crate::error::Error;
use crate::options::{Options, Workloads};

/// The manifest of the program whose shaders are the baseline, if its workloads are the run's too.
pub fn manifest(options: &Options) -> Result<Option<Manifest>, Error> {
    let (Workloads::Path(workloads), Origin::Path(shaders)) =
        (&options.workloads, &options.builds[0].origin)
    else {
        return Ok(None);
    };
    let is_capture = |folder: &&Path| {
        workloads.starts_with(folder.join("workloads")) && folder.join(Manifest::FILE).is_file()
    };
    let folder = shaders.parent().filter(|_| shaders.ends_with("shaders")).filter(is_capture);
    let manifest = folder.map(Manifest::read).transpose()?;
    Ok(manifest.filter(|manifest| manifest.source == Captured::Program))
}

/// A finding for each edited shader that has dispatches which the capture left out.
pub fn left_out(manifest: &Manifest, builds: &[Build]) -> Vec<FileFinding> {
    let mut findings = Vec::new();
    for build in builds.iter().skip(1) {
        for left_out in &manifest.left_out {
            let name = &left_out.label;
            let shaders = build.shaders.get(name).zip(builds[0].shaders.get(name));
            let Some((edited, _)) = shaders.filter(|(own, captured)| own.bytes != captured.bytes)
            else {
                continue;
            };
            let timed = manifest.timed.iter().filter(|timed| timed.labels.contains(name));
            let others = manifest.left_out.iter().filter(|other| other.label == *name);
            let counts = timed.map(|timed| timed.count).chain(others.map(|other| other.count));
            let all = counts.fold(0, u64::saturating_add);
            let message = format!(
                "{} of the {all} dispatches of {name} are left out of the capture: {}",
                left_out.count, left_out.cause
            );
            findings.push(FileFinding {
                file: edited.file.clone(),
                candidate_name: (builds.len() > 2).then(|| build.label.clone()),
                finding: Finding::unchecked(message, "run the program's own tests on it"),
            });
        }
    }
    findings
}
