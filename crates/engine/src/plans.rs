//! The plans that `--plan` gives to builds from outside.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use shader_bench_builds::document::Document;
use shader_bench_builds::{BuildSpec, Plans, Wanted, build_names};

use crate::error::Error;

/// A plan for one build, in a file that lies outside it. It parses from `NAME=FILE`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OutsidePlan {
    /// The build's name in the report, or else `baseline` or `candidate`.
    pub build: String,
    /// Unless the run has just one workload, it is called `WORKLOAD.plan.toml`.
    pub file: PathBuf,
}

impl FromStr for OutsidePlan {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts =
            text.split_once('=').filter(|(build, file)| !build.is_empty() && !file.is_empty());
        let (build, file) = parts.ok_or("write NAME=FILE, such as baseline=old.plan.toml")?;
        Ok(Self { build: build.to_owned(), file: file.into() })
    }
}

fn listed<'a>(names: impl Iterator<Item = &'a String>) -> String {
    Vec::from_iter(names.take(12).cloned()).join(", ")
}

/// The indexes of the builds that have this name, or this role.
fn builds_called(name: &str, names: &[String]) -> Result<Vec<usize>, String> {
    let first_candidate = usize::from(names.len() > 1);
    match (names.iter().position(|own| own == name), name) {
        (Some(index), _) => Ok(vec![index]),
        (None, "baseline") => Ok(vec![0]),
        (None, "candidate") => Ok((first_candidate..names.len()).collect()),
        _ => Err(format!(
            "no build is called `{name}`\n  write baseline, candidate, or one of: {}",
            listed(names.iter())
        )),
    }
}

/// The workload that the end of the file's path names, or else the only one.
fn workload_of<'a>(file: &Path, wanted: &'a Wanted) -> Result<&'a String, String> {
    let named = wanted.keys().filter(|workload| file.ends_with(format!("{workload}.plan.toml")));
    let only = wanted.keys().next().filter(|_| wanted.len() == 1);
    named.max_by_key(|workload| workload.len()).or(only).ok_or_else(|| match wanted.is_empty() {
        true => "a plan replaces the passes of a workload, and the run has none".to_owned(),
        false => format!(
            "its name does not say which workload it is for\n  call it WORKLOAD.plan.toml, for one of: {}",
            listed(wanted.keys())
        ),
    })
}

/// The plans of each build.
pub fn read(
    given: &[OutsidePlan],
    specs: &[BuildSpec],
    wanted: &Wanted,
) -> Result<Vec<Plans>, Error> {
    let names = build_names(specs)?;
    let mut all = vec![Plans::new(); specs.len()];
    for OutsidePlan { build, file } in given {
        let refused = |cause| Error::Options(format!("--plan {build}={}: {cause}", file.display()));
        let workload = workload_of(file, wanted).map_err(refused)?;
        // A record holds no path.
        let label = file.file_name().unwrap_or_default().display().to_string();
        let Document { label, text } = Document::read(file, label)?;
        let plan = Document { label, text: text.replace("\r\n", "\n") };
        for index in builds_called(build, &names).map_err(refused)? {
            if all[index].insert(workload.clone(), plan.clone()).is_some() {
                return Err(refused(format!("that build has another --plan for `{workload}`")));
            }
        }
    }
    Ok(all)
}
