//! Reads the workloads and both builds.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use shader_bench_builds::shell::Deadline;
use shader_bench_builds::{Build, Loaded, Request, Wanted};
use shader_bench_record::Pair;
use shader_bench_workload::{Document, Source, Workload, starter};

use crate::options::Options;
use crate::{signals, terminal};

pub struct Inputs {
    pub workloads: Vec<Arc<Workload>>,
    pub builds: Pair<Build>,
    /// Whether the workload was made up from the baseline's reflection.
    pub is_assumed: bool,
    pub notes: Vec<String>,
}

impl Inputs {
    pub fn load(options: &Options) -> Result<Self> {
        let files = options.builds.as_ref().map(|it| it.origin.only_shader()).both();
        let workloads = match (&options.workloads, files) {
            (Some(path), _) => Workload::load(path)?,
            (None, Some(names)) => return Self::assume(options, names.baseline),
            (None, None) => Workload::builtin()?,
        };
        let wanted = workloads.iter().map(|it| (it.name().to_owned(), it.shaders())).collect();
        let (builds, notes) = builds(options, &wanted)?;
        Ok(Self { builds, notes, workloads, is_assumed: false })
    }

    fn assume(options: &Options, name: String) -> Result<Self> {
        let (builds, notes) =
            builds(options, &[(name.clone(), BTreeSet::from([name.clone()]))].into())?;
        let shader = builds.baseline.shaders.get(&name).context("the baseline has no shader")?;
        let text = starter(shader, &name)
            .map_err(|error| anyhow!(error.detail.clone().unwrap_or(error.to_string())))?;
        let settings: Vec<_> =
            text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
        terminal::tell(format!(
            "No workload was named, so this one is assumed. `bench init` writes it out for editing.\n  {}\n",
            settings.join("\n  ")
        ));
        let document = Document { label: "the assumed workload".to_owned(), text };
        let workload = Workload::new(Source { name, document, folder: Some(".".into()) })?;
        Ok(Self { workloads: vec![Arc::new(workload)], builds, notes, is_assumed: true })
    }
}

fn builds(options: &Options, wanted: &Wanted) -> Result<(Pair<Build>, Vec<String>)> {
    let deadline = Deadline { timeout: options.build_timeout, cancelled: signals::cancelled() };
    let command = options.build_command.as_deref();
    let request = Request { wanted, command, deadline, notes_unused_changes: options.only_changed };
    let specs: Vec<_> = options.builds.iter().map(|(_, spec)| spec.clone()).collect();
    let Loaded { builds, notes } = shader_bench_builds::load(&specs, request)?;
    Ok((Pair { baseline: builds[0].clone(), candidate: builds[1].clone() }, notes))
}
