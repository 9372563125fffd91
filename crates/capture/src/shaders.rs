//! A recording's modules as a build, and what each pipeline declares.

use std::collections::HashMap;

use shader_bench_builds::Build;
use shader_bench_record::Language;
use shader_bench_shader::flow::Node;
use shader_bench_shader::{Entry, Program, Slot};
use shader_bench_workload::variable_names;

use crate::names::{Names, plain};
use crate::recording::{Pipeline, Recording, Stage};

pub(crate) struct Shaders {
    pub build: Build,
    /// For each pipeline, its stages in order, each with its shader's name.
    pub pipelines: Vec<Result<Vec<(String, Program)>, String>>,
    /// For each pipeline, what a dispatch of it is counted in.
    pub units: Vec<Unit>,
}

#[derive(Clone, Copy)]
pub(crate) enum Unit {
    /// A candidate may then change its workgroup size.
    Threads,
    /// For a shader that uses the id or the number of its workgroups.
    Groups,
}

impl Unit {
    fn of(stages: &[(String, Program)]) -> Self {
        let [(_, program @ Program { stage: shader_bench_shader::Stage::Compute, .. })] = stages
        else {
            return Self::Threads;
        };
        // Code that is too long to follow has no nodes.
        let nodes = program.flow().nodes;
        let counts_groups = |node: &Node| matches!(node, Node::Group(_) | Node::Groups(_));
        if nodes.is_empty() || nodes.iter().any(counts_groups) {
            Self::Groups
        } else {
            Self::Threads
        }
    }
}

impl Shaders {
    pub fn new(recording: &Recording) -> Self {
        let (mut build, mut names, mut by_code) =
            (Build::empty("shaders"), Names::default(), HashMap::new());
        let mut reflect = |pipeline: &Pipeline, (kind, stage): (_, &Stage)| {
            let (module, entry) = (&recording.modules[stage.module], stage.entry_point.as_deref());
            let name: &mut String = by_code.entry(&module.code).or_insert_with(|| {
                let is_shared =
                    pipeline.stages().filter(|(_, other)| other.module == stage.module).count() > 1;
                let role = if is_shared { "draw".to_owned() } else { format!("{kind}") };
                let of_pipeline = format!("{} {role}", pipeline.label);
                let of_entry = entry.filter(|&own_name| own_name != "main" && !is_shared);
                let labels = [
                    Some(&*module.label),
                    of_entry.filter(|_| pipeline.label.is_empty()),
                    Some(&of_pipeline),
                ];
                let name = names.take(
                    plain(
                        labels.into_iter().flatten().map(|label| label.trim_end_matches(".wgsl")),
                    ),
                    true,
                );
                build.add(
                    &name,
                    format!("{name}.wgsl"),
                    Language::Wgsl,
                    module.code.clone().into(),
                );
                name
            });
            let entry = Entry { stage: kind, name: entry, overrides: &stage.constants };
            let program = build.shaders[&*name].reflect(entry);
            Ok((name.clone(), program.map_err(|error| format!("wgpu refuses {error}"))?))
        };
        let stages =
            |pipeline| Pipeline::stages(pipeline).map(|stage| reflect(pipeline, stage)).collect();
        let pipelines: Vec<Result<Vec<_>, _>> = recording.pipelines.iter().map(stages).collect();
        let units = pipelines.iter().map(|stages| Unit::of(stages.as_deref().unwrap_or_default()));
        Self { build, units: units.collect(), pipelines }
    }

    /// Whether a resource of this name would be taken for a variable of another type. Those in use
    /// are all bound, but the others go by their names.
    pub fn would_mistake(&self, name: &str, slot: Option<&Slot>) -> bool {
        let programs = self.pipelines.iter().flatten().flatten();
        let mut variables = programs.flat_map(|(_, program)| &program.variables);
        variables.any(|variable| {
            !variable.used
                && Some(&variable.slot) != slot
                && variable_names(variable).contains(&name)
        })
    }
}
