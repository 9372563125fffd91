//! Names a program's shaders and groups, and writes them as a capture.

use std::collections::HashMap;

use indexmap::IndexMap;
use shader_bench_builds::Build;
use shader_bench_record::Language;
use shader_bench_workload::{Captured, Draft, LeftOut, Manifest, Planner, Timed};

use super::ledger::{Group, Ledger, Shader};
use super::request::ProgramRun;
use super::workload::Replay;
use crate::data::DataFiles;
use crate::error::CaptureError;
use crate::folder::Folder;
use crate::names::{Names, plain};
use crate::shaders::Unit;
use crate::staging::{Fate, Staging};

/// What was written.
#[derive(Debug)]
pub struct ProgramSummary {
    pub manifest: Manifest,
    /// All that the program made, those that are left out included.
    pub dispatches: u64,
    /// How many of the first entries of the manifest's `left_out` are dispatches.
    pub left_out: usize,
    pub data_bytes: u64,
}

/// The name that the program gave the module, its first pipeline or its entry point. Else one that
/// follows from the code, and so is the same in every run.
fn shader_names(ledger: &Ledger) -> Vec<String> {
    let mut names = Names::default();
    let name = |(index, (hash, shader)): (usize, (&String, &Shader))| {
        let kernels = || ledger.kernels.values().filter(|kernel| kernel.shader == index);
        let programs = kernels().filter_map(|kernel| Some(&kernel.code.as_ref().ok()?.program));
        let entries = programs.map(|own| &*own.artifact.entry).filter(|entry| *entry != "main");
        let stable = format!("shader-{}", &hash[..8]);
        let module = [".spv", ".wgsl", ".comp"]
            .iter()
            .fold(&*shader.name, |name, end| name.trim_end_matches(end));
        let labels = [module].into_iter().chain(kernels().map(|kernel| &*kernel.name));
        names.take(plain(labels.chain(entries).chain([&*stable])), true)
    };
    ledger.shaders.iter().enumerate().map(name).collect()
}

struct Writer<'a> {
    ledger: &'a Ledger,
    shader_names: &'a [String],
    planner: Planner<'a>,
    staging: Staging,
    /// By kernel.
    units: HashMap<usize, Unit>,
    /// How many workloads begin with each name, in lower case.
    numbers: HashMap<String, usize>,
}

impl Writer<'_> {
    fn shader_name(&self, group: &Group) -> &str {
        let shader = group.kernel.map(|kernel| self.ledger.kernels[kernel].shader);
        shader.map_or("unknown", |shader| &self.shader_names[shader])
    }

    fn draft(&mut self, group: &Group) -> Result<(Draft, DataFiles), String> {
        let shape = group.shape.as_ref()?;
        let index = group.kernel.expect("only a known kernel has a shape");
        let kernel = &self.ledger.kernels[index];
        let code = kernel.code.as_ref()?;
        let snapshot = group.snapshot.as_ref().map_err(|&cause| cause)?;
        if !code.bindings.iter().any(|binding| binding.is_written()) {
            return Err("it writes nothing".to_owned());
        }
        let unit = *self.units.entry(index).or_insert_with(|| Unit::of_dispatch(&code.program));
        let (file, files) =
            Replay::new(code, shape, snapshot).written(self.shader_name(group), unit)?;
        let mut draft = Draft::from(file);
        let Ledger { adapter, .. } = self.ledger;
        draft.introduction.push(format!("A dispatch of a program, as it ran on {adapter:?}."));
        draft.introduction.extend(kernel.subgroup_size.map(|size| {
            format!(
                "The program asked for subgroups of {size}. Here the driver chooses their size."
            )
        }));
        Ok((draft, files))
    }

    /// Gives the workload's name, or else why there is none.
    fn add(&mut self, group: &Group) -> Result<Result<String, String>, CaptureError> {
        let (draft, files) = match self.draft(group) {
            Ok(written) => written,
            Err(cause) => return Ok(Err(cause)),
        };
        let pipeline = group.kernel.map(|kernel| &*self.ledger.kernels[kernel].name);
        let stem = plain(pipeline.into_iter().chain([self.shader_name(group)]));
        let number = self.numbers.entry(stem.to_lowercase()).or_default();
        *number += 1;
        let name = format!("{stem}-{number:02}");
        let planned =
            self.staging.add_workload(&self.planner, &name, &draft, &files, Fate::Kept)?;
        Ok(planned.map(|_| name))
    }
}

/// What the capture lacks beside dispatches.
fn gaps(run: &ProgramRun) -> impl Iterator<Item = LeftOut> {
    let draws = (run.ledger.draws > 0).then(|| LeftOut {
        label: "draws".to_owned(),
        count: run.ledger.draws,
        cause: "only a program's dispatches are captured".to_owned(),
    });
    let rest = (!run.status.success()).then(|| LeftOut {
        label: "the rest of the run".to_owned(),
        count: 0,
        cause: format!("the program failed ({})", run.status),
    });
    draws.into_iter().chain(rest)
}

impl Folder {
    /// Needs a stack of [`shader_bench_shader::STACK_BYTES`].
    pub fn write_program(self, run: &ProgramRun) -> Result<ProgramSummary, CaptureError> {
        let ledger = &run.ledger;
        let shader_names = shader_names(ledger);
        let mut build = Build::empty("shaders");
        for (name, shader) in shader_names.iter().zip(ledger.shaders.values()) {
            build.add(name, format!("{name}.spv"), Language::Spirv, shader.file.bytes.clone());
        }
        let mut writer = Writer {
            ledger,
            shader_names: &shader_names,
            planner: Planner::new(std::slice::from_ref(&build)),
            staging: Staging::new(self.path())?,
            units: HashMap::new(),
            numbers: HashMap::new(),
        };
        let mut timed = Vec::new();
        let mut left_out = IndexMap::<_, u64>::new();
        for group in ledger.groups.values().filter(|group| group.has_work()) {
            let label = writer.shader_name(group).to_owned();
            match writer.add(group)? {
                Ok(workload) => {
                    timed.push(Timed { workload, count: group.count, labels: vec![label] })
                }
                Err(cause) => *left_out.entry((label, cause)).or_default() += group.count,
            }
        }
        if timed.is_empty() {
            let causes = left_out.keys().map(|(label, cause)| format!("{label}: {cause}"));
            return Err(CaptureError::NoDispatchReplays(causes.collect()));
        }
        // A shader that is left out is written too, so that an edit of it is known for what it is.
        build.shaders.values().try_for_each(|shader| writer.staging.add_shader(shader))?;
        let entries = left_out.len();
        let left_out =
            left_out.into_iter().map(|((label, cause), count)| LeftOut { label, count, cause });
        let manifest = Manifest {
            source: Captured::Program,
            adapter: ledger.adapter.clone(),
            timed,
            left_out: left_out.chain(gaps(run)).collect(),
            ..Manifest::default()
        };
        let data_bytes = writer.staging.data_bytes;
        writer.staging.publish(&manifest)?;
        Ok(ProgramSummary {
            manifest,
            dispatches: ledger.dispatches(),
            left_out: entries,
            data_bytes,
        })
    }
}
